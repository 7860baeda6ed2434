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
	}.withMatrices(combineAVX2, multiplyAVX2, gateAVX2, adamAVX2)
	if !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512VL || !x.HasAVX512BW {
		return []kernelSet{avx2}
	}
	avx512 := avx2.withMatrices(combineAVX512, multiplyAVX512, gateAVX512, adamAVX512)
	avx512.name = "avx512"
	avx512.train = func(t Table, center uint32, p *Pairs) {
		trainAVX512(&t.Data[0], &t.Row(center)[0], 4*t.Stride, &p.Rows[0], &p.Weights[0], &p.scores[0], p.Len, p.Offset)
	}
	if x.HasAVX512VNNI {
		avx512.codeDots = func(c Codes, query []int8, rows []uint32, dots []int32) {
			codeDotsAVX512(&c.Data[0], &query[0], c.Stride, &rows[0], &dots[0], len(rows))
		}
	}
	return []kernelSet{avx2, avx512}
}
