package vec

import "golang.org/x/sys/cpu"

// Every arm64 processor has NEON. Most since 2019 also have its dot product of bytes, which gives the same sums sooner.
func nativeSets() []kernelSet {
	neon := kernelSet{
		name: "neon",
		train: func(t Table, center uint32, p *Pairs) {
			u := &t.Row(center)[0]
			dotsNEON(&t.Data[0], u, 4*t.Stride, &p.Rows[0], &p.scores[0], p.Len)
			gradientsNEON(&p.scores[0], &p.Weights[0], p.Len, p.Offset)
			updateNEON(&t.Data[0], u, 4*t.Stride, &p.Rows[0], &p.scores[0], p.Len)
		},
		codeDots: func(c Codes, query []int8, rows []uint32, dots []int32) {
			codeDotsNEON(&c.Data[0], &query[0], c.Stride, &rows[0], &dots[0], len(rows))
		},
	}.withMatrices(combineNEON, multiplyNEON, gateNEON, adamNEON)
	if !cpu.ARM64.HasASIMDDP {
		return []kernelSet{neon}
	}
	withDot := neon
	withDot.codeDots = func(c Codes, query []int8, rows []uint32, dots []int32) {
		codeDotsSDOT(&c.Data[0], &query[0], c.Stride, &rows[0], &dots[0], len(rows))
	}
	return []kernelSet{neon, withDot}
}

//go:noescape
func dotsNEON(table, center *float32, rowBytes int, rows *uint32, scores *float32, count int)

//go:noescape
func gradientsNEON(scores, weights *float32, count int, offset float32)

//go:noescape
func updateNEON(table, center *float32, rowBytes int, rows *uint32, scores *float32, count int)

//go:noescape
func codeDotsNEON(table, query *int8, rowBytes int, rows *uint32, dots *int32, count int)

//go:noescape
func codeDotsSDOT(table, query *int8, rowBytes int, rows *uint32, dots *int32, count int)

//go:noescape
func combineNEON(c *float32, cStep, rows int, starts *int, columns *uint32, values, b *float32, rowBytes int, add bool)

//go:noescape
func multiplyNEON(c *float32, cStep, rows int, a *float32, aRowStep, aStep, aBytes int, b *float32, rowBytes, count int, add bool)

//go:noescape
func gateNEON(c *float32, cStep int, from *float32, fromStep int, by *float32, byStep, rows, rowBytes int)

//go:noescape
func adamNEON(settings, weights, gradients, means, squares *float32, count int)

//go:noescape
func prefetch(table *byte, rowBytes int, rows *uint32, count int)
