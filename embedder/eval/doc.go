// Package eval measures what embeddings are good for, beside baselines that need no training.
//
// [Run] compares stored embeddings, and methods that it trains for the occasion, on one [Task]: [Classify], [Cluster],
// [Links] or [Recommend]. It stores nothing. The tasks that hold out edges train every embedding afresh without them.
package eval
