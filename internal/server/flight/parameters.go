package flight

import (
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/sql/bind"
	"github.com/oribi-sql/oribi/internal/types"
)

// DoPut bounds what the parameters of one call may unpack to: a small compressed batch can claim any size.
func (t transport) DoPut(stream flight.FlightService_DoPutServer) error {
	return flightsql.NewFlightServerWithAllocator(t.service, &budget{Allocator: memory.DefaultAllocator, left: 2 * maxMessageBytes}).DoPut(stream)
}

// A budget is an allocator that gives no more than so many bytes in all. Arrow's readers turn its panic into an error.
type budget struct {
	memory.Allocator
	left int
}

var errTooManyParameters = errs.Resources("one call may carry %d parameters, of %d MB in all", maxParameters, maxMessageBytes>>20)

func (b *budget) spend(size int) int {
	if b.left -= size; size < 0 || b.left < 0 {
		errs.Abort(errTooManyParameters)
	}
	return size
}

func (b *budget) Allocate(size int) []byte { return b.Allocator.Allocate(b.spend(size)) }

func (b *budget) Reallocate(size int, old []byte) []byte {
	return b.Allocator.Reallocate(b.spend(size), old)
}

// maxParameters bounds the values of one call, since each becomes text that is parsed.
const maxParameters = 1_000_000

func readParameters(reader flight.MessageReader) (rows [][]bind.Literal, err error) {
	values, bytes := 0, 0
	for reader.Next() {
		record := reader.RecordBatch()
		for row := 0; row < int(record.NumRows()) && record.NumCols() > 0; row++ {
			literals := make([]bind.Literal, record.NumCols())
			for i, column := range record.Columns() {
				if literals[i], err = literalOf(column, row); err != nil {
					return nil, fmt.Errorf("parameter %d: %w", i+1, err)
				}
				if values, bytes = values+1, bytes+len(literals[i]); values > maxParameters || bytes > maxMessageBytes {
					return nil, errTooManyParameters
				}
			}
			rows = append(rows, literals)
		}
	}
	return rows, reader.Err()
}

func literalOf(column arrow.Array, row int) (bind.Literal, error) {
	if column.IsNull(row) || column.DataType().ID() == arrow.NULL {
		return bind.Null, nil
	}
	if arrow.IsInteger(column.DataType().ID()) {
		return bind.Integer(column.ValueStr(row)), nil
	}
	switch c := column.(type) {
	case *array.Boolean:
		return bind.Of(c.Value(row))
	case *array.Float32:
		return bind.Cast(fmt.Sprint(c.Value(row)), types.Float), nil
	case *array.Float64:
		return bind.Of(c.Value(row))
	case *array.Decimal128:
		if t := c.DataType().(*arrow.Decimal128Type); t.Scale >= 0 && t.Scale <= t.Precision && t.Precision <= types.MaxPrecision {
			value := int128.Int{Lo: c.Value(row).LowBits(), Hi: c.Value(row).HighBits()}
			return bind.Cast(string(types.AppendDecimal(nil, value, int(t.Scale))), types.Decimal(int(t.Precision), int(t.Scale))), nil
		}
	case array.StringLike:
		return bind.Of(c.Value(row))
	case interface{ Value(int) []byte }:
		return bind.Of(append([]byte{}, c.Value(row)...))
	case *array.Date32, *array.Date64:
		return bind.Cast(c.ValueStr(row), types.Date), nil
	case *array.Timestamp:
		return bind.Of(c.Value(row).ToTime(c.DataType().(*arrow.TimestampType).Unit))
	case *array.Time64:
		// Arrow's database/sql driver sends a time.Time in this type. A true time of day is left out.
		if since := time.Duration(c.Value(row)); c.DataType().(*arrow.Time64Type).Unit == arrow.Nanosecond && (since < 0 || since >= 24*time.Hour) {
			return bind.Of(time.Unix(0, int64(since)))
		}
	case *array.Dictionary:
		return literalOf(c.Dictionary(), c.GetValueIndex(row))
	case *array.DenseUnion:
		return literalOf(c.Field(c.ChildID(row)), int(c.ValueOffset(row)))
	}
	return "", errs.Query("Arrow's type %s cannot be a parameter; send a string and CAST it", column.DataType())
}
