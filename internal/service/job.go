package service

import (
	"encoding/json"
	"time"
)

// A Job is long work that a server does in the background.
type Job struct {
	ID    string `json:"id"`
	Kind  string `json:"kind"`
	State string `json:"state" enum:"queued,running,done,failed,canceled"`

	Stage string `json:"stage,omitempty"`
	Done  int64  `json:"done" doc:"How much of the stage's total is finished."`
	Total int64  `json:"total"`

	Created time.Time `json:"created"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`

	Result  json.RawMessage `json:"result,omitempty" doc:"If it is done, what its endpoint answers with wait=true."`
	Failure *Error          `json:"failure,omitempty"`
}

// The states of a [Job].
const (
	Queued   = "queued"
	Running  = "running"
	Done     = "done"
	Failed   = "failed"
	Canceled = "canceled"
)
