package cairn

import "github.com/cairn/cairn/kv"

// OptionsOn returns the options that keep a database on the given file system.
func OptionsOn(disk kv.FS) *Options { return &Options{Threads: 2, fs: disk} }
