package graphio

import (
	"context"
	"strings"
)

// ReadIDs passes each line of the file at path to visit, without the blanks around it. Empty lines are skipped.
func ReadIDs(ctx context.Context, path string, visit func(id string) error) error {
	return withSource(ctx, File{Kind: Nodes, Path: path}, ImportOptions{}, func(s *source) error {
		return s.eachLine(func(_ int, line string) error { return visit(strings.Clone(line)) })
	})
}
