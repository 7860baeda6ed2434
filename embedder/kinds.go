package embedder

func init() {
	methods = append(methods, Bipartite{}, Signed{}, Hypergraph{})
	settings = append(settings,
		Setting{Name: "peers", Help: "weight that bipartite gives the walks within a side against the edges", Min: 0, Max: 100},
		Setting{Name: "margin", Help: "how much higher signed wants a friend's cosine than a foe's", Min: 0.01, Max: 2},
	)
}
