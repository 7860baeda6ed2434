// Package graphio reads graphs and vectors from the files that people have, and writes the ones that other tools
// want. docs/files.md describes the formats.
package graphio
