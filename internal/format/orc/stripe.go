package orc

import (
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/vector"
)

type streamID struct{ column, kind int64 }

type section struct{ offset, length int64 }

// A stripeReader is what the columns of one reader share.
type stripeReader struct {
	columnar.Source
	file   *file
	stripe *stripe
	rows   int64 // of the stripe's, those that may be read

	// From the stripe's footer, which is read when first needed.
	sections  map[streamID]section
	encodings []message
	timezone  string

	indexes      map[streamID][]message
	streams      []*stream
	dictionaries *vector.Arena
}

func (r *stripeReader) close() {
	for _, s := range r.streams {
		s.close()
	}
	if r.streams = nil; r.dictionaries != nil {
		r.dictionaries.Close()
	}
	r.Close()
}

func (r *stripeReader) readMessage(s section) (message, error) {
	stored, err := r.ReadMetadata(s.offset, s.length)
	if err != nil {
		return nil, err
	}
	return r.file.compression.expand(stored)
}

func (r *stripeReader) readFooter() error {
	if r.sections != nil {
		return nil
	}
	end := r.stripe.offset + r.stripe.indexLength + r.stripe.dataLength
	footer, err := r.readMessage(section{end, r.stripe.footerLength})
	if err != nil {
		return err
	}
	streams, err := footer.parts(stripeFooterStreams)
	if err != nil {
		return err
	}
	sections, offset := make(map[streamID]section, len(streams)), r.stripe.offset
	for _, m := range streams {
		length := m.count(streamLength)
		if m.check() != nil || length > end-offset {
			return errs.Data("the stripe's footer is damaged: a stream lies outside the stripe")
		}
		sections[streamID{m.count(streamColumn), m.count(streamKind)}] = section{offset, length}
		offset += length
	}
	r.sections, r.timezone = sections, string(footer.part(stripeFooterTimezone))
	r.indexes, r.dictionaries = map[streamID][]message{}, vector.NewArena(r.Mem)
	r.encodings, err = footer.parts(stripeFooterEncodings)
	return err
}

// index returns a column's entry for each row group, from its row index or its Bloom filters, or nil if it has none.
func (r *stripeReader) index(column int, kind int64) ([]message, error) {
	if err := r.readFooter(); err != nil {
		return nil, err
	}
	id := streamID{int64(column), kind}
	entries, known := r.indexes[id]
	if s := r.sections[id]; !known && s.length > 0 {
		index, err := r.readMessage(s)
		if err != nil {
			return nil, err
		}
		if entries, err = index.parts(listEntries); err != nil {
			return nil, err
		}
		if int64(len(entries)) <= (r.stripe.rows-1)/r.file.stride {
			entries = nil
		}
		r.indexes[id] = entries
	}
	return entries, nil
}

// stream returns a stream of a column. One that the stripe lacks is empty.
func (r *stripeReader) stream(n *node, kind int64) *stream {
	found := r.sections[streamID{int64(n.column), kind}]
	s := &stream{compression: r.file.compression, mem: r.Mem, window: r.Window(found.offset + found.length), start: found.offset, next: found.offset}
	if r.rows < r.stripe.rows && kind != streamDictionary {
		s.window.Expect(int64(float64(found.length) * float64(r.rows) / float64(r.stripe.rows)))
	}
	r.streams = append(r.streams, s)
	return s
}
