package vec

// A kernelSet is the kernels for one instruction set.
type kernelSet struct {
	name     string
	train    func(t Table, center uint32, pairs *Pairs)
	codeDots func(c Codes, query []int8, rows []uint32, dots []int32)
	combine  func(t Table, sum []float32, rows []uint32, weights []float32)
	multiply func(c []float32, cStep int, a Factor, b Table)
}

var portable = kernelSet{"portable", trainPortable, codeDotsPortable, combinePortable, multiplyPortable}

// available is the sets that this processor can run, slowest first.
var available = append([]kernelSet{portable}, nativeSets()...)

var active = available[len(available)-1]

// KernelSet names the kernels in use. Results are the same, bit for bit, only under the same set.
func KernelSet() string { return active.name }
