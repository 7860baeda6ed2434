package cairn

import "github.com/cairn/cairn/walkers"

// Resources returns the threads and memory that [Options] allow for long work, in the form that packages eval and plot take.
func (db *DB) Resources() walkers.Resources { return db.resources }
