package embedder

// Needs is an estimate of what a training takes, in bytes.
type Needs struct {
	// Memory is the budget with which it runs at full speed, and Least the smallest with which it runs at all.
	Memory int64 `json:"memory"`
	Least  int64 `json:"least"`
	// Budget is what it has. Below Memory, it trains from disk.
	Budget int64 `json:"budget"`
	// Disk is the free space that it takes under Budget, with the result.
	Disk int64 `json:"disk"`
}
