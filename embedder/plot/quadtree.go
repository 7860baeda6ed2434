package plot

import "math"

// A quadtree sums the repulsion between all points in n·log n, by taking distant cells as single masses (Barnes and
// Hut 1986). Its cells lie in depth-first order, so a query is one forward pass without a stack.
type quadtree struct {
	// theta is the largest ratio of a cell's diagonal to its distance at which it counts as one mass. It must be
	// below 1, so that no cell does for a point inside it.
	theta  float64
	bodies []body // in the order of the cells, so that neighbours' queries run alike
	cells  []cell
}

type body struct {
	point
	row int
}

type cell struct {
	point         // the centre of mass
	reach float64 // the squared distance within which it must be opened
	mass  float32
	end   int32 // the first cell that is not inside it
}

func (q *quadtree) build(places []point) {
	for row := len(q.bodies); row < len(places); row++ {
		q.bodies = append(q.bodies, body{row: row})
	}
	for i := range q.bodies {
		q.bodies[i].point = places[q.bodies[i].row]
	}
	q.cells = q.cells[:0]
	q.add(q.bodies)
}

func (q *quadtree) add(bodies []body) {
	if len(bodies) == 0 {
		return
	}
	low, high, sum := bodies[0].point, bodies[0].point, point{}
	for _, b := range bodies {
		low, high = point{min(low.x, b.x), min(low.y, b.y)}, point{max(high.x, b.x), max(high.y, b.y)}
		sum = point{sum.x + b.x, sum.y + b.y}
	}
	at, mass := len(q.cells), float64(len(bodies))
	q.cells = append(q.cells, cell{point: point{sum.x / mass, sum.y / mass}, mass: float32(mass)})
	const coincident = 1e-9
	if diagonal := math.Hypot(high.x-low.x, high.y-low.y); diagonal > coincident {
		q.cells[at].reach = diagonal * diagonal / (q.theta * q.theta)
		left := partition(bodies, func(b body) bool { return b.x < (low.x+high.x)/2 })
		for _, half := range [][]body{bodies[:left], bodies[left:]} {
			lower := partition(half, func(b body) bool { return b.y < (low.y+high.y)/2 })
			q.add(half[:lower])
			q.add(half[lower:])
		}
	}
	q.cells[at].end = int32(len(q.cells))
}

// partition moves the bodies that belong first to the front, and counts them.
func partition(bodies []body, first func(body) bool) (count int) {
	for i, b := range bodies {
		if first(b) {
			bodies[i], bodies[count] = bodies[count], b
			count++
		}
	}
	return count
}

// repulsion returns, for one of the points and with w = 1/(1 + d²), the sums over the others of w²·(p − other) and w.
func (q *quadtree) repulsion(p point) (force point, weight float64) {
	cells := q.cells
	for at := 0; at < len(cells); {
		c := &cells[at]
		dx, dy := p.x-c.x, p.y-c.y
		square := dx*dx + dy*dy
		if square < c.reach {
			at++
			continue
		}
		w := 1 / (1 + square)
		all := float64(c.mass) * w
		force, weight, at = point{force.x + all*w*dx, force.y + all*w*dy}, weight+all, int(c.end)
	}
	return force, weight - 1 // The point has met itself.
}
