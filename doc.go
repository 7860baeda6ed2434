// Package cairn is an embedded graph database that can say which nodes are alike.
package cairn
