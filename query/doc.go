// Package query answers "which nodes are like this one, among those that …".
//
// A [Search] is a value that says what to look for:
//
//	query.Like("dune").Where("n.price < $max", query.Params{"max": 20}).Top(10)
//
// Conditions are applied before or during a search and never after it, so the answer has k hits, or as many as match.
// Scores are always exact. With an index, the hits are the true best with a recall of 0.99 or better.
//
// A [Result] is the rows of a query in a read-only subset of Cypher, whose expressions are also those of conditions.
//
// Applications run both through package cairn. [Searcher], [Viewer], [Model], [Aim] and [Question] are for that package.
package query
