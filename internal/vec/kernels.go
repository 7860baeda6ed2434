package vec

// A kernelSet is the kernels for one instruction set.
type kernelSet struct {
	name     string
	train    func(t Table, center uint32, pairs *Pairs)
	codeDots func(c Codes, query []int8, rows []uint32, dots []int32)
	combine  func(c Band, mode Mode, a Lists, b Table)
	multiply func(c Band, mode Mode, a Factor, b Table)
	gate     func(c, from, by Band)
	adam     func(a *Adam, weights, gradients, means, squares []float32)
}

var portable = kernelSet{"portable", trainPortable, codeDotsPortable, combinePortable, multiplyPortable, gatePortable, adamPortable}

// available is the sets that this processor can run, slowest first.
var available = append([]kernelSet{portable}, nativeSets()...)

var active = available[len(available)-1]

// KernelSet names the kernels in use. Results are the same, bit for bit, only under the same set.
func KernelSet() string { return active.name }
