package vec

import "golang.org/x/sys/cpu"

func nativeSets() []kernelSet {
	x := cpu.X86
	if !x.HasAVX2 || !x.HasFMA {
		return nil
	}
	avx2 := kernelSet{
		name: "avx2",
		train: func(t Table, center uint32, p *Pairs) {
			trainAVX2(&t.Data[0], &t.Row(center)[0], 4*t.Stride, &p.Rows[0], &p.Weights[0], &p.scores[0], p.Len, p.Offset)
		},
		codeDots: func(c Codes, query []int8, rows []uint32, dots []int32) {
			codeDotsAVX2(&c.Data[0], &query[0], c.Stride, &rows[0], &dots[0], len(rows))
		},
		combine: func(t Table, sum []float32, rows []uint32, weights []float32) {
			combineAVX2(&sum[0], &t.Data[0], 4*t.Stride, &rows[0], &weights[0], len(rows))
		},
		multiply: func(c []float32, cStep int, a Factor, b Table) {
			multiplyAVX2(&c[0], 4*cStep, &a.Data[0], 4*a.RowStep, 4*a.Step, &b.Data[0], 4*b.Stride, len(b.Data)/b.Stride)
		},
	}
	if !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512VL || !x.HasAVX512BW {
		return []kernelSet{avx2}
	}
	avx512 := avx2
	avx512.name = "avx512"
	avx512.train = func(t Table, center uint32, p *Pairs) {
		trainAVX512(&t.Data[0], &t.Row(center)[0], 4*t.Stride, &p.Rows[0], &p.Weights[0], &p.scores[0], p.Len, p.Offset)
	}
	avx512.combine = func(t Table, sum []float32, rows []uint32, weights []float32) {
		combineAVX512(&sum[0], &t.Data[0], 4*t.Stride, &rows[0], &weights[0], len(rows))
	}
	avx512.multiply = func(c []float32, cStep int, a Factor, b Table) {
		multiplyAVX512(&c[0], 4*cStep, &a.Data[0], 4*a.RowStep, 4*a.Step, &b.Data[0], 4*b.Stride, len(b.Data)/b.Stride)
	}
	if x.HasAVX512VNNI {
		avx512.codeDots = func(c Codes, query []int8, rows []uint32, dots []int32) {
			codeDotsAVX512(&c.Data[0], &query[0], c.Stride, &rows[0], &dots[0], len(rows))
		}
	}
	return []kernelSet{avx2, avx512}
}
