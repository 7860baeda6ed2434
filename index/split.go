package index

import (
	"slices"

	"github.com/cairn/cairn/internal/random"
)

// A split is the children of a branch.
type split struct {
	centroids codeTable
	sizes     []uint32
}

// A splitter holds one goroutine's buffers for k-means.
type splitter struct {
	ruler
	groups []uint32
	sums   []float32
}

// split orders members by the cluster that they fall in.
func (s *splitter) split(points *codeTable, dim int, members []uint32, r random.Stream) split {
	const rounds, samplesEach = 6, 64
	count := min(maxChildren, (2*len(members)+maxCellSize-1)/maxCellSize)
	sample := members[:min(len(members), samplesEach*count)]
	for i := range sample {
		other, _ := r.Below(uint32(len(members) - i))
		members[i], members[i+int(other)] = members[i+int(other)], members[i]
	}
	result := split{newCodeTable(count, dim), make([]uint32, count)}
	for i := range count {
		result.centroids.set(uint32(i), points.at(sample[i]))
	}
	for range rounds {
		s.assign(points, sample, result)
		s.average(points, dim, sample, result)
	}
	// Equal points cannot be told apart, and an outlier must not be all that a level splits off.
	if s.assign(points, members, result); int(slices.Max(result.sizes)) > len(members)-len(members)/16 {
		clear(result.sizes)
		for i := range members {
			s.groups[i] = uint32(i * count / len(members))
			result.sizes[s.groups[i]]++
		}
		s.average(points, dim, members, result)
	}
	next := make([]uint32, count)
	for i := 1; i < count; i++ {
		next[i] = next[i-1] + result.sizes[i-1]
	}
	for i, member := range slices.Clone(members) {
		members[next[s.groups[i]]] = member
		next[s.groups[i]]++
	}
	return result
}

func (s *splitter) assign(points *codeTable, members []uint32, to split) {
	const ahead = 8
	clear(to.sizes)
	s.groups = s.groups[:0]
	all := s.consecutive(0, uint32(len(to.sizes)))
	for i, member := range members {
		points.Prefetch(members[min(i+ahead, len(members)):min(i+ahead+1, len(members))])
		nearest := ^ranked(0)
		for group, gap := range s.measure(points.at(member), &to.centroids, all) {
			nearest = min(nearest, rank(gap, uint32(group)))
		}
		s.groups = append(s.groups, uint32(nearest))
		to.sizes[uint32(nearest)]++
	}
}

func (s *splitter) average(points *codeTable, dim int, members []uint32, to split) {
	s.fit(dim)
	s.sums = append(s.sums[:0], make([]float32, len(to.sizes)*dim)...)
	for i, member := range members {
		point, sum := points.at(member), s.sums[int(s.groups[i])*dim:][:dim]
		share := point.scale / float32(to.sizes[s.groups[i]])
		for k, digit := range point.digits[:dim] {
			sum[k] += share * float32(digit)
		}
	}
	for group, size := range to.sizes {
		if size > 0 {
			to.centroids.set(uint32(group), s.quantize(s.sums[group*dim:][:dim], 0))
		}
	}
}
