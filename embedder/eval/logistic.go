package eval

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/cairn/cairn/internal/linalg"
)

// A regression is the problem of logistic regression: over the classes together, or for each class apart if a row can
// have several. It minimises the mean cross-entropy plus ‖W‖²/(2·c·rows); the intercepts go free.
type regression struct {
	team    linalg.Team
	x       points
	truth   [][]int // by row
	several bool

	back              func(product, g linalg.Dense)
	weights, gradient linalg.Dense // a row for each column of x, and a last one for the intercepts
	errors            linalg.Dense
	losses            []float64
}

func newRegression(team linalg.Team, x points, truth [][]int, classes int, several bool) *regression {
	return &regression{
		team: team, x: x, truth: truth, several: several, back: x.transposedMul(team),
		weights: linalg.NewDense(x.cols()+1, classes), gradient: linalg.NewDense(x.cols()+1, classes),
		errors: linalg.NewDense(x.rows(), classes), losses: make([]float64, x.rows()),
	}
}

func (r *regression) setWeights(parameters []float64) {
	for row := range r.weights.Rows {
		for class := range r.weights.Cols {
			r.weights.At(row)[class] = float32(parameters[row*r.weights.Cols+class])
		}
	}
}

// logits sets out to the present weights' score for each row of x and each class.
func (r *regression) logits(out linalg.Dense, x points) {
	x.mul(r.team, out, r.weights)
	r.team.EachRow(out.Rows, func(row int) {
		for class, intercept := range r.weights.At(x.cols()) {
			out.At(row)[class] += intercept
		}
	})
}

// loss returns the objective, and fills in its gradient.
func (r *regression) loss(gradient, parameters []float64, c float64) (loss float64) {
	r.setWeights(parameters)
	r.logits(r.errors, r.x)
	r.team.EachRow(r.errors.Rows, func(row int) {
		logits, own := r.errors.At(row), 0.0
		for _, class := range r.truth[row] {
			own += float64(logits[class])
		}
		if r.several {
			r.losses[row] = sigmoids(logits) - own
		} else {
			r.losses[row] = softmax(logits) - own
		}
		for _, class := range r.truth[row] {
			logits[class]--
		}
	})
	r.back(r.gradient, r.errors)
	copy(r.gradient.At(r.x.cols()), r.team.ColumnSums(r.errors))
	for _, part := range r.losses {
		loss += part
	}
	rows, classes := float64(r.x.rows()), r.weights.Cols
	for i, weight := range parameters {
		if i >= r.x.cols()*classes {
			weight = 0
		}
		loss += weight * weight / (2 * c)
		gradient[i] = (float64(r.gradient.At(i / classes)[i%classes]) + weight/c) / rows
	}
	return loss / rows
}

// softmax turns logits into probabilities that sum to 1, and returns the logarithm of what it divided by.
func softmax(logits []float32) float64 {
	highest, sum := float64(slices.Max(logits)), 0.0
	for i, logit := range logits {
		power := math.Exp(float64(logit) - highest)
		logits[i], sum = float32(power), sum+power
	}
	for i := range logits {
		logits[i] /= float32(sum)
	}
	return highest + math.Log(sum)
}

// sigmoids is softmax for each logit by itself, against a logit of zero.
func sigmoids(logits []float32) (sum float64) {
	for i, logit := range logits {
		power := math.Exp(-math.Abs(float64(logit)))
		sum += float64(max(logit, 0)) + math.Log(1+power)
		if logits[i] = float32(1 / (1 + power)); logit < 0 {
			logits[i] = float32(power / (1 + power))
		}
	}
	return sum
}

// fit sets the weights to the best under the inverse regularisation c.
func (r *regression) fit(ctx context.Context, c float64) error {
	start := make([]float64, r.weights.Rows*r.weights.Cols)
	var last []float64
	var loss float64
	gradient := make([]float64, len(start))
	evaluate := func(parameters []float64) float64 { // The optimiser asks for the loss and the gradient apart.
		if !slices.Equal(parameters, last) {
			last, loss = append(last[:0], parameters...), r.loss(gradient, parameters, c)
		}
		return loss
	}
	problem := optimize.Problem{
		Func: evaluate,
		Grad: func(to, parameters []float64) {
			evaluate(parameters)
			copy(to, gradient)
		},
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}
	settings := &optimize.Settings{GradientThreshold: 2e-5, MajorIterations: 1000}
	// A line search that fails has reached the precision of float32, and the best point so far is the answer.
	best, err := optimize.Minimize(problem, start, settings, &optimize.LBFGS{})
	if best == nil {
		return err
	}
	r.setWeights(best.X)
	return ctx.Err()
}

// predict returns a score for each row of x and each class.
func (r *regression) predict(x points) linalg.Dense {
	scores := linalg.NewDense(x.rows(), r.weights.Cols)
	r.logits(scores, x)
	return scores
}
