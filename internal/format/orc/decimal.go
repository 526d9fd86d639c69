package orc

import (
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// maxVarintBytes holds 128 bits.
const maxVarintBytes = 19

var errDecimalTooLong = errs.Data("a DECIMAL has more than %d digits", types.MaxPrecision)

// A decimalDecoder reads unscaled values as zigzag varints of any length, and a scale for each.
type decimalDecoder struct {
	*binding
	data        *stream
	scales      *runDecoder[int64]
	version2    bool
	widened     int // the first of varintReaders to try
	usualScales int // how many have been passed ahead of their values, all of them the column's own
}

// passUsualScales reports whether the next n scales are the column's own, and if so consumes them.
// Most writers store nothing but full runs of that scale, which need no decoding.
func (d *decimalDecoder) passUsualScales(n int) bool {
	fullRun := [4]byte{delta<<6 | 1, 0xff, 2 * d.stored.Scale, 0}
	for ; len(d.scales.unread) > 0 && d.scales.unread[0] == int64(d.stored.Scale); d.usualScales++ {
		d.scales.unread = d.scales.unread[1:]
	}
	for in := d.scales.in; d.version2 && d.usualScales < n && len(d.scales.unread) == 0; d.usualScales += maxRun {
		if len(in.unread) < len(fullRun) || [4]byte(in.unread) != fullRun {
			break
		}
		in.unread = in.unread[len(fullRun):]
	}
	if d.usualScales < n {
		return false
	}
	d.usualScales -= n
	return true
}

func (d *decimalDecoder) read(a *vector.Arena, n int, picks []int32) (*vector.Vector, error) {
	v, err := d.readUnscaled(a, n)
	if err != nil {
		return nil, err
	}
	if picks != nil {
		v = vector.Gather(a, v, picks)
	}
	if d.passUsualScales(n) {
		return v, nil
	}
	scales := vector.Make[int64](a, n)
	simd.Fill(scales[:d.usualScales], int64(d.stored.Scale))
	if err := d.scales.read(scales[d.usualScales:]); err != nil {
		return nil, err
	}
	d.usualScales, scales = 0, columnar.Pick(a, scales, picks)
	if least, most := simd.MinMax(scales); least == most && least == int64(d.stored.Scale) {
		return v, nil
	}
	return d.rescale(a, v, scales)
}

// rescale brings values to the column's scale. Java's writer drops trailing zeros.
func (d *decimalDecoder) rescale(a *vector.Arena, v *vector.Vector, scales []int64) (*vector.Vector, error) {
	values := vector.Copy(a, vector.Int128s(a, v))
	for i, value := range values {
		missing := int64(d.stored.Scale) - scales[i]
		if missing == 0 || value.IsZero() {
			continue
		}
		if missing > types.MaxPrecision || missing < -types.MaxPrecision {
			return nil, errs.Data("the file is damaged: a DECIMAL has scale %d", scales[i])
		}
		var fits bool
		if missing > 0 {
			values[i], fits = value.MulChecked(int128.Pow10(int(missing)))
		} else {
			_, lost := value.QuoRem(int128.Pow10(int(-missing)))
			values[i], fits = value.QuoRound(int128.Pow10(int(-missing))), lost.IsZero() || !d.strict
		}
		if !fits {
			return nil, errs.Data("%se%d does not fit %s; change the column's type", value, -scales[i], d.sqlType)
		}
	}
	return vector.Of(a, values), nil
}

// readUnscaled decodes into the narrowest integers that have held the column's values so far.
func (d *decimalDecoder) readUnscaled(a *vector.Arena, n int) (head *vector.Vector, err error) {
	for i := d.widened; i < len(varintReaders); i++ {
		d.widened = i
		if head, err = varintReaders[i](a, d.data, head, n); err != nil || head.Len == n {
			return head, err
		}
	}
	wide := vector.Make[int128.Int](a, n)
	vector.CopySlots(vector.Of(a, wide), 0, head)
	for i := head.Len; i < n; i++ {
		data, err := d.data.peek(maxVarintBytes)
		if err != nil {
			return nil, err
		}
		value, used, err := decodeLongVarint(data)
		if err != nil {
			return nil, err
		}
		wide[i], d.data.unread = value, data[used:]
	}
	return vector.Of(a, wide), nil
}

var varintReaders = [...]func(*vector.Arena, *stream, *vector.Vector, int) (*vector.Vector, error){readVarints[int16], readVarints[int32], readVarints[int64]}

// readVarints extends head, which may be nil, to n values or up to one that is too long for T.
func readVarints[T int16 | int32 | int64](a *vector.Arena, in *stream, head *vector.Vector, n int) (*vector.Vector, error) {
	values, done := vector.Make[T](a, n), 0
	if head != nil {
		vector.CopySlots(vector.Of(a, values), 0, head)
		done = head.Len
	}
	for done < n {
		data, err := in.peek(maxVarintBytes)
		if err != nil {
			return nil, err
		}
		count, used := simd.Varints(values[done:], data)
		if count == 0 {
			break
		}
		in.unread, done = data[used:], done+count
	}
	return vector.Of(a, values[:done]), nil
}

func decodeLongVarint(data []byte) (value int128.Int, used int, err error) {
	var lo, hi uint64
	for i, b := range data {
		if i == maxVarintBytes-1 && b > 3 {
			return value, 0, errDecimalTooLong
		}
		digit, shift := uint64(b&0x7f), uint(7*i)
		lo, hi = lo|digit<<shift, hi|digit>>(64-shift)|digit<<(shift-64)
		if b < 0x80 {
			sign := -(lo & 1)
			return int128.Int{Lo: (lo>>1 | hi<<63) ^ sign, Hi: int64(hi>>1 ^ sign)}, i + 1, nil
		}
	}
	return value, 0, errStreamShort
}

func (d *decimalDecoder) skip(a *vector.Arena, n int) error {
	if _, err := d.readUnscaled(a, n); err != nil {
		return err
	}
	if d.passUsualScales(n) {
		return nil
	}
	n, d.usualScales = n-d.usualScales, 0
	return d.scales.skip(n)
}

func (d *decimalDecoder) seek(p *positions) error {
	if err := d.data.seek(p); err != nil {
		return err
	}
	d.usualScales = 0
	return d.scales.seek(p)
}
