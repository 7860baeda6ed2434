package kv

// TypeOf returns the type of the edge behind an arc.
func (s *Snapshot) TypeOf(arc Arc) string { return s.state.catalog.Types.list[arc.typ] }
