package function

// Dates and timestamps as text by a pattern, and as Unix time.

import (
	"github.com/oribi-sql/oribi/internal/datefmt"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// CastFormat is a cast between text and a DATE or TIMESTAMP that follows a pattern. The pattern is
// given as it stands between its quotes, with its backslashes. With try, text that does not follow it is NULL.
func CastFormat(ctx *Context, e *expr.Expr, to types.Type, format string, try bool) (*expr.Expr, error) {
	name := "$format"
	switch {
	case e.Type.ID == types.NullID:
		return Cast(ctx, e, to)
	case e.Type.IsText() && to.ID == types.DateID:
		name = "$parse_date"
	case e.Type.IsText() && to.ID == types.TimestampID:
		name = "$parse_timestamp"
	case !isTemporal(e.Type) || !to.IsText():
		return nil, errs.Query("FORMAT applies to casts between text and DATE or TIMESTAMP, not from %s to %s", e.Type, to)
	}
	if _, err := datefmt.SQL(format, datefmt.Use{Parsing: isTemporal(to), DateOnly: min(to.ID, e.Type.ID) == types.DateID}); err != nil {
		return nil, err
	}
	if try && isTemporal(to) {
		name += "_or_null"
	}
	call, err := Call(ctx, name, e, textLiteral(format))
	if err != nil {
		return nil, err
	}
	return Cast(ctx, call, to)
}

// A language compiles patterns.
type language func(pattern string, use datefmt.Use) (*datefmt.Format, error)

// format compiles the second argument. It returns nil if the row fails.
func (l language) format(f *kernel.Frame, use datefmt.Use) *datefmt.Format {
	return kernel.Prepare(f, func(f *kernel.Frame) *datefmt.Format {
		return kernel.Compiled(f, f.Text(1), 0, func() (*datefmt.Format, error) { return l(string(f.Text(1)), use) })
	})
}

func (l language) check(use datefmt.Use) func(pattern string) error {
	return func(pattern string) error {
		_, err := l(pattern, use)
		return err
	}
}

func (l language) writing(t types.Type) Overload {
	return takes(t, text).gives(text, kernel.Builds(func(f *kernel.Frame, dst []byte) []byte {
		if format := l.format(f, datefmt.Use{}); format != nil {
			days, nanos := dayAndTime(f, 0)
			return format.Append(dst, days, nanos)
		}
		return dst
	})).settingIs("format", l.check(datefmt.Use{}))
}

func (l language) reading(t types.Type) Overload {
	return takes(text, text).failing().gives(t, kernel.Wides(func(f *kernel.Frame) int128.Int {
		format := l.format(f, datefmt.Use{Parsing: true})
		if format == nil {
			return int128.Int{}
		}
		days, nanos, ok := format.Parse(f.Text(0), f.ThisYear)
		switch moment := types.TimestampOf(days, nanos); {
		case ok && t.ID == types.DateID:
			return int128.From(int64(days))
		case ok && types.ValidTimestamp(moment):
			return moment
		case t.ID == types.DateID || f.Strict():
			f.Fail("%.100q is not a %s of the format '%.100s'", f.Text(0), t, f.Text(1))
		default:
			f.Null()
		}
		return int128.Int{}
	})).settingIs("format", l.check(datefmt.Use{Parsing: true}))
}

// casting makes a function stand for casts of its first argument, one after the other.
func casting(steps ...types.Type) expansion {
	return func(ctx *Context, args []*expr.Expr) (e *expr.Expr, err error) {
		e = args[0]
		for i := 0; i < len(steps) && err == nil; i++ {
			e, err = Cast(ctx, e, steps[i])
		}
		return e, err
	}
}

func fromUnixtime(ctx *Context, args []*expr.Expr) (*expr.Expr, error) {
	moment, err := Cast(ctx, args[0], timestamp)
	switch {
	case err != nil:
		return nil, err
	case len(args) == 1:
		return Cast(ctx, moment, text)
	}
	return Call(ctx, "from_timestamp", moment, args[1])
}

func unixTimestampOfText(ctx *Context, args []*expr.Expr) (*expr.Expr, error) {
	moment, err := Call(ctx, "to_timestamp", args...)
	if err != nil {
		return nil, err
	}
	return Cast(ctx, moment, bigint)
}

const nanosPerMicro = 1000

func init() {
	sql, java := language(datefmt.SQL), language(datefmt.Java)
	register("",
		&Scalar{Name: "$format", Overloads: forEach(temporalTypes, sql.writing)},
		&Scalar{Name: "$parse_date", Overloads: []Overload{sql.reading(date)}},
		&Scalar{Name: "$parse_timestamp", Overloads: []Overload{sql.reading(timestamp)}},
		&Scalar{Name: "$parse_date_or_null", Overloads: []Overload{sql.reading(date).trying()}},
		&Scalar{Name: "$parse_timestamp_or_null", Overloads: []Overload{sql.reading(timestamp).trying()}},
	)
	register(dateFunctions,
		&Scalar{Name: "from_timestamp", Aliases: []string{"date_format"}, Doc: "Writes a timestamp by a pattern of `yyyy`, `MM`, `MMM`, `dd`, `HH`, `mm`, `ss` and `SSS`.",
			Examples: []Example{{"from_timestamp('2024-05-17 13:45:30', 'dd MMM yyyy')", "17 May 2024"}}, Overloads: forEach(temporalTypes, java.writing)},
		&Scalar{Name: "to_timestamp", Doc: "Reads text by a pattern as in `from_timestamp`, which may end in an offset such as `+hh:mm`. As in Impala, text past the pattern is ignored, even `PM`. Of a number, the time that many seconds after 1970.",
			Examples:  []Example{{"to_timestamp('5/17/2024', 'M/d/yyyy')", "2024-05-17 00:00:00"}, {"to_timestamp(60)", "1970-01-01 00:01:00"}},
			Overloads: []Overload{java.reading(timestamp), takes(bigint).means(timestamp, casting(timestamp))}},
		&Scalar{Name: "to_date", Doc: "The date of a timestamp, as text.", Examples: []Example{{"to_date('2024-05-17 13:45:30')", "2024-05-17"}},
			Overloads: forEach(temporalTypes, func(t types.Type) Overload { return takes(t).means(text, casting(date, text)) })},
		&Scalar{Name: "from_unixtime", Doc: "Seconds since 1970 as text, optionally by a pattern. Unix times are in UTC unless USE_LOCAL_TZ_FOR_UNIX_TIMESTAMP_CONVERSIONS is set.",
			Examples:  []Example{{"from_unixtime(86400)", "1970-01-02 00:00:00"}},
			Overloads: []Overload{takes(bigint).maybe(text).means(text, fromUnixtime)}},
		&Scalar{Name: "unix_timestamp", Doc: "The seconds since 1970 of the present, of a timestamp, or of text read by a pattern.",
			Examples: []Example{{"unix_timestamp('02.01.1970', 'dd.MM.yyyy')", "86400"}},
			Overloads: []Overload{
				takes().means(bigint, func(ctx *Context, _ []*expr.Expr) (*expr.Expr, error) {
					return expr.NewLiteral(bigint, types.IntValue(ctx.Now.Unix())), nil
				}),
				takes(timestamp).means(bigint, casting(bigint)), takes(text, text).means(bigint, unixTimestampOfText)}},
		&Scalar{Name: "unix_micros_to_utc_timestamp", Doc: "The UTC time some microseconds after 1970.",
			Examples: []Example{{"unix_micros_to_utc_timestamp(1500000)", "1970-01-01 00:00:01.500000000"}},
			Overloads: []Overload{takes(bigint).failing().gives(timestamp, func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
				return fitted(f, kernel.Multiply.Exact(f.Arena, args[0], kernel.Int(f.Arena, nanosPerMicro)))
			})}},
		&Scalar{Name: "utc_to_unix_micros", Doc: "The microseconds from 1970 to a UTC time, rounded.",
			Examples: []Example{{"utc_to_unix_micros('1970-01-01 00:00:01.5')", "1500000"}},
			Overloads: []Overload{takes(timestamp).gives(bigint, unary(func(a *vector.Arena, v *vector.Vector) *vector.Vector {
				return kernel.FloorDivide(a, kernel.Add.Exact(a, v, kernel.Int(a, nanosPerMicro/2)), nanosPerMicro)
			}))}},
	)
}
