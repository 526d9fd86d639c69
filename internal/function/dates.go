package function

// The parts of dates and timestamps, and truncation to a unit.

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

const dateFunctions = "Dates and times"

// temporalTypes starts with TIMESTAMP, which is what text and NULL are taken for.
var temporalTypes = []types.Type{timestamp, date}

// A measure computes something of the first argument, a DATE or TIMESTAMP: by its day, or else by
// counting units of time.
type measure struct {
	ofDay func(days int) int
	unit  time.Duration
	cycle int64 // how many units there are before the count starts over; 0 if it never does
}

func (m measure) needsTime() bool { return m.ofDay == nil && m.cycle > 0 }

func (m measure) extract(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	a, v := f.Arena, args[0]
	if m.ofDay != nil {
		return kernel.MapInts(a, daysOf(f, args), m.ofDay)
	}
	if f.Types[0].ID == types.DateID {
		v = midnights(a, v)
	}
	if v = kernel.FloorDivide(a, v, int64(m.unit)); m.cycle > 0 {
		return kernel.FloorRemainder(a, v, m.cycle)
	}
	return v
}

// truncate takes ofDay to give the first day of a period.
func (m measure) truncate(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	a := f.Arena
	if m.ofDay == nil {
		return kernel.Multiply.Exact(a, kernel.FloorDivide(a, args[0], int64(m.unit)), kernel.Int(a, int64(m.unit)))
	}
	if f.Types[0].ID == types.DateID {
		return m.extract(f, args)
	}
	return midnights(a, m.extract(f, args))
}

func byCivil(f func(year, month, day int) int) measure {
	return measure{ofDay: func(days int) int { return f(types.Civil(days)) }}
}

var (
	yearPart      = measure{ofDay: func(days int) int { year, _, _ := types.Civil(days); return year }}
	quarterPart   = byCivil(func(_, month, _ int) int { return (month + 2) / 3 })
	monthPart     = measure{ofDay: func(days int) int { _, month, _ := types.Civil(days); return month }}
	dayPart       = measure{ofDay: func(days int) int { _, _, day := types.Civil(days); return day }}
	dayOfYearPart = byCivil(func(year, month, day int) int { return types.DaysOf(year, month, day) - types.DaysOf(year, 1, 0) })
	dayOfWeekPart = measure{ofDay: func(days int) int { return (types.Weekday(days)+1)%7 + 1 }}
	weekPart      = measure{ofDay: func(days int) int { _, week := types.ISOWeek(days); return week }}
	hourPart      = measure{unit: time.Hour, cycle: 24}
	minutePart    = measure{unit: time.Minute, cycle: 60}
	secondPart    = measure{unit: time.Second, cycle: 60}

	dateParts = map[string]measure{
		"YEAR": yearPart, "QUARTER": quarterPart, "MONTH": monthPart, "WEEK": weekPart, "DAY": dayPart, "DOY": dayOfYearPart,
		"HOUR": hourPart, "MINUTE": minutePart, "SECOND": secondPart, "MILLISECOND": {unit: time.Millisecond, cycle: 60_000},
		"MICROSECOND": {unit: time.Microsecond, cycle: 60_000_000}, "EPOCH": {unit: time.Second},
		"DOW":     {ofDay: func(days int) int { return dayOfWeekPart.ofDay(days) - 1 }},
		"ISODOW":  {ofDay: func(days int) int { return types.Weekday(days) + 1 }},
		"ISOYEAR": {ofDay: func(days int) int { year, _ := types.ISOWeek(days); return year }},
	}
)

// yearsFrom truncates to periods of some years, of which one starts in the year first.
func yearsFrom(first, years int) measure {
	return byCivil(func(year, _, _ int) int { return types.DaysOf(year-(year-first)%years, 1, 1) })
}

var (
	yearStart    = yearsFrom(0, 1)
	quarterStart = byCivil(func(year, month, _ int) int { return types.DaysOf(year, month-(month-1)%3, 1) })
	monthStart   = byCivil(func(year, month, _ int) int { return types.DaysOf(year, month, 1) })
	weekStart    = measure{ofDay: func(days int) int { return days - types.Weekday(days) }}
	dayStart     = measure{ofDay: func(days int) int { return days }}
	millisecond  = measure{unit: time.Millisecond, cycle: 1000}
	microsecond  = measure{unit: time.Microsecond, cycle: 1000}

	dateTruncUnits = map[string]measure{
		"MILLENNIUM": yearsFrom(1, 1000), "CENTURY": yearsFrom(1, 100), "DECADE": yearsFrom(0, 10), "YEAR": yearStart, "QUARTER": quarterStart,
		"MONTH": monthStart, "WEEK": weekStart, "DAY": dayStart, "HOUR": hourPart, "MINUTE": minutePart, "SECOND": secondPart,
		"MILLISECONDS": millisecond, "MILLISECOND": millisecond, "MICROSECONDS": microsecond, "MICROSECOND": microsecond,
	}
	truncUnits = map[string]measure{
		"SYYYY": yearStart, "YYYY": yearStart, "YEAR": yearStart, "SYEAR": yearStart, "YYY": yearStart, "YY": yearStart, "Y": yearStart,
		"Q": quarterStart, "MONTH": monthStart, "MON": monthStart, "MM": monthStart, "RM": monthStart,
		"WW":  {ofDay: func(days int) int { return days - (dayOfYearPart.ofDay(days)-1)%7 }},
		"W":   {ofDay: func(days int) int { return days - (dayPart.ofDay(days)-1)%7 }},
		"DDD": dayStart, "DD": dayStart, "J": dayStart, "DAY": weekStart, "DY": weekStart, "D": weekStart,
		"HH": hourPart, "HH12": hourPart, "HH24": hourPart, "MI": minutePart,
	}
)

// An application is measure.extract or measure.truncate.
type application func(measure, *kernel.Frame, []*vector.Vector) *vector.Vector

// byUnit applies the measure that the second argument names to the first. Where the unit differs from
// row to row, it is applied once for each unit in the batch.
func byUnit(units map[string]measure, apply application) kernel.Func {
	return func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
		a, names := f.Arena, args[1]
		out, done := kernel.Int(a, 0), kernel.Bool(a, false)
		for row := 0; row < f.Len && (done.Len > 1 || done.Int(0) == 0); row++ {
			if !f.Seek(row) || done.Len > 1 && done.Int(row) != 0 {
				continue
			}
			name := vector.Slice(a, names, min(row, names.Len-1), min(row+1, names.Len))
			m := kernel.Compiled(f, name.Str(0).Bytes(), 0, func() (*measure, error) { return findUnit(units, name.Str(0).Text(), f.Types[0]) })
			if m == nil {
				break
			}
			named := kernel.Compare(a, expr.Eq, names, name)
			out, done = kernel.Choose(a, named, apply(*m, f, args), out), kernel.Or(a, done, named)
		}
		return fitted(f, out)
	}
}

func findUnit(units map[string]measure, name string, of types.Type) (*measure, error) {
	m, ok := units[strings.ToUpper(name)]
	switch {
	case !ok:
		return nil, errs.Query("%.50q is not a unit here; use one of %s", name, strings.Join(slices.Sorted(maps.Keys(units)), ", "))
	case m.needsTime() && of.ID == types.DateID:
		return nil, errs.Query("a DATE has no %s; cast it to TIMESTAMP", strings.ToUpper(name))
	}
	return &m, nil
}

// truncating makes the overloads that take a date or timestamp and a unit.
func truncating(units map[string]measure) []Overload {
	return forEach(temporalTypes, func(t types.Type) Overload { return withUnit(t, t, units, measure.truncate) })
}

func withUnit(t, result types.Type, units map[string]measure, apply application) Overload {
	o := takes(t, text).gives(result, byUnit(units, apply))
	o.withSetting = func(name string) (kernel.Kernel, bool) {
		m, err := findUnit(units, name, t)
		run := func(f *kernel.Frame, args []*vector.Vector) *vector.Vector { return fitted(f, apply(*m, f, args)) }
		return kernel.Kernel{Run: run, Fuses: err == nil && m.ofDay == nil}, err == nil
	}
	return o.settingIs("unit", func(name string) error {
		_, err := findUnit(units, name, t)
		return err
	})
}

// unitFirst makes the overloads that stand for a function with the arguments the other way round.
func unitFirst(name string, result func(types.Type) types.Type) []Overload {
	return forEach(temporalTypes, func(t types.Type) Overload {
		return takes(text, t).means(result(t), func(ctx *Context, args []*expr.Expr) (*expr.Expr, error) { return Call(ctx, name, args[1], args[0]) })
	})
}

func calendarPart(name, doc string, m measure, want string, aliases ...string) *Scalar {
	return &Scalar{Name: name, Aliases: aliases, Doc: doc, Examples: []Example{{name + "(DATE '2024-05-17')", want}},
		Overloads: forEach(temporalTypes, func(t types.Type) Overload { return takes(t).gives(integer, m.extract) })}
}

// clockPart also takes text that holds only a time of day.
func clockPart(name, doc string, m measure, want string) *Scalar {
	ofText := kernel.Ints(func(f *kernel.Frame) int64 {
		nanos, ok := types.ParseTime(f.Text(0))
		if t, isTimestamp := types.TimestampParser(f.Options.StrictMode)(f.Text(0)); isTimestamp {
			_, nanos = types.SplitTimestamp(t)
		} else if !ok {
			f.Invalid("%.100q is neither a timestamp nor a time of day", f.Text(0))
		}
		return nanos / int64(m.unit) % m.cycle
	})
	return &Scalar{Name: name, Doc: doc, Examples: []Example{{name + "(TIMESTAMP '2024-05-17 13:45:30.25')", want}, {name + "('13:45:30.25')", want}},
		Overloads: []Overload{takes(timestamp).fusing().gives(integer, m.extract), takes(text).failing().gives(integer, ofText)}}
}

// naming gives the name of a part, as a code of a dictionary that lasts.
func naming(name, doc string, m measure, count int, nameOf func(part int) string, want string) *Scalar {
	run := func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
		names, ok := f.State.(*vector.Dictionary)
		if !ok {
			strs := vector.Make[vector.Str](f.Lasting, count)
			for i := range strs {
				strs[i] = f.Lasting.Text(nameOf(i + 1))
			}
			names = vector.NewDictionary(vector.Of(f.Lasting, strs))
			f.State = names
		}
		return vector.NewDict(f.Arena, kernel.Subtract.Exact(f.Arena, m.extract(f, args), kernel.Int(f.Arena, 1)), names)
	}
	return &Scalar{Name: name, Doc: doc, Examples: []Example{{name + "(DATE '2024-05-17')", want}},
		Overloads: forEach(temporalTypes, func(t types.Type) Overload { return takes(t).gives(text, run) })}
}

// dayAndTime returns an argument that is a DATE or TIMESTAMP.
func dayAndTime(f *kernel.Frame, i int) (days int, nanos int64) {
	if f.Types[i].ID == types.DateID {
		return int(f.Int(i)), 0
	}
	return types.SplitTimestamp(f.Wide(i))
}

// movingDay makes a function that gives another day, at the same time of day. move gets a DATE as its first argument.
func movingDay(move func(f *kernel.Frame) int64) kernel.Func {
	rows := kernel.Ints(move)
	return func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
		a, from := f.Arena, args[0]
		args[0] = daysOf(f, args)
		to := rows(f, args)
		if f.Result.ID == types.TimestampID {
			to = kernel.Add.Exact(a, from, midnights(a, kernel.Subtract.Exact(a, to, args[0])))
		}
		return fitted(f, to)
	}
}

// weekdayNamed returns 0 for Monday to 6 for Sunday.
func weekdayNamed(name []byte) (int, error) {
	for day := range 7 {
		if full := time.Weekday((day + 1) % 7).String(); bytes.EqualFold(name, []byte(full)) || bytes.EqualFold(name, []byte(full[:3])) {
			return day, nil
		}
	}
	return 0, errs.Data("%.50q is not a day of the week", string(name))
}

func nextDay(f *kernel.Frame) int64 {
	wanted, err := weekdayNamed(f.Text(1))
	if err != nil {
		f.Abort(err)
	}
	return f.Int(0) + int64(1+(wanted-types.Weekday(int(f.Int(0)))+6)%7)
}

func init() {
	monthEnd := byCivil(func(year, month, _ int) int { return types.DaysOf(year, month, types.DaysInMonth(year, month)) })
	register("", &Scalar{Name: "$date_trunc", Overloads: truncating(dateTruncUnits)})
	register(dateFunctions,
		calendarPart("year", "The year.", yearPart, "2024"),
		calendarPart("quarter", "The quarter, 1 to 4.", quarterPart, "2"),
		calendarPart("month", "The month, 1 to 12.", monthPart, "5"),
		calendarPart("week", "The ISO 8601 week, 1 to 53.", weekPart, "20", "weekofyear"),
		calendarPart("day", "The day of the month.", dayPart, "17", "dayofmonth"),
		calendarPart("dayofweek", "1 for Sunday to 7 for Saturday.", dayOfWeekPart, "6"),
		calendarPart("dayofyear", "The day of the year, from 1.", dayOfYearPart, "138"),
		clockPart("hour", "The hour, 0 to 23.", hourPart, "13"),
		clockPart("minute", "The minute.", minutePart, "45"),
		clockPart("second", "The whole seconds.", secondPart, "30"),
		clockPart("millisecond", "The milliseconds within the second.", millisecond, "250"),
		naming("dayname", "The English name of the day of the week.", dayOfWeekPart, 7, func(day int) string { return time.Weekday(day - 1).String() }, "Friday"),
		naming("monthname", "The English name of the month.", monthPart, 12, func(month int) string { return time.Month(month).String() }, "May"),
		&Scalar{Name: "extract", Doc: "Also written `extract(unit FROM t)`. Units: YEAR, QUARTER, MONTH, WEEK, DAY, DOY, DOW (0 for Sunday), ISODOW (1 for Monday), ISOYEAR, HOUR, MINUTE, SECOND, MILLISECOND and MICROSECOND (both with the seconds), and EPOCH.",
			Examples:  []Example{{"extract(QUARTER FROM DATE '2024-05-17')", "2"}},
			Overloads: forEach(temporalTypes, func(t types.Type) Overload { return withUnit(t, bigint, dateParts, measure.extract) })},
		&Scalar{Name: "date_part", Doc: "`extract` with the unit first.", Examples: []Example{{"date_part('epoch', '1970-01-02')", "86400"}},
			Overloads: unitFirst("extract", func(types.Type) types.Type { return bigint })},
		&Scalar{Name: "date_trunc", Doc: "The start of the MILLENNIUM, CENTURY, DECADE, YEAR, QUARTER, MONTH, WEEK (from Monday), DAY, HOUR, MINUTE, SECOND, MILLISECONDS or MICROSECONDS.",
			Examples:  []Example{{"date_trunc('month', DATE '2024-05-17')", "2024-05-01"}},
			Overloads: unitFirst("$date_trunc", func(t types.Type) types.Type { return t })},
		&Scalar{Name: "trunc", Doc: "`date_trunc` with Oracle's units: YYYY, Q, MM, WW and W (weeks from the first day of the year or month), DAY (from Monday), DD, HH, MI. Of a number, `truncate`.",
			Examples:  []Example{{"trunc('2024-05-17 13:45:30', 'HH')", "2024-05-17 13:00:00"}, {"trunc(9.9)", "9"}},
			Overloads: append(truncating(truncUnits), towardZero.overloads()...)},
		&Scalar{Name: "last_day", Doc: "The last day of the month, at midnight.", Examples: []Example{{"last_day(DATE '2024-02-10')", "2024-02-29"}},
			Overloads: forEach(temporalTypes, func(t types.Type) Overload { return takes(t).gives(t, monthEnd.truncate) })},
		&Scalar{Name: "next_day", Doc: "The first later day that has the given English name, or its first three letters.",
			Examples: []Example{{"next_day(DATE '2024-05-17', 'Fri')", "2024-05-24"}},
			Overloads: forEach(temporalTypes, func(t types.Type) Overload {
				return takes(t, text).gives(t, movingDay(nextDay)).settingIs("day of the week", func(name string) error {
					_, err := weekdayNamed([]byte(name))
					return err
				})
			})},
	)
}
