package graphio

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// A timeReader reads the times of one column. A time without a zone is in UTC.
type timeReader struct {
	order       choice // day or month first
	digitDates  bool   // 20240131 is a date
	unit        string // of numbers
	unitIsGiven bool
	layout      string // the last that fitted
}

var timeLayouts = func() (layouts []string) {
	clocks := []string{"", " 3:04 PM", " 3:04:05 PM"}
	for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04"} {
		for _, zone := range []string{"Z07:00", "", "Z0700", "Z07", " Z07:00", " Z0700", " UTC"} {
			clocks = append(clocks, clock+zone)
		}
	}
	for _, date := range []string{"2006-1-2", "2006/1/2", "2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"} {
		for _, clock := range clocks {
			layouts = append(layouts, date+clock)
		}
	}
	return layouts
}()

var yearLast = regexp.MustCompile(`^(\d\d?)([-/.])(\d\d?)[-/.](\d{4})(.*)$`)

// readDate reads a time that is not a number.
func (r *timeReader) readDate(text string) (time.Time, error) {
	if moment, err := time.Parse(r.layout, text); err == nil {
		return moment.UTC(), nil
	}
	parts := yearLast.FindStringSubmatch(text)
	if parts == nil {
		if moment, fits := r.tryLayouts(text); fits {
			return moment, nil
		}
		return time.Time{}, fmt.Errorf("%.40q is not a time such as 2024-01-31T12:00:00Z or 1706702400", text)
	}
	a, separator, b, year, clock := parts[1], parts[2], parts[3], parts[4], parts[5]
	dayFirst, dayFits := r.tryLayouts(year + "-" + b + "-" + a + clock)
	monthFirst, monthFits := r.tryLayouts(year + "-" + a + "-" + b + clock)
	if dayFits && monthFits && dayFirst.Equal(monthFirst) {
		return dayFirst, nil
	}
	switch order, ambiguous := r.order.settle(dayFits, monthFits && (separator != "." || r.order == second)); {
	case ambiguous:
		return time.Time{}, fmt.Errorf("%q %w: give --dates dmy if the day comes first, or --dates mdy", text, errAmbiguous)
	case order == first:
		return dayFirst, nil
	case order == second:
		return monthFirst, nil
	}
	return time.Time{}, fmt.Errorf("%.40q is not a date with day and month in the order of the rest of the column", text)
}

func (r *timeReader) tryLayouts(text string) (time.Time, bool) {
	if moment, err := time.Parse(r.layout, text); err == nil {
		return moment.UTC(), true
	}
	const longest = 64
	if len(text) > longest {
		return time.Time{}, false
	}
	for _, layout := range timeLayouts {
		if moment, err := time.Parse(layout, text); err == nil {
			r.layout = layout
			return moment.UTC(), true
		}
	}
	return time.Time{}, false
}

var (
	unixUnits = []string{"s", "ms", "us", "ns"}
	unitNames = map[string]string{
		"s": "Unix seconds", "ms": "Unix milliseconds", "us": "Unix microseconds", "ns": "Unix nanoseconds",
		"days": "spreadsheet days", "years": "years",
	}
)

func (r *timeReader) read(text string) (time.Time, error) {
	if r.digitDates && allDigits(text) {
		if moment, err := time.Parse("20060102", text); err == nil {
			return moment, nil
		}
		return time.Time{}, fmt.Errorf("%.40q is not a date such as 20240131", text)
	}
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return r.fromNumber(whole, 0)
	}
	if number, is := plainNumber(text); is && math.Abs(number) < math.MaxInt64 {
		whole, fraction := math.Modf(number)
		return r.fromNumber(int64(whole), fraction)
	}
	return r.readDate(text)
}

func (r *timeReader) fromNumber(whole int64, fraction float64) (time.Time, error) {
	if !r.unitIsGiven && whole != 0 {
		// Seconds pass 1e11 in the year 5138, and milliseconds did in 1973.
		unit := unixUnits[min(max(0, int(math.Log10(math.Abs(float64(whole))))-8)/3, 3)]
		if r.unit != "" && r.unit != unit {
			return time.Time{}, fmt.Errorf("%d looks like %s, and the times before it like %s; give --time-unit",
				whole, unitNames[unit], unitNames[r.unit])
		}
		r.unit = unit
	}
	const secondsPerDay, farthest = 86400, 1e6
	switch {
	case r.unit == "days" && math.Abs(float64(whole)) < farthest:
		return time.Date(1899, 12, 30+int(whole), 0, 0, int(math.Round(fraction*secondsPerDay)), 0, time.UTC), nil
	case r.unit == "years" && math.Abs(float64(whole)) < farthest && fraction == 0:
		return time.Date(int(whole), 1, 1, 0, 0, 0, 0, time.UTC), nil
	case r.unit == "days" || r.unit == "years":
		return time.Time{}, fmt.Errorf("%v is not a time in %s", float64(whole)+fraction, unitNames[r.unit])
	}
	perSecond := [...]int64{1, 1e3, 1e6, 1e9}[max(0, slices.Index(unixUnits, r.unit))]
	micros := int64(math.Round(fraction * 1e6 / float64(perSecond)))
	return time.Unix(whole/perSecond, whole%perSecond*(1e9/perSecond)+micros*1e3).UTC(), nil
}

// otherThanUnix says what else a number could be as a time, with the flag that says so.
func otherThanUnix(text string) string {
	number, _ := plainNumber(text)
	switch _, err := time.Parse("20060102", text); {
	case err == nil && 19e6 < number && number < 21e6:
		return "--dates ymd if these are dates"
	case 25e3 < number && number < 55e3:
		return "--time-unit days if these are a spreadsheet's dates"
	case 1800 < number && number < 2100:
		return "--time-unit years if these are years"
	}
	return ""
}
