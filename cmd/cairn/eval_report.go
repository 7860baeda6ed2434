package main

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/embedder/eval"
	"github.com/cairn/cairn/embedder/plot"
)

// report runs an evaluation, once it is certain that the table can be written, and outputs the table and the chart.
func (a *app) report(task string, f evalFlags, run func() (eval.Result, error)) error {
	return a.output(f.out, func(w io.Writer, format string) error {
		result, err := run()
		if err != nil {
			return err
		}
		for _, note := range result.Notes {
			a.say("%s", printable(note))
		}
		if f.chart != "" {
			figure, err := sweepChart(task, f.options.Sweep, result).Draw()
			if err == nil {
				err = figure.Save(f.chart)
			}
			if err != nil {
				return err
			}
		}
		return writeScores(w, format, f.options.Sweep.Setting, result)
	})
}

func writeScores(w io.Writer, format, swept string, result eval.Result) error {
	repeated := slices.ContainsFunc(result.Rows, func(row eval.Row) bool { return row.Deviations != nil })
	columns := []string{"name", "kind"}
	parted := slices.ContainsFunc(result.Rows, func(row eval.Row) bool { return row.Part != "" })
	if parted {
		columns = append(columns, "part")
	}
	if swept != "" {
		columns = append(columns, swept)
	}
	for _, metric := range result.Metrics {
		if columns = append(columns, metric); repeated {
			columns = append(columns, metric+"_sd")
		}
	}
	return rowWriters[format](w, append(columns, "coverage"), func(add addRow) error {
		for _, row := range result.Rows {
			cells := []any{row.Name, "embedding"}
			if row.Baseline {
				cells[1] = "baseline"
			}
			if parted {
				cells = append(cells, cmp.Or(row.Part, "all"))
			}
			if swept != "" {
				cells = append(cells, row.Value)
			}
			for i, score := range row.Scores {
				if cells = append(cells, percent(score)); row.Deviations != nil {
					cells = append(cells, percent(row.Deviations[i]))
				} else if repeated {
					cells = append(cells, nil)
				}
			}
			if err := add(append(cells, percent(row.Coverage))...); err != nil {
				return err
			}
		}
		return nil
	})
}

func percent(figure float64) json.Number { return json.Number(strconv.FormatFloat(figure, 'f', 1, 64)) }

// sweepChart shows the first metric, of all that was tested.
func sweepChart(task string, sweep eval.Sweep, result eval.Result) plot.Chart {
	chart := plot.Chart{Title: task + ": " + result.Metrics[0] + " by " + sweep.Setting, Setting: sweep.Setting, Metric: result.Metrics[0] + " (%)"}
	chart.Caption = strings.Join(result.Notes, " ")
	for _, value := range sweep.Values {
		chart.Values = append(chart.Values, cellText(value))
	}
	for _, row := range result.Rows {
		if row.Part != "" {
			continue
		}
		if row.Value == nil {
			chart.Levels = append(chart.Levels, plot.Level{Name: row.Name, Score: row.Scores[0]})
			continue
		}
		if len(chart.Curves) == 0 || chart.Curves[len(chart.Curves)-1].Name != row.Name {
			chart.Curves = append(chart.Curves, plot.Curve{Name: row.Name})
		}
		curve := &chart.Curves[len(chart.Curves)-1]
		curve.Scores = append(curve.Scores, row.Scores[0])
	}
	return chart
}
