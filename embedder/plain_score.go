package embedder

import "github.com/cairn/cairn/kv"

// Metric returns the metric of the vectors if that is all there is to the score, so that many pairs can be scored as
// one product of matrices. For a method with a model of its own it is empty.
func (sc *Scorer) Metric() kv.Metric {
	if _, plain := sc.judge.(byMetric); plain {
		return sc.embedding.main.metric
	}
	return ""
}
