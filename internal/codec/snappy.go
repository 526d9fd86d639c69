package codec

import (
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/s2"
)

// The low two bits of a Snappy tag.
const (
	tagLiteral = iota
	tagCopy1
	tagCopy2
	tagCopy4
)

// maxShortLiteral is the longest literal whose length fits in its tag.
const maxShortLiteral = 60

// SnappyLength returns the decoded size that a Snappy block declares.
func SnappyLength(src []byte) (int, error) { return s2.DecodedLen(src) }

// SnappyLiteral returns the content of a block that holds one literal and
// nothing else, as incompressible data often does, without copying it.
func SnappyLiteral(src []byte) ([]byte, bool) {
	size, at := binary.Uvarint(src)
	if at <= 0 || at >= len(src) || src[at]&3 != tagLiteral {
		return nil, false
	}
	length, _, end := parseSnappyTag(src, at)
	if end+length != len(src) || uint64(length) != size {
		return nil, false
	}
	return src[end:], true
}

// appendSnappy compresses 64 KB at a time, as the reference encoder does. That rules out the copies
// with four-byte distances, which are slow to decode.
func appendSnappy(dst, src []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(src)))
	for piece := range slices.Chunk(src, 64<<10) {
		var room []byte
		dst, room = extend(dst, s2.MaxEncodedLen(len(piece)))
		block := s2.EncodeSnappy(room, piece)
		_, header := binary.Uvarint(block)
		dst = append(dst, block[header:]...)
	}
	return dst
}

func decodeSnappy(dst, src []byte) (int, error) {
	size, read := binary.Uvarint(src)
	if read <= 0 || read > binary.MaxVarintLen32 {
		return 0, errCorrupt
	}
	if size > uint64(len(dst)) {
		return 0, errTooLarge
	}
	dst = dst[:size]
	if !hasVectorSnappy {
		_, err := s2.Decode(dst, src)
		return len(dst), err
	}
	// The vector decoder takes all it safely can. What stops it, a long
	// literal, the end of a buffer or damage, is handled here a tag at a time.
	filled := 0
	for read < len(src) {
		if tag := src[read]; tag&3 != tagLiteral || tag>>2 < maxShortLiteral {
			filled, read = decodeSnappyVector(dst, src, filled, read)
		}
		length, distance, end := parseSnappyTag(src, read)
		switch {
		case end > len(src):
			return 0, errCorrupt
		case src[read]&3 != tagLiteral:
			if err := copyMatch(dst, filled, distance, length); err != nil {
				return 0, err
			}
		case length > len(src)-end || length > len(dst)-filled:
			return 0, errCorrupt
		default:
			end += copy(dst[filled:], src[end:end+length])
		}
		filled, read = filled+length, end
	}
	if filled != len(dst) {
		return 0, errCorrupt
	}
	return filled, nil
}

// parseSnappyTag decodes the tag at src[at]. Its end may lie past that of src.
func parseSnappyTag(src []byte, at int) (length, distance, end int) {
	tag := int(src[at])
	operand := func(size int) (value int) {
		end = at + 1 + size
		for i := min(end, len(src)) - 1; i > at; i-- {
			value = value<<8 | int(src[i])
		}
		return value
	}
	length = tag>>2 + 1
	switch tag & 3 {
	case tagLiteral:
		if end = at + 1; length > maxShortLiteral {
			length = operand(length-maxShortLiteral) + 1
		}
	case tagCopy1:
		length, distance = 4+tag>>2&7, tag>>5<<8|operand(1)
	case tagCopy2:
		distance = operand(2)
	case tagCopy4:
		distance = operand(4)
	}
	return length, distance, end
}

// copyMatch repeats at dst[at:] the bytes that start distance before it.
func copyMatch(dst []byte, at, distance, length int) error {
	if distance <= 0 || distance > at {
		return errCorrupt
	}
	if length > len(dst)-at {
		return errTooLarge
	}
	for from, end := at-distance, at+length; at < end; {
		at += copy(dst[at:end], dst[from:at])
	}
	return nil
}
