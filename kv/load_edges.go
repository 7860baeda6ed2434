package kv

import "cmp"

// AddEdge adds an edge, and creates the nodes that it names if they do not exist.
func (l *Loader) AddEdge(edge Edge) error {
	_, err := l.AddEdges([]Edge{edge})
	return err
}

// AddEdges is [Loader.AddEdge] for many edges, and faster. It returns how many it added before any error.
func (l *Loader) AddEdges(edges []Edge) (added int, err error) {
	if err := l.ready(); err != nil {
		return 0, l.must(err)
	}
	const together = 32
	var buffer [2 * together]idKey
	for added < len(edges) {
		group, keys := edges[added:min(added+together, len(edges))], buffer[:0]
		for i := range group {
			keys = append(keys, l.ids.key(group[i].From), l.ids.key(group[i].To))
		}
		l.ids.fetch(keys)
		for i := range group {
			if !l.addPlainEdge(&group[i], keys[2*i], keys[2*i+1]) {
				if err = checkNotReserved(group[i].Type); err == nil {
					err = l.addEdge(group[i], keys[2*i], keys[2*i+1])
				}
			}
			if err = cmp.Or(err, l.rows.spilled.err); err != nil {
				return added, l.must(err)
			}
			added++
		}
	}
	return added, nil
}

// plainEdge remembers the type of the last edge, which the next is likely to have.
type plainEdge struct {
	name  string
	typ   uint16
	known bool
}

// addPlainEdge adds an edge that needs no checks: it has only ends that the load knows, and the last edge's type.
func (l *Loader) addPlainEdge(edge *Edge, fromKey, toKey idKey) bool {
	if !l.plain.known || edge.Type != l.plain.name || edge.Weight != nil || edge.Props != nil || !edge.Time.IsZero() {
		return false
	}
	from, hasFrom := l.ids.find(edge.From, fromKey)
	to, hasTo := l.ids.find(edge.To, toKey)
	if !hasFrom || !hasTo {
		return false
	}
	l.name(from)
	l.name(to)
	l.rows.add(from, &Arc{Node: to, typ: l.plain.typ}, nil)
	return true
}

func (l *Loader) addEdge(edge Edge, fromKey, toKey idKey) error {
	from, arc, props, err := l.compileRow(edge, fromKey, toKey)
	if err == nil {
		l.rows.add(from, &arc, props)
	}
	return err
}

// compileRow checks an edge and creates its nodes.
func (l *Loader) compileRow(edge Edge, fromKey, toKey idKey) (from uint32, arc Arc, props []byte, err error) {
	arc, patch, err := l.change.compileEdge(edge)
	if err == nil {
		from, err = l.ensureNode(edge.From, fromKey)
	}
	if err == nil {
		arc.Node, err = l.ensureNode(edge.To, toKey)
	}
	if err != nil {
		return 0, Arc{}, nil, err
	}
	if edge.Type != MemberType {
		if l.plain = (plainEdge{edge.Type, arc.typ, true}); l.sync != nil {
			l.sync.types.add(arc.typ, 1)
		}
	}
	props = patch.encode()
	return from, arc.withProps(props), props, nil
}
