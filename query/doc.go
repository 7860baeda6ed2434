// Package query answers "which nodes are like this one, among those that …".
//
// A [Search] is a value that says what to look for:
//
//	query.Like("dune").Where("n.price < $max", query.Params{"max": 20}).Top(10)
//
// Conditions are applied before or during a search and never after it, so the answer has k hits, or as many as match.
// Scores are always exact. With an index, the hits are the true best with a recall of 0.99 or better.
package query
