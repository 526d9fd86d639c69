package orc

import (
	"math"
	"time"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/adapt"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

func (r *stripeReader) newLeaf(b *binding) (valueDecoder, error) {
	var stored valueDecoder
	switch n := b.node; n.kind {
	case kindBoolean:
		stored = booleanDecoder{&bitDecoder{bytes: newByteDecoder(r.stream(n, streamData))}}
	case kindByte:
		stored = integerDecoder[int8]{newByteDecoder(r.stream(n, streamData))}
	case kindShort, kindInt, kindLong, kindDate:
		stored = integerDecoder[int64]{r.integers(n, streamData, true)}
	case kindFloat:
		stored = floatDecoder{r.stream(n, streamData), 4}
	case kindDouble:
		stored = floatDecoder{r.stream(n, streamData), 8}
	case kindDecimal:
		stored = &decimalDecoder{binding: b, data: r.stream(n, streamData), scales: r.integers(n, streamSecondary, true),
			version2: r.encodings[n.column].count(encodingKind) >= encodingDirectV2}
	case kindTimestamp, kindInstant:
		timestamps, err := r.newTimestampDecoder(n)
		return converted{timestamps, b.converter}, err
	default:
		if encoding := r.encodings[n.column].count(encodingKind); encoding == encodingDictionary || encoding == encodingDictionaryV2 {
			return r.newDictionaryDecoder(b)
		}
		stored = stringDecoder{r.stream(n, streamData), r.integers(n, streamLengths, false)}
	}
	return converted{stored, b.converter}, nil
}

// converted turns the values of a decoder from the file's type into the table's.
type converted struct {
	valueDecoder
	converter *adapt.Converter
}

func (d converted) read(a *vector.Arena, n int, picks []int32) (*vector.Vector, error) {
	v, err := d.valueDecoder.read(a, n, picks)
	if err != nil {
		return nil, err
	}
	return d.converter.Apply(a, v)
}

type booleanDecoder struct{ *bitDecoder }

func (d booleanDecoder) read(a *vector.Arena, n int, picks []int32) (*vector.Vector, error) {
	values, err := d.bitDecoder.read(a, n)
	if err != nil {
		return nil, err
	}
	return vector.Of(a, columnar.Pick(a, values, picks)), nil
}

func (d booleanDecoder) skip(a *vector.Arena, n int) error {
	_, err := d.bitDecoder.read(a, n)
	return err
}

type integerDecoder[T int8 | int64] struct{ *runDecoder[T] }

func (d integerDecoder[T]) read(a *vector.Arena, n int, picks []int32) (*vector.Vector, error) {
	values := vector.Make[T](a, n)
	err := d.runDecoder.read(values)
	return vector.Of(a, columnar.Pick(a, values, picks)), err
}

func (d integerDecoder[T]) skip(_ *vector.Arena, n int) error { return d.runDecoder.skip(n) }

type floatDecoder struct {
	*stream
	width int
}

func (d floatDecoder) read(a *vector.Arena, n int, picks []int32) (*vector.Vector, error) {
	data := vector.Make[byte](a, n*d.width)
	err := d.pass(data, len(data))
	floats := memory.Cast[float64](data)
	if d.width == 4 {
		floats = vector.Make[float64](a, n)
		simd.Convert(floats, memory.Cast[float32](data))
	}
	return vector.Of(a, columnar.Pick(a, floats, picks)), err
}

func (d floatDecoder) skip(_ *vector.Arena, n int) error { return d.pass(nil, n*d.width) }

// A stringDecoder reads strings that lie end to end in one stream, with their lengths in another.
type stringDecoder struct {
	data    *stream
	lengths *runDecoder[int64]
}

func (d stringDecoder) read(a *vector.Arena, n int, picks []int32) (*vector.Vector, error) {
	lengths, total, err := readLengths(a, d.lengths, n)
	if err != nil {
		return nil, err
	}
	data, err := columnar.Allocate[byte](a, total)
	if err == nil {
		err = d.data.pass(data, total)
	}
	if err != nil {
		return nil, err
	}
	strs := vector.Make[vector.Str](a, n)
	vector.ViewAdjacent(strs, data, lengths) // data has just their total length
	return vector.Of(a, columnar.Pick(a, strs, picks)), nil
}

func (d stringDecoder) skip(a *vector.Arena, n int) error {
	_, total, err := readLengths(a, d.lengths, n)
	if err != nil {
		return err
	}
	return d.data.pass(nil, total)
}

func (d stringDecoder) seek(p *positions) error {
	if err := d.data.seek(p); err != nil {
		return err
	}
	return d.lengths.seek(p)
}

// A dictionaryDecoder keeps strings encoded.
type dictionaryDecoder struct {
	valueDecoder // of the codes
	dictionary   *vector.Dictionary
}

func (r *stripeReader) newDictionaryDecoder(b *binding) (valueDecoder, error) {
	n := b.node
	size := r.encodings[n.column].count(encodingDictionarySize)
	const bytesPerEntry = 24
	if err := r.Mem.Check(size * bytesPerEntry); err != nil {
		return nil, err
	}
	entries := stringDecoder{r.stream(n, streamDictionary), r.integers(n, streamLengths, false)}
	defer entries.data.close()
	defer entries.lengths.in.close()
	values, err := converted{entries, b.converter}.read(r.dictionaries, int(size), nil)
	if err != nil {
		return nil, err
	}
	if size <= math.MaxInt8+1 && r.encodings[n.column].count(encodingKind) == encodingDictionaryV2 {
		return dictionaryDecoder{integerDecoder[int8]{newCodeDecoder(r.stream(n, streamData))}, vector.NewDictionary(values)}, nil
	}
	return dictionaryDecoder{integerDecoder[int64]{r.integers(n, streamData, false)}, vector.NewDictionary(values)}, nil
}

func (d dictionaryDecoder) read(a *vector.Arena, n int, picks []int32) (*vector.Vector, error) {
	codes, err := d.valueDecoder.read(a, n, picks)
	if err != nil {
		return nil, err
	}
	if codes = vector.Narrow(a, codes); codes.Min < 0 || codes.Max >= int64(d.dictionary.Values.Len) {
		return nil, errs.Data("the file is damaged: it refers to entry %d of a dictionary of %d", codes.Max, d.dictionary.Values.Len)
	}
	return vector.NewDict(a, codes, d.dictionary), nil
}

// A timestampDecoder reads seconds since the start of 2015 in the writer's time zone, and
// nanoseconds. It returns the writer's local times, or for a column of instants, UTC.
type timestampDecoder struct {
	seconds, nanos *runDecoder[int64]
	epoch          int64
	toLocal        *adapt.Converter
}

func (r *stripeReader) newTimestampDecoder(n *node) (_ *timestampDecoder, err error) {
	zone := time.UTC
	if n.kind == kindTimestamp && r.timezone != "" {
		if zone, err = adapt.JavaZone(r.timezone); err != nil {
			return nil, errs.Data("the writer's time zone: %w", err)
		}
	}
	d := &timestampDecoder{seconds: r.integers(n, streamData, true), nanos: r.integers(n, streamSecondary, false),
		epoch: time.Date(2015, time.January, 1, 0, 0, 0, 0, zone).Unix(), toLocal: adapt.NewConverter(new(options.Options))}
	if r.file.oldCalendar {
		d.toLocal.RebaseInstants(zone)
	}
	d.toLocal.InZone(zone)
	return d, nil
}

// nanoScales restores the trailing zeros that the low three bits of stored nanoseconds count.
var nanoScales = [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

func (d *timestampDecoder) read(a *vector.Arena, n int, picks []int32) (*vector.Vector, error) {
	seconds, nanos := vector.Make[int64](a, n), vector.Make[int64](a, n)
	if err := d.seconds.read(seconds); err != nil {
		return nil, err
	}
	if err := d.nanos.read(nanos); err != nil {
		return nil, err
	}
	seconds, nanos = columnar.Pick(a, seconds, picks), columnar.Pick(a, nanos, picks)
	for i, stored := range nanos {
		seconds[i], nanos[i] = seconds[i]+d.epoch, stored>>3*nanoScales[stored&7]
		// Writers work the seconds out from milliseconds, rounding toward zero.
		if seconds[i] < 0 && nanos[i] >= 1e6 {
			seconds[i]--
		}
	}
	return d.toLocal.Apply(a, adapt.Timestamps(a, seconds, types.NanosPerSecond, nanos))
}

func (d *timestampDecoder) skip(_ *vector.Arena, n int) error {
	if err := d.seconds.skip(n); err != nil {
		return err
	}
	return d.nanos.skip(n)
}

func (d *timestampDecoder) seek(p *positions) error {
	if err := d.seconds.seek(p); err != nil {
		return err
	}
	return d.nanos.seek(p)
}
