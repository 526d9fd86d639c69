package function

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"time"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

func sessionText(name, doc string, value func(ctx *Context) string, aliases ...string) *Scalar {
	return known(name, doc, text, func(ctx *Context) types.Value { return types.Value{Str: value(ctx)} }, Example{name + "() IS NULL", "false"}, aliases...)
}

func sleep(f *kernel.Frame) bool {
	const glance = 10 * time.Millisecond // between looks at whether the statement is still wanted
	for end := time.Now().Add(time.Duration(f.Int(0)) * time.Millisecond); time.Now().Before(end); {
		f.Arena.Signal().Check()
		time.Sleep(min(time.Until(end), glance))
	}
	return true
}

// randomUUIDs gives version 4 of RFC 9562. Go's generator is ChaCha8, seeded by the operating system.
func randomUUIDs(f *kernel.Frame, _ []*vector.Vector) *vector.Vector {
	const size = 36
	out, all, order := vector.Make[vector.Str](f.Arena, f.Len), f.Arena.Bytes(size*f.Len), binary.BigEndian
	for i := range out {
		id := (*[size]byte)(all[i*size:])
		high, low := rand.Uint64()&^0xf000|0x4000, rand.Uint64()>>2|1<<63
		// Groups have 8, 4, 4, 4 and 12 digits. Those of 4 are written in pairs, and then moved apart.
		second, third := hexDigits(uint32(high), 'a'), hexDigits(uint32(low>>32), 'a')
		order.PutUint64(id[0:], hexDigits(uint32(high>>32), 'a'))
		order.PutUint64(id[9:], second)
		order.PutUint32(id[14:], uint32(second))
		order.PutUint64(id[19:], third)
		order.PutUint32(id[24:], uint32(third))
		order.PutUint64(id[28:], hexDigits(uint32(low), 'a'))
		id[8], id[13], id[18], id[23] = '-', '-', '-', '-'
		out[i] = vector.View(id[:])
	}
	return vector.Of(f.Arena, out)
}

func typeOf(_ *Context, args []*expr.Expr) (*expr.Expr, error) {
	if args[0].Type.ID == types.NullID {
		return textLiteral(boolean.String()), nil // the type of a column of bare NULLs
	}
	return textLiteral(args[0].Type.String()), nil
}

func init() {
	register("Miscellaneous",
		sessionText("current_database", "The database that USE chose.", func(ctx *Context) string { return ctx.Database }, "current_catalog"),
		sessionText("user", "The user of the session.", func(ctx *Context) string { return ctx.User }, "current_user", "session_user", "effective_user", "logged_in_user"),
		sessionText("current_session", "The identifier of the session.", func(ctx *Context) string { return ctx.Session }, "current_sid"),
		sessionText("coordinator", "The host that took the statement.", func(ctx *Context) string { return ctx.Coordinator }),
		sessionText("version", "The version of the engine.", func(ctx *Context) string { return ctx.Version }),
		known("pid", "The process that took the statement.", integer, func(*Context) types.Value { return types.IntValue(int64(os.Getpid())) }, Example{"pid() > 0", "true"}),
		&Scalar{Name: "typeof", Doc: "The name of the argument's type.", Examples: []Example{{"typeof(1.5 * 2)", "DECIMAL(6,1)"}},
			Overloads: []Overload{takes(anything).means(text, typeOf)}},
		&Scalar{Name: "uuid", Doc: "A new random UUID for each row.", Examples: []Example{{"length(uuid())", "36"}},
			Overloads: []Overload{takes().volatile().gives(text, randomUUIDs)}},
		&Scalar{Name: "sleep", Doc: "Waits some milliseconds for each row, and gives TRUE.", Examples: []Example{{"sleep(1)", "true"}},
			Overloads: []Overload{takes(integer).volatile().gives(boolean, kernel.Bools(sleep))}},
	)
}
