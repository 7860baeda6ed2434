package vec

// A kernelSet is the kernels for one instruction set.
type kernelSet struct {
	name  string
	train func(t Table, center uint32, pairs *Pairs)
}

var portable = kernelSet{name: "portable", train: trainPortable}

// available is the sets that this processor can run, slowest first.
var available = append([]kernelSet{portable}, nativeSets()...)

var active = available[len(available)-1]

// KernelSet names the kernels in use. Results are the same, bit for bit, only under the same set.
func KernelSet() string { return active.name }
