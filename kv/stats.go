package kv

import "maps"

// Stats counts what a database holds. The nodes and edges that stand for hyperedges count only as Hyperedges.
type Stats struct {
	Version    uint64                 `json:"version"`
	Nodes      int64                  `json:"nodes"`
	Edges      int64                  `json:"edges"`
	Hyperedges int64                  `json:"hyperedges"`
	Labels     map[string]int64       `json:"labels"`     // nodes by label
	Types      map[string]int64       `json:"types"`      // edges by type
	Properties map[string]int64       `json:"properties"` // nodes by ordinary property
	Vectors    map[string]VectorStats `json:"vectors"`
	Indexes    []string               `json:"indexes"` // the properties that have one
}

// VectorStats describes a vector property, and counts the nodes that have it.
type VectorStats struct {
	VectorInfo
	Nodes int64 `json:"nodes"`
	// For a trained property, EdgesChanged counts the edges added, changed or removed since training began, and Stale
	// the nodes that have a vector from before their edges last changed.
	EdgesChanged int64 `json:"edges_changed"`
	Stale        int64 `json:"stale"`
}

// Stats returns the counts. It reads nothing from disk.
func (s *Snapshot) Stats() Stats {
	known := s.state.catalog
	size := func(id setID) int64 { return int64(s.state.set(id).GetCardinality()) }
	stats := Stats{
		Version:    s.state.version,
		Labels:     countNames(known.Labels, func(label uint16) int64 { return size(labelSet(label)) }),
		Types:      countNames(known.Types, s.state.edges.of),
		Properties: countNames(known.Keys, s.state.holders.of),
		Vectors:    map[string]VectorStats{},
		Indexes:    append([]string{}, s.IndexedProperties()...),
	}
	stats.Hyperedges = stats.Labels[HyperedgeLabel]
	stats.Nodes = size(liveSet) - stats.Hyperedges
	delete(stats.Labels, HyperedgeLabel)
	delete(stats.Types, MemberType)
	for _, count := range stats.Types {
		stats.Edges += count
	}
	for property, column := range known.Columns {
		counts := VectorStats{VectorInfo: column.VectorInfo, Nodes: size(spaceSet(column.Space))}
		if column.trained() {
			counts.EdgesChanged = int64(s.state.edgeWrites - column.EdgeWrites)
			counts.Stale = int64(s.state.set(spaceSet(column.Space)).AndCardinality(s.state.set(rewiredSet(column.Space))))
		}
		stats.Vectors[property] = counts
	}
	return stats
}

// StoredTypes is Types, and [MemberType] with the count of hyperedges if there are any.
func (s Stats) StoredTypes() map[string]int64 {
	types := map[string]int64{}
	if maps.Copy(types, s.Types); s.Hyperedges > 0 {
		types[MemberType] = s.Hyperedges
	}
	return types
}

func countNames(among names, count func(uint16) int64) map[string]int64 {
	counts := map[string]int64{}
	for number, name := range among.list {
		if n := count(uint16(number)); n > 0 {
			counts[name] = n
		}
	}
	return counts
}
