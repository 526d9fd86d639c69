package function

import (
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/vector"
)

// ZOrder returns the place on a Z-order curve of a point whose coordinates are DOUBLEs from 0 to 1.
func ZOrder(ctx *Context, coordinates []*expr.Expr) (*expr.Expr, error) {
	return Call(ctx, "$zorder", coordinates...)
}

func init() {
	register("", &Scalar{Name: "$zorder", Overloads: []Overload{takes(double).many().gives(bigint, interleave)}})
}

// interleave takes the highest bit of each coordinate, then the next, until it has 63.
func interleave(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	const placeBits, coordinateBits = 63, 32
	places := vector.Zeroed[int64](f.Arena, f.Len)
	for i, arg := range args {
		coordinates := vector.Values[float64](arg)
		for row := range places {
			bits := uint32(coordinates[min(row, arg.Len-1)] * (1<<coordinateBits - 1))
			for at := placeBits - 1 - i; at >= 0; at -= len(args) {
				places[row] |= int64(bits>>(coordinateBits-1)) << at
				bits <<= 1
			}
		}
	}
	return vector.Narrow(f.Arena, vector.Of(f.Arena, places))
}
