package orc

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/oribi-sql/oribi/internal/errs"
)

// A message is an encoded Protocol Buffers message of orc_proto.proto. Fields are found by walking
// it, which suits metadata of which a query looks at little: nothing is decoded until it is needed.
type message []byte

// A field is one occurrence of a field: a number, or bytes.
type field struct {
	number  uint64
	bytes   message
	isBytes bool
}

var errMetadata = errs.Data("the ORC metadata is damaged")

// each calls visit for every field, until it meets damage.
func (m message) each(visit func(id protowire.Number, f field)) error {
	for len(m) > 0 {
		id, kind, size := protowire.ConsumeTag(m)
		if size < 0 {
			return errMetadata
		}
		var f field
		switch m = m[size:]; kind {
		case protowire.VarintType:
			f.number, size = protowire.ConsumeVarint(m)
		case protowire.Fixed64Type:
			f.number, size = protowire.ConsumeFixed64(m)
		case protowire.Fixed32Type:
			_, size = protowire.ConsumeFixed32(m)
		case protowire.BytesType:
			f.bytes, size = protowire.ConsumeBytes(m)
			f.isBytes = true
		default:
			size = -1
		}
		if size < 0 {
			return errMetadata
		}
		m = m[size:]
		visit(id, f)
	}
	return nil
}

func (m message) check() error { return m.each(func(protowire.Number, field) {}) }

// get returns a singular field. A damaged message has none.
func (m message) get(wanted protowire.Number) (found field, ok bool) {
	err := m.each(func(id protowire.Number, f field) {
		if id == wanted {
			found, ok = f, true
		}
	})
	if err != nil {
		return field{}, false
	}
	return found, ok
}

// count returns a field that is a size, an offset or an enumeration: 0 if it is absent, and capped
// so that sums of a few cannot overflow.
func (m message) count(id protowire.Number) int64 {
	f, _ := m.get(id)
	return int64(min(f.number, math.MaxInt64>>8))
}

func (m message) part(id protowire.Number) message {
	f, _ := m.get(id)
	return f.bytes
}

// parts returns a repeated field of messages or strings.
func (m message) parts(wanted protowire.Number) (found []message, err error) {
	err = m.each(func(id protowire.Number, f field) {
		if id == wanted {
			found = append(found, f.bytes)
		}
	})
	return found, err
}

// numbers returns a repeated field of integers, packed or not.
func (m message) numbers(wanted protowire.Number) (found []uint64, err error) {
	damaged := false
	err = m.each(func(id protowire.Number, f field) {
		if id == wanted && !f.isBytes {
			found = append(found, f.number)
		}
		for packed := f.bytes; id == wanted && len(packed) > 0 && !damaged; {
			value, size := protowire.ConsumeVarint(packed)
			found, packed, damaged = append(found, value), packed[max(size, 0):], size < 0
		}
	})
	if damaged {
		return nil, errMetadata
	}
	return found, err
}

// Field numbers, by message.
const (
	postscriptFooterLength   = 1
	postscriptCompression    = 2
	postscriptBlockSize      = 3
	postscriptMetadataLength = 5
	postscriptWriterVersion  = 6
	postscriptMagic          = 8000

	footerStripes    = 3
	footerTypes      = 4
	footerStatistics = 7
	footerStride     = 8
	footerWriter     = 9
	footerEncryption = 10
	footerCalendar   = 11
	footerRelease    = 12

	stripeOffset       = 1
	stripeIndexLength  = 2
	stripeDataLength   = 3
	stripeFooterLength = 4
	stripeRows         = 5

	typeKind       = 1
	typeSubtypes   = 2
	typeFieldNames = 3
	typeMaxLength  = 4
	typePrecision  = 5
	typeScale      = 6
	typeAttributes = 7

	stripeFooterStreams   = 1
	stripeFooterEncodings = 2
	stripeFooterTimezone  = 3

	streamKind   = 1
	streamColumn = 2
	streamLength = 3

	encodingKind           = 1
	encodingDictionarySize = 2

	// Metadata, StripeStatistics, RowIndex and BloomFilterIndex are each one repeated field.
	listEntries = 1

	entryPositions  = 1
	entryStatistics = 2

	attributeKey   = 1
	attributeValue = 2
)
