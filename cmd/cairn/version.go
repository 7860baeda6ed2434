package main

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/vec"
	"github.com/cairn/cairn/kv"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, the storage format and the kernels in use",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			version := "(devel)"
			if build, known := debug.ReadBuildInfo(); known && build.Main.Version != "" {
				version = build.Main.Version // Go takes it from the module's tag, or from the checkout's commit.
			}
			columns := []string{"version", "storage_format", "kernels", "system", "go"}
			values := []any{version, kv.FormatVersion, vec.KernelSet(), runtime.GOOS + "/" + runtime.GOARCH, runtime.Version()}
			record := map[string]any{}
			for i, column := range columns {
				record[column] = values[i]
			}
			return a.printRecord(record, columns, func(add addRow) error { return add(values...) })
		},
	}
}
