// Package eval measures what embeddings are good for, beside baselines that need no training.
//
// [Run] compares stored embeddings, and methods that it trains for the occasion, on one [Task]: [Classify], [Cluster],
// [Links], [Signs], [Hyperedges] or [Recommend]. It stores nothing. The tasks that hold out edges train every embedding
// afresh without them, and use its method's own score.
package eval
