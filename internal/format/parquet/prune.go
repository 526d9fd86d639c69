package parquet

import (
	"encoding/binary"
	"strings"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// statsMemory is for the moment that it takes to convert two bounds.
var statsMemory = memory.NewTracker("Parquet statistics", 0)

func (s *split) chunkStats(bound columnar.Bound[binding]) scan.Stats {
	column := bound.Binding
	switch {
	case bound.Err != nil:
		return scan.Stats{}
	case column.node == nil:
		return scan.Stats{AllNulls: true}
	case column.sqlType.IsNested():
		return scan.Stats{NoNulls: column.node.definition == 0}
	}
	written := &s.group.Columns[column.node.column].Meta.Statistics
	nulls, counted := written.Nulls.Get()
	stats := scan.Stats{
		NoNulls:    column.node.definition == 0 || counted && nulls == 0,
		AllNulls:   column.node.definition > 0 && counted && nulls == s.group.Rows,
		MayHaveNaN: column.sqlType.IsFloating() && (!written.NaNs.Valid || written.NaNs.V != 0),
		Distinct:   max(written.Distinct, 0),
	}
	lo, hi := written.Min, written.Max
	if lo == nil || hi == nil || !s.file.ordersValuesOf(column) {
		// The old fields compare bytes and numbers alike as signed, which is right only for the latter.
		if lo, hi = written.SignedMin, written.SignedMax; !column.isSignedNumber() {
			lo, hi = nil, nil
		}
	}
	a := vector.NewArena(statsMemory)
	defer a.Close()
	return column.converter.Stats(a, column.sqlType, stats, column.decodeBounds(a, lo, hi))
}

func (b *binding) isSignedNumber() bool {
	return b.node.element.Type.V < spec.ByteArray && !b.annotation.unsigned && !b.annotation.unordered
}

// ordersValuesOf reports whether the file's bounds for a leaf follow the order of its type.
func (f *file) ordersValuesOf(b *binding) bool {
	if b.isSignedNumber() {
		return true
	}
	// Early versions of parquet-cpp compared the bytes of decimals wrongly.
	if b.annotation.sqlType.ID == types.DecimalID && strings.HasPrefix(f.meta.CreatedBy, "parquet-cpp version") {
		return false
	}
	orders := f.meta.ColumnOrders
	return !b.annotation.unordered && b.node.column < len(orders) && (orders[b.node.column].TypeDefined.Valid || orders[b.node.column].IEEE754.Valid)
}

// decodeBounds returns two stored values, or nil if either is missing or malformed.
func (b *binding) decodeBounds(a *vector.Arena, lo, hi []byte) *vector.Vector {
	const maxBoundBytes = 4 << 10
	if lo == nil || hi == nil || len(lo)+len(hi) > maxBoundBytes {
		return nil
	}
	var bounds *vector.Vector
	var err error
	switch physical, width := b.node.element.Type.V, b.plainWidth(); {
	case physical == spec.Boolean && len(lo) == 1 && len(hi) == 1:
		bounds = vector.Of(a, vector.Copy(a, []bool{lo[0]&1 != 0, hi[0]&1 != 0}))
	case physical == spec.ByteArray:
		bounds, err = b.fromStrings(a, vector.Copy(a, []vector.Str{a.Str(lo), a.Str(hi)}))
	case len(lo) == width && len(hi) == width && width > 0:
		bounds, err = b.fromPlain(a, append(append(a.Bytes(2 * width)[:0], lo...), hi...))
	}
	if err != nil {
		return nil
	}
	return bounds
}

// prune drops the rows that a column's page index or Bloom filter shows to break a constraint.
func (r *reader) prune(b *binding, constraint *scan.Constraint) error {
	if b.node == nil || b.sqlType.IsNested() || len(r.unread) == 0 {
		return nil
	}
	chunk := &r.split.group.Columns[b.node.column]
	if chunk.Encryption.Valid {
		return nil
	}
	if chunk.ColumnIndexLength > 0 && chunk.OffsetIndexLength > 0 && r.file.ordersValuesOf(b) {
		if err := r.pruneByIndex(b, chunk, constraint); err != nil {
			return err
		}
	}
	if chunk.Meta.BloomOffset > 0 && len(r.unread) > 0 {
		return r.pruneByBloom(b, &chunk.Meta, constraint)
	}
	return nil
}

func readIndex[T any](s *source, offset int64, length int32) (*T, error) {
	data, err := s.ReadMetadata(offset, int64(length))
	if err != nil {
		return nil, err
	}
	index := new(T)
	if _, err := decodeThrift(&s.thrift, data, index); err != nil {
		return nil, errs.Data("the page index is damaged: %w", err)
	}
	return index, nil
}

// pageLocations returns the data pages of a chunk that has an offset index.
func (s *source) pageLocations(chunk *columnChunk, rows int64) ([]spec.PageLocation, error) {
	index, err := readIndex[spec.OffsetIndex](s, chunk.OffsetIndexOffset, chunk.OffsetIndexLength)
	if err != nil {
		return nil, err
	}
	locations := index.PageLocations
	valid := len(locations) > 0 && locations[0].FirstRowIndex == 0 && locations[len(locations)-1].FirstRowIndex <= rows
	for i := 1; i < len(locations); i++ {
		valid = valid && locations[i].FirstRowIndex >= locations[i-1].FirstRowIndex && locations[i].Offset > locations[i-1].Offset
	}
	if !valid {
		return nil, errs.Data("the page index is damaged: its pages are out of order")
	}
	return locations, nil
}

func (r *reader) pruneByIndex(b *binding, chunk *columnChunk, constraint *scan.Constraint) error {
	index, err := readIndex[spec.ColumnIndex](&r.source, chunk.ColumnIndexOffset, chunk.ColumnIndexLength)
	if err != nil {
		return err
	}
	locations, err := r.pageLocations(chunk, r.split.group.Rows)
	if err != nil {
		return err
	}
	if n := len(locations); len(index.NullPages) != n || len(index.MinValues) != n || len(index.MaxValues) != n {
		return errs.Data("the page index is damaged: its two parts disagree on the number of pages")
	}
	a := vector.NewArena(r.Mem)
	defer a.Close()
	var kept columnar.Ranges
	for page, location := range locations {
		end := r.split.group.Rows
		if page+1 < len(locations) {
			end = locations[page+1].FirstRowIndex
		}
		// Some writers mark a page without statistics as all NULL, so the count has to agree.
		counted := page < len(index.NullCounts)
		stats := scan.Stats{
			MayHaveNaN: b.sqlType.IsFloating(),
			NoNulls:    counted && index.NullCounts[page] == 0,
			AllNulls:   counted && index.NullPages[page] && index.NullCounts[page] == end-location.FirstRowIndex,
		}
		var bounds *vector.Vector
		if a.Reset(); !index.NullPages[page] {
			bounds = b.decodeBounds(a, index.MinValues[page], index.MaxValues[page])
		}
		if constraint.Excludes(b.converter.Stats(a, b.sqlType, stats, bounds)) {
			r.Counters.PagesSkipped.Add(1)
		} else {
			kept.Add(location.FirstRowIndex, end)
		}
	}
	r.unread = r.unread.Intersect(kept)
	return nil
}

// plainForm returns the bytes that a Bloom filter has hashed for a value of the table, if the
// column is read without any change to its values.
func (b *binding) plainForm(value types.Value) ([]byte, bool) {
	stored, physical := b.annotation.sqlType, b.node.element.Type.V
	sameNumbers := stored.IsInteger() && b.sqlType.IsInteger() && stored.ID <= b.sqlType.ID ||
		stored.ID == types.DecimalID && b.sqlType.ID == types.DecimalID && stored.Scale == b.sqlType.Scale
	switch {
	case physical == spec.ByteArray && stored.StoredAsBytes() && (b.sqlType.ID == types.StringID || b.sqlType.ID == types.BinaryID):
		return []byte(value.Str), true
	case physical == spec.Int32 && sameNumbers:
		return binary.LittleEndian.AppendUint32(nil, uint32(value.Int.Lo)), true
	case physical == spec.Int64 && sameNumbers:
		return binary.LittleEndian.AppendUint64(nil, value.Int.Lo), true
	}
	return nil, false
}

func (r *reader) pruneByBloom(b *binding, meta *chunkMetadata, constraint *scan.Constraint) error {
	values := columnar.BloomProbes(constraint)
	if len(values) == 0 {
		return nil
	}
	if _, ok := b.plainForm(values[0]); !ok {
		return nil
	}
	const maxHeaderBytes = 64
	data, err := r.ReadMetadata(meta.BloomOffset, min(maxHeaderBytes, r.file.info.Size-meta.BloomOffset))
	if err != nil {
		return err
	}
	var header spec.BloomFilterHeader
	headerBytes, err := decodeThrift(&r.thrift, data, &header)
	_, uncompressed := header.Compression.Value.(*spec.BloomFilterUncompressed)
	if err != nil || !uncompressed || header.Algorithm.Value == nil || header.Hash.Value == nil || header.NumBytes < bloomBlockBytes {
		return nil // a filter of an unknown kind rules nothing out
	}
	for _, value := range values {
		plain, _ := b.plainForm(value)
		hash := bloomHash(plain)
		block, err := r.ReadMetadata(meta.BloomOffset+int64(headerBytes+bloomBlockOffset(hash, int(header.NumBytes))), bloomBlockBytes)
		if err != nil || bloomBlockHas(block, hash) {
			return err
		}
	}
	r.unread = nil
	return nil
}
