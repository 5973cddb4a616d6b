// Package column makes the columns of analyzers' tables.
//
// A name means one thing in every table, and never carries the unit:
//
//	time             a duration, where nothing nests
//	self, inclusive  time or weight without, and with, what is nested inside
//	start            when something began
//	count            how often the row's thing occurred; other counts are plural nouns
//	share, *_share   a part of a whole, in percent
//	*_rate           events for each chance of one, in percent
//	*_low, *_high    the ends of a figure's 95% interval, which people see as one column
//	total, mean, median, stddev, min, max, p99   statistics of the row's occurrences
package column

import (
	"reflect"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stats"
)

// Text holds names, ids, booleans, or numbers that are only positions.
func Text(name string) report.Column { return report.Column{Name: name} }

// Prose holds text that a terminal breaks into lines rather than shortens.
func Prose(name string) report.Column { return report.Column{Name: name, Wrap: true} }

// Time holds nanoseconds.
func Time(name string) report.Column { return report.Column{Name: name, Unit: report.Nanoseconds} }

// Size holds bytes.
func Size(name string) report.Column { return report.Column{Name: name, Unit: report.Bytes} }

// Count holds counts, or their means.
func Count(name string) report.Column { return report.Column{Name: name, Unit: report.Count} }

// Share holds percentages.
func Share(name string) report.Column { return report.Column{Name: name, Unit: report.Percent} }

// Detail lets a narrow terminal drop the column.
func Detail(column report.Column) report.Column {
	column.Detail = true
	return column
}

// Number reads a cell that holds any kind of number. One that is not finite is
// a missing figure, and so no number.
func Number(cell any) (number float64, ok bool) {
	switch value := reflect.ValueOf(cell); {
	case value.CanInt():
		return float64(value.Int()), true
	case value.CanUint():
		return float64(value.Uint()), true
	case value.CanFloat() && stats.Finite(value.Float()):
		return value.Float(), true
	}
	return 0, false
}
