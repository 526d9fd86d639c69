package function

// Arithmetic on dates and timestamps.

import (
	"strings"
	"time"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

const oneDay = 24 * time.Hour

// addingTime makes the overloads that add a number of fixed units, which may be negative ones.
func addingTime(unit time.Duration) []Overload {
	adding := func(t types.Type, unit int64) Overload {
		return takes(t, bigint).gives(t, func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
			a := f.Arena
			return fitted(f, kernel.Add.Exact(a, args[0], kernel.Multiply.Exact(a, args[1], kernel.Int(a, unit))))
		})
	}
	overloads := []Overload{adding(timestamp, int64(unit))}
	if unit%oneDay == 0 {
		overloads = append(overloads, adding(date, int64(unit/oneDay)))
	}
	return overloads
}

// addingMonths makes the overloads that add a number of units of some months. A day that the new
// month lacks becomes its last; with keepEnd, so does the last day of the old month.
func addingMonths(unit int, keepEnd bool) []Overload {
	const beyond = 12 * 10_000 // more months than the calendar has
	run := movingDay(func(f *kernel.Frame) int64 {
		year, month, day := types.Civil(int(f.Int(0)))
		if keepEnd && day == types.DaysInMonth(year, month) {
			day = 31
		}
		months := max(year*12+month-1+unit*int(min(max(f.Int(1), -beyond), beyond)), 0)
		year, month = months/12, months%12+1
		return int64(types.DaysOf(year, month, min(day, types.DaysInMonth(year, month))))
	})
	return forEach(temporalTypes, func(t types.Type) Overload { return takes(t, bigint).gives(t, run) })
}

// addAndSub makes units_add and units_sub, given what one unit more and less make of the example's time.
func addAndSub(units, note string, overloads func(sign int) []Overload, later, earlier string) []*Scalar {
	const example = "('2024-02-29 12:00:00', 1)"
	return []*Scalar{
		{Name: units + "_add", Doc: "Adds " + units + "." + note, Examples: []Example{{units + "_add" + example, later}}, Overloads: overloads(1)},
		{Name: units + "_sub", Doc: "Subtracts " + units + ".", Examples: []Example{{units + "_sub" + example, earlier}}, Overloads: overloads(-1)},
	}
}

func fixedUnits(units string, unit time.Duration) []*Scalar {
	at := func(t time.Time) string { return string(types.AppendTimestamp(nil, timestampAt(t))) }
	start := time.Date(2024, time.February, 29, 12, 0, 0, 0, time.UTC)
	return addAndSub(units, "", func(sign int) []Overload { return addingTime(time.Duration(sign) * unit) }, at(start.Add(unit)), at(start.Add(-unit)))
}

// Interval returns t + INTERVAL count unit, or with subtract t - INTERVAL count unit. The unit is
// one of YEAR to NANOSECOND, in the singular or plural.
func Interval(ctx *Context, t, count *expr.Expr, unit string, subtract bool) (*expr.Expr, error) {
	name := strings.TrimSuffix(strings.ToLower(unit), "s") + "s"
	if name == "months" || name == "quarters" {
		name = "$" + name
	}
	if subtract {
		return Call(ctx, name+"_sub", t, count)
	}
	return Call(ctx, name+"_add", t, count)
}

func monthsBetween(f *kernel.Frame) float64 {
	later, _ := dayAndTime(f, 0)
	earlier, _ := dayAndTime(f, 1)
	year, month, day := types.Civil(later)
	fromYear, fromMonth, fromDay := types.Civil(earlier)
	if day == types.DaysInMonth(year, month) && fromDay == types.DaysInMonth(fromYear, fromMonth) {
		day = fromDay
	}
	return float64(12*(year-fromYear)+month-fromMonth) + float64(day-fromDay)/31
}

func betweenTwo(result types.Type, run kernel.Func) []Overload {
	return forEach(temporalTypes, func(t types.Type) Overload { return takes(t, t).gives(result, run) })
}

func temporalOrder(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	return kernel.Order(f.Arena, args[0], args[1])
}

// inZone makes a function of a timestamp and the name of a zone. Outside strict mode, an unknown
// zone leaves the timestamp as it is, as in Impala.
func inZone(convert func(f *kernel.Frame, zone *time.Location) int128.Int) []Overload {
	rows := kernel.Wides(func(f *kernel.Frame) int128.Int {
		zone := kernel.Compiled(f, f.Text(1), 0, func() (*time.Location, error) {
			zone, err := loadZone(string(f.Text(1)))
			if err != nil && !f.Strict() {
				return time.UTC, nil
			}
			return zone, err
		})
		if zone == nil {
			return int128.Int{}
		}
		return convert(f, zone)
	})
	return []Overload{takes(timestamp, text).failing().gives(timestamp, func(f *kernel.Frame, args []*vector.Vector) *vector.Vector { return fitted(f, rows(f, args)) })}
}

func uniqueUTC(f *kernel.Frame, zone *time.Location) int128.Int {
	utc, unique := toUTC(zone, f.Wide(0))
	if !unique {
		f.Invalid("clocks in %s skip or repeat %s", zone, types.AppendTimestamp(nil, f.Wide(0)))
	}
	return utc
}

func localNow(ctx *Context) time.Time { return ctx.Now.In(ctx.Options.Location()) }

func init() {
	days := fixedUnits("days", oneDay)
	days[0].Aliases, days[1].Aliases = []string{"date_add", "adddate"}, []string{"date_sub", "subdate"}
	days[0].Doc += " `date_add` and `date_sub` also take an `INTERVAL`. For a DATE, also written `d + n`."
	months := addAndSub("months", " The last day of a month stays the last, which `+ INTERVAL n MONTHS` does not ensure.",
		func(sign int) []Overload { return addingMonths(sign, true) }, "2024-03-31 12:00:00", "2024-01-31 12:00:00")
	months[0].Aliases = []string{"add_months"}
	register("", addAndSub("$months", "", func(sign int) []Overload { return addingMonths(sign, false) }, "", "")...)
	register("", addAndSub("$quarters", "", func(sign int) []Overload { return addingMonths(3*sign, false) }, "", "")...)
	for _, pair := range [][]*Scalar{
		addAndSub("years", "", func(sign int) []Overload { return addingMonths(12*sign, false) }, "2025-02-28 12:00:00", "2023-02-28 12:00:00"),
		months, fixedUnits("weeks", 7*oneDay), days, fixedUnits("hours", time.Hour), fixedUnits("minutes", time.Minute), fixedUnits("seconds", time.Second),
		fixedUnits("milliseconds", time.Millisecond), fixedUnits("microseconds", time.Microsecond), fixedUnits("nanoseconds", time.Nanosecond),
	} {
		register(dateFunctions, pair...)
	}
	register(dateFunctions,
		&Scalar{Name: "datediff", Doc: "The days from the second date to the first. Times of day do not count. For DATEs, also written `d - e`.",
			Examples: []Example{{"datediff('2024-03-01', '2024-02-01 23:00:00')", "29"}},
			Overloads: betweenTwo(integer, func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
				return kernel.Subtract.Exact(f.Arena, daysOf(f, args), daysOf(f, args[1:]))
			})},
		&Scalar{Name: "months_between", Doc: "The months from the second date to the first, with a day as 1/31. Two last days of months are whole months apart.",
			Examples: []Example{{"months_between('2024-04-30', '2024-01-31')", "3"}}, Overloads: betweenTwo(double, kernel.Floats(monthsBetween))},
		&Scalar{Name: "int_months_between", Doc: "The whole part of `months_between`.", Examples: []Example{{"int_months_between('2024-04-01', '2024-01-15')", "2"}},
			Overloads: betweenTwo(integer, kernel.Ints(func(f *kernel.Frame) int64 { return int64(monthsBetween(f)) }))},
		&Scalar{Name: "date_cmp", Doc: "-1, 0 or 1 as the first date is before, on or after the second.", Examples: []Example{{"date_cmp('2024-01-01', '2024-01-02')", "-1"}},
			Overloads: []Overload{takes(date, date).gives(integer, temporalOrder)}},
		&Scalar{Name: "timestamp_cmp", Doc: "`date_cmp` for timestamps.", Examples: []Example{{"timestamp_cmp('2024-01-01 00:00:01', '2024-01-01')", "1"}},
			Overloads: []Overload{takes(timestamp, timestamp).gives(integer, temporalOrder)}},
		&Scalar{Name: "from_utc_timestamp", Doc: "What the clocks of a zone show at a UTC time. A zone is an IANA name, one of Java's short names, or an offset such as `UTC+05:30`.",
			Examples:  []Example{{"from_utc_timestamp('2024-07-01 12:00:00', 'Europe/Paris')", "2024-07-01 14:00:00"}},
			Overloads: inZone(func(f *kernel.Frame, zone *time.Location) int128.Int { return toLocal(zone, f.Wide(0)) })},
		&Scalar{Name: "to_utc_timestamp", Doc: "The UTC time at which the clocks of a zone show a time. One that they skip or repeat is an error, or NULL outside strict mode.",
			Examples: []Example{{"to_utc_timestamp('2024-01-01 12:00:00', 'UTC-03:30')", "2024-01-01 15:30:00"}}, Overloads: inZone(uniqueUTC)},
		known("now", "When the statement started, in the zone that TIMEZONE names.", timestamp,
			func(ctx *Context) types.Value { return types.Value{Int: timestampAt(localNow(ctx))} }, Example{"now() > '2020-01-01'", "true"}, "current_timestamp"),
		known("utc_timestamp", "When the statement started, in UTC.", timestamp,
			func(ctx *Context) types.Value { return types.Value{Int: timestampAt(ctx.Now.UTC())} }, Example{"utc_timestamp() = now()", "true"}),
		known("current_date", "The date of `now()`.", date, func(ctx *Context) types.Value {
			days, _ := types.SplitTimestamp(timestampAt(localNow(ctx)))
			return types.IntValue(int64(days))
		}, Example{"current_date() = cast(now() AS DATE)", "true"}),
		known("timeofday", "`now()` as text with its zone, such as `Fri May 17 13:45:30 2024 UTC`.", text,
			func(ctx *Context) types.Value {
				return types.Value{Str: localNow(ctx).Format("Mon Jan 02 15:04:05 2006 MST")}
			}, Example{"right(timeofday(), 3)", "UTC"}),
	)
}
