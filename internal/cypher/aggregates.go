package cypher

import (
	"errors"
	"math"
	"slices"
)

// An Aggregate is a call such as count(DISTINCT n), and the variable that holds its result.
type Aggregate struct {
	Variable
	Op       Op
	Distinct bool
	Operand  Expr
	At       Position
	share    float64 // of a percentile
}

const (
	percentileCont Op = "percentilecont"
	percentileDisc Op = "percentiledisc"
)

// IgnoresRepeats reports whether the result stays the same if rows are repeated.
func (a *Aggregate) IgnoresRepeats() bool { return a.Distinct || a.Op == "min" || a.Op == "max" }

// A Tally is one aggregate's state for one group. The zero value has seen no row.
type Tally struct {
	count int64
	value any
	list  []any
	// The sum of floats, or the running mean and the sum of squared deviations from it.
	sum, squares float64
	seen         Set
}

// TallyBytes is the size of a Tally.
const TallyBytes = 80

type accumulator struct {
	add    func(e *Env, t *Tally, value any) error // of a value that is not null, and has been counted
	result func(a *Aggregate, t *Tally) (any, error)
}

var accumulators = map[Op]*accumulator{
	"count":        {nil, func(_ *Aggregate, t *Tally) (any, error) { return t.count, nil }},
	"sum":          {addToSum, sum},
	"avg":          {addToAverage, average},
	"min":          extreme(-1),
	"max":          extreme(1),
	"collect":      {addToList, func(_ *Aggregate, t *Tally) (any, error) { return append([]any{}, t.list...), nil }},
	"stdev":        deviation(1),
	"stdevp":       deviation(0),
	percentileCont: {addNumberToList, percentile},
	percentileDisc: {addNumberToList, percentile},
}

// Add takes in the current row.
func (a *Aggregate) Add(e *Env, t *Tally) error {
	value, err := e.Eval(a.Operand)
	counts := value != nil
	if counts && a.Distinct && err == nil {
		counts, err = t.seen.Add(e, value)
	}
	if counts && err == nil {
		if t.count++; a.Op != "count" {
			err = accumulators[a.Op].add(e, t, value)
		}
	}
	if errors.Is(err, errKind) {
		err = Errorf("%s cannot take %s", a.Op, Describe(value))
	}
	return a.At.Place(err)
}

// Result returns the aggregate of the rows that were taken in.
func (a *Aggregate) Result(t *Tally) (any, error) {
	value, err := accumulators[a.Op].result(a, t)
	return value, a.At.Place(err)
}

func addToSum(_ *Env, t *Tally, value any) (err error) {
	if _, isNumber := asFloat(value); !isNumber {
		return errKind
	} else if t.value != nil {
		value, err = arithmetic("+", t.value, value)
	}
	t.value = value
	return err
}

func sum(_ *Aggregate, t *Tally) (any, error) {
	if t.count == 0 {
		return int64(0), nil
	}
	return t.value, nil
}

func addToAverage(_ *Env, t *Tally, value any) error {
	x, isNumber := asFloat(value)
	if t.sum += x; !isNumber {
		return errKind
	}
	return nil
}

func average(_ *Aggregate, t *Tally) (any, error) {
	if t.count == 0 {
		return nil, nil
	}
	return finite(t.sum / float64(t.count))
}

func extreme(sign int) *accumulator {
	add := func(e *Env, t *Tally, value any) error {
		if t.value != nil && Order(value, t.value)*sign <= 0 {
			return nil
		}
		old := size(t.value, math.MaxInt64, MaxDepth)
		t.value = value
		e.held -= old
		return e.HoldValue(value)
	}
	return &accumulator{add, func(_ *Aggregate, t *Tally) (any, error) { return t.value, nil }}
}

// deviation uses Welford's method. lost is how many degrees of freedom the mean takes.
func deviation(lost int64) *accumulator {
	add := func(_ *Env, t *Tally, value any) error {
		x, isNumber := asFloat(value)
		if !isNumber {
			return errKind
		}
		step := x - t.sum
		t.sum += step / float64(t.count)
		t.squares += step * (x - t.sum)
		return nil
	}
	return &accumulator{add, func(_ *Aggregate, t *Tally) (any, error) {
		return finite(math.Sqrt(t.squares / float64(max(1, t.count-lost))))
	}}
}

func addToList(e *Env, t *Tally, value any) error {
	t.list = append(t.list, value)
	return e.HoldValue(value)
}

func addNumberToList(e *Env, t *Tally, value any) error {
	if _, isNumber := asFloat(value); !isNumber {
		return errKind
	}
	return addToList(e, t, value)
}

func percentile(a *Aggregate, t *Tally) (any, error) {
	if t.count == 0 {
		return nil, nil
	}
	if slices.SortFunc(t.list, Order); a.Op == percentileDisc {
		return t.list[max(0, int(math.Ceil(a.share*float64(t.count)))-1)], nil
	}
	at, part := math.Modf(a.share * float64(t.count-1))
	low, _ := asFloat(t.list[int(at)])
	high, _ := asFloat(t.list[min(int(at)+1, len(t.list)-1)])
	return finite(low + part*(high-low))
}
