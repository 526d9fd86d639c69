package orc

import (
	"slices"
	"sync"

	"github.com/oribi-sql/oribi/internal/codec"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/memory"
)

// The kinds of stream.
const (
	streamPresent    = 0
	streamData       = 1
	streamLengths    = 2
	streamDictionary = 3
	streamSecondary  = 5
	streamRowIndex   = 6
	streamBloom      = 8 // not the older kind, whose hashes of text depend on the writer's locale
)

const (
	// chunkHeaderBytes hold a chunk's length times two, plus one if it is stored uncompressed.
	chunkHeaderBytes = 3
	// maxPeek is more than the longest run of any encoding, and than what unpacking reads beyond.
	maxPeek = 8 << 10
)

var errStreamShort = errs.Data("the file is damaged: a stream ends before its values do")

type compression struct {
	kind       codec.Kind
	blockBytes int
}

func (c compression) parseHeader(header []byte) (kind codec.Kind, length int) {
	length = int(header[0])>>1 | int(header[1])<<7 | int(header[2])<<15
	if header[0]&1 != 0 {
		return codec.None, length
	}
	return c.kind, length
}

var metadataBlocks = sync.Pool{New: func() any { return new([]byte) }}

// expand decompresses a piece of metadata.
func (c compression) expand(stored []byte) (message, error) {
	if c.kind == codec.None {
		return stored, nil
	}
	var plain []byte
	block := metadataBlocks.Get().(*[]byte)
	defer metadataBlocks.Put(block)
	*block = slices.Grow((*block)[:0], c.blockBytes)[:c.blockBytes]
	for len(stored) > 0 {
		if len(stored) < chunkHeaderBytes || len(plain) > columnar.MaxMetadataBytes {
			return nil, errMetadata
		}
		kind, length := c.parseHeader(stored)
		if stored = stored[chunkHeaderBytes:]; length > len(stored) {
			return nil, errMetadata
		}
		n, err := codec.Decompress(kind, *block, stored[:length])
		if err != nil {
			return nil, errs.Data("the ORC metadata is damaged: %w", err)
		}
		plain, stored = append(plain, (*block)[:n]...), stored[length:]
	}
	return plain, nil
}

// A stream yields the bytes of one stream of a column, decompressing a chunk at a time.
type stream struct {
	compression
	mem    *memory.Tracker
	window columnar.Window
	start  int64
	next   int64  // the offset of what follows unread
	unread []byte // in buffer, or in the window if there is no compression
	buffer []byte
}

func (s *stream) close() {
	s.window.Close()
	s.mem.Free(s.buffer)
	s.buffer, s.unread = nil, nil
}

// peek returns what is unread: at least n bytes, which is at most maxPeek, unless the stream ends.
func (s *stream) peek(n int) ([]byte, error) {
	if len(s.unread) >= n {
		return s.unread, nil
	}
	return s.refill(n)
}

func (s *stream) refill(n int) (_ []byte, err error) {
	for len(s.unread) < n && s.next < s.window.End() && err == nil {
		if s.kind != codec.None {
			err = s.appendChunk()
			continue
		}
		from := s.next - int64(len(s.unread))
		s.unread, err = s.window.Fetch(from, int(min(int64(n), s.window.End()-from)))
		s.next = from + int64(len(s.unread))
	}
	return s.unread, err
}

func (s *stream) appendChunk() error {
	header, err := s.window.Fetch(s.next, chunkHeaderBytes)
	if err != nil {
		return err
	}
	kind, length := s.parseHeader(header)
	stored, err := s.window.Fetch(s.next+chunkHeaderBytes, length)
	if err != nil {
		return err
	}
	if s.buffer == nil {
		if err := s.mem.Check(int64(maxPeek + s.blockBytes)); err != nil {
			return err
		}
		s.buffer = s.mem.Alloc(maxPeek + s.blockBytes)
	}
	kept := copy(s.buffer, s.unread)
	n, err := codec.Decompress(kind, s.buffer[kept:], stored[:length])
	if err != nil {
		return errs.Data("%w", err)
	}
	s.unread, s.next = s.buffer[:kept+n], s.next+chunkHeaderBytes+int64(length)
	return nil
}

// pass consumes n bytes, and copies them to dst unless that is nil.
func (s *stream) pass(dst []byte, n int) error {
	for done := 0; done < n; {
		data, err := s.peek(1)
		if err != nil {
			return err
		}
		if len(data) == 0 {
			return errStreamShort
		}
		step := min(len(data), n-done)
		if dst != nil {
			copy(dst[done:], data[:step])
		}
		s.unread, done = data[step:], done+step
	}
	return nil
}

// positions are the numbers in an entry of a row index. Each decoder of a column takes its own.
type positions []uint64

func (p *positions) take(limit int64) (int64, error) {
	if len(*p) == 0 || (*p)[0] > uint64(max(limit, 0)) {
		return 0, errs.Data("the row index is damaged")
	}
	value := (*p)[0]
	*p = (*p)[1:]
	return int64(value), nil
}

func (s *stream) seek(p *positions) error {
	offset, err := p.take(s.window.End() - s.start)
	if s.next, s.unread = s.start+offset, nil; err != nil || s.kind == codec.None {
		return err
	}
	inChunk, err := p.take(int64(s.blockBytes))
	if err != nil {
		return err
	}
	return s.pass(nil, int(inChunk))
}
