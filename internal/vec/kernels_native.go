//go:build amd64 || arm64

package vec

import "unsafe"

// withMatrices returns the set with the given kernels in assembly, whose steps are in bytes.
func (s kernelSet) withMatrices(
	combine func(c *float32, cStep, rows int, starts *int, columns *uint32, values, b *float32, rowBytes int, add bool),
	multiply func(c *float32, cStep, rows int, a *float32, aRowStep, aStep, aBytes int, b *float32, rowBytes, count int, add bool),
	gate func(c *float32, cStep int, from *float32, fromStep int, by *float32, byStep, rows, rowBytes int),
	adam func(settings, weights, gradients, means, squares *float32, count int),
) kernelSet {
	s.combine = func(c Band, mode Mode, a Lists, b Table) { // a may have no entries, and b then no rows.
		combine(&c.Data[0], 4*c.Step, c.Rows, &a.Starts[0], unsafe.SliceData(a.Columns), unsafe.SliceData(a.Values),
			unsafe.SliceData(b.Data), 4*c.Width, mode == Add)
	}
	s.multiply = func(c Band, mode Mode, a Factor, b Table) {
		count := len(b.Data) / b.Stride
		multiply(&c.Data[0], 4*c.Step, c.Rows, &a.Data[0], 4*a.RowStep, 4*a.Step, 4*max(c.Rows*a.RowStep, count*a.Step),
			&b.Data[0], 4*c.Width, count, mode == Add)
	}
	s.gate = func(c, from, by Band) {
		gate(&c.Data[0], 4*c.Step, &from.Data[0], 4*from.Step, &by.Data[0], 4*by.Step, c.Rows, 4*c.Width)
	}
	s.adam = func(a *Adam, weights, gradients, means, squares []float32) {
		adam(&a.MeanGain, &weights[0], &gradients[0], &means[0], &squares[0], len(weights))
	}
	return s
}
