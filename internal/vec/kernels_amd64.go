package vec

import "golang.org/x/sys/cpu"

func nativeSets() (sets []kernelSet) {
	x := cpu.X86
	if !x.HasAVX2 || !x.HasFMA {
		return nil
	}
	sets = append(sets, kernelSet{
		name: "avx2",
		train: func(t Table, center uint32, p *Pairs) {
			trainAVX2(&t.Data[0], &t.Row(center)[0], 4*t.Stride, &p.Rows[0], &p.Weights[0], &p.scores[0], p.Len, p.Offset)
		},
	})
	if !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512VL || !x.HasAVX512BW {
		return sets
	}
	return append(sets, kernelSet{
		name: "avx512",
		train: func(t Table, center uint32, p *Pairs) {
			trainAVX512(&t.Data[0], &t.Row(center)[0], 4*t.Stride, &p.Rows[0], &p.Weights[0], &p.scores[0], p.Len, p.Offset)
		},
	})
}
