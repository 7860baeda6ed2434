package eval

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/cairn/cairn/internal/linalg"
	"github.com/cairn/cairn/internal/progress"
	"github.com/cairn/cairn/internal/refusal"
)

// Classify predicts a property of nodes from their vectors, by logistic regression. It reports accuracy and Macro-F1.
// If nodes have several classes, each is given as many as it has, and Micro-F1 takes the place of accuracy.
type Classify struct {
	// Target is the property to predict: "class" if empty, and the nodes' labels if "label".
	Target string
	// Labels keeps the nodes that have any of these labels.
	Labels []string
	// Split defaults to ten random splits with 80% for training, or with several classes a node to five with 50%.
	Split Split
}

// A fold is the places of the nodes on each side of one split.
type fold struct{ train, validation, test []int }

// A classification is a Classify under way.
type classification struct {
	*study
	*field
	classes *classes
	truth   [][]int // by place
	folds   []fold
	// The usual protocols differ: a random split of single classes keeps the vectors' relative lengths.
	keepLengths bool
}

func (task Classify) run(ctx context.Context, st *study) error {
	classes, err := st.readClasses(ctx, task.Target, task.Labels)
	if err != nil {
		return err
	}
	parts, err := st.givenParts(task.Split, classes.nodes)
	if err != nil {
		return err
	}
	f, err := st.gather(ctx, st.snapshot, classes.nodes)
	if err != nil {
		return err
	}
	c := &classification{study: st, field: f, classes: classes, truth: classes.at(f.nodes), keepLengths: parts == nil && !classes.several}
	if st.metrics = []string{"accuracy", "macro_f1"}; classes.several {
		st.metrics[0] = "micro_f1"
	}
	if parts != nil {
		err = c.useParts(parts, cmp.Or(task.Split.Property, defaultSplit))
	} else {
		err = c.drawFolds(task.Split)
	}
	if err != nil {
		return err
	}
	return c.scoreAll(ctx)
}

func (c *classification) useParts(parts map[uint32]part, property string) error {
	var places [testPart + 1][]int
	for place, node := range c.nodes {
		places[parts[node]] = append(places[parts[node]], place)
	}
	f := fold{places[trainPart], places[validationPart], places[testPart]}
	if len(f.train) == 0 || len(f.test) == 0 {
		return refusal.Errorf("of the nodes with a class and a vector, %q marks %d as \"train\" and %d as \"test\"; both are needed",
			property, len(f.train), len(f.test))
	}
	c.folds = []fold{f}
	c.note("%d classes. The split in %q: %d nodes to train on, %d to validate, %d to test.",
		c.classes.count, property, len(f.train), len(f.validation), len(f.test))
	return nil
}

func (c *classification) drawFolds(split Split) error {
	share, repeats := cmp.Or(split.Train, 0.8), cmp.Or(split.Repeats, 10)
	if c.classes.several {
		share, repeats = cmp.Or(split.Train, 0.5), cmp.Or(split.Repeats, 5)
	}
	for repeat := range repeats {
		train, test, err := c.shuffled(len(c.nodes), share, repeat, "nodes")
		if err != nil {
			return err
		}
		c.folds = append(c.folds, fold{train: train, test: test})
	}
	c.note("%d classes. Random splits: %d, each with %d nodes to train on and %d to test.",
		c.classes.count, repeats, len(c.folds[0].train), len(c.folds[0].test))
	return nil
}

func (c *classification) scoreAll(ctx context.Context) error {
	if !c.NoBaselines {
		c.entrants = append(c.entrants, entrant{row: baseline("degree"), points: c.degreeBands()})
	}
	meter := progress.Start(c.Resources.Progress, "classifying", len(c.entrants)*len(c.folds))
	for _, e := range c.entrants {
		scale := e.points.unit
		if c.keepLengths {
			scale = e.points.unitOnAverage
		}
		x := scale()
		for _, f := range c.folds {
			scores, err := c.regress(ctx, x, f)
			if err != nil {
				return err
			}
			c.judge(e.row, scores, f)
			meter.Add(1)
		}
	}
	if c.NoBaselines {
		return nil
	}
	for _, f := range c.folds {
		scores, err := c.propagate(ctx, f)
		if err != nil {
			return err
		}
		c.judge(baseline("label propagation"), scores, f)
		c.judge(baseline("majority class"), c.majority(f), f)
	}
	return nil
}

func (c *classification) judge(row Row, scores linalg.Dense, f fold) {
	micro, macro := f1(scores, pick(c.truth, f.test))
	c.score(row, micro, macro)
}

// regress returns the test nodes' score for each class. Validation nodes, if any, choose the regularisation.
func (c *classification) regress(ctx context.Context, x points, f fold) (scores linalg.Dense, err error) {
	choices := []float64{1}
	if len(f.validation) > 0 {
		choices = []float64{0.1, 1, 10, 100}
	} else if c.keepLengths {
		choices = []float64{10}
	}
	model := newRegression(c.team, x.pick(f.train), pick(c.truth, f.train), c.classes.count, c.classes.several)
	best := -1.0
	for _, choice := range choices {
		if err := model.fit(ctx, choice); err != nil {
			return linalg.Dense{}, err
		}
		if validated, _ := f1(model.predict(x.pick(f.validation)), pick(c.truth, f.validation)); validated > best {
			best, scores = validated, model.predict(x.pick(f.test))
		}
	}
	return scores, nil
}

// degreeBands marks each node's degree in bands of half an octave, from which a linear model can read any trend.
func (f *field) degreeBands() points {
	bands := linalg.NewSparse(65)
	for place := range f.nodes {
		bands.Add(uint32(2*math.Log2(float64(1+len(f.neighbors(place))))), 1)
		bands.EndRow()
	}
	return sparsePoints(bands)
}

// majority scores each class by its share of the training nodes.
func (c *classification) majority(f fold) linalg.Dense {
	scores := linalg.NewDense(len(f.test), c.classes.count)
	for _, place := range f.train {
		for _, class := range c.truth[place] {
			scores.At(0)[class] += 1 / float32(len(f.train))
		}
	}
	for row := range scores.Rows {
		copy(scores.At(row), scores.At(0))
	}
	return scores
}

// propagate spreads the training nodes' classes along edges (Zhou et al. 2004): F ← 0.9·D^−½·A·D^−½·F + Y. A node that
// nothing reaches gets the majority class.
func (c *classification) propagate(ctx context.Context, f fold) (linalg.Dense, error) {
	const kept, steps = 0.9, 30
	degrees := c.adjacency.RowSums()
	spread := c.adjacency.Mapped(func(row int, column uint32, value float32) float32 {
		return kept * value / float32(math.Sqrt(degrees[row]*degrees[column]))
	})
	now, next := linalg.NewDense(len(degrees), c.classes.count), linalg.NewDense(len(degrees), c.classes.count)
	for range steps {
		if err := ctx.Err(); err != nil {
			return linalg.Dense{}, err
		}
		c.team.MulSparse(next, spread, now)
		for _, place := range f.train {
			for _, class := range c.truth[place] {
				next.At(int(c.vertices[place]))[class]++
			}
		}
		now, next = next, now
	}
	scores := c.majority(f)
	for row, place := range f.test {
		if reached := now.At(int(c.vertices[place])); slices.Max(reached) > 0 {
			copy(scores.At(row), reached)
		}
	}
	return scores, nil
}
