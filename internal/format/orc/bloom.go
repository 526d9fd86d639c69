package orc

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/types"
)

// Field numbers of a BloomFilter, of which a column may have one for each row group.
const (
	bloomHashCount = 1
	bloomBits      = 3
)

// hashesAsJava reports whether a writer's Bloom filters are known to use the hashes below. Before
// 1.7.1, the one in C++ hashed integers in another way.
func hashesAsJava(writer int64, release string) bool {
	return writer == writerJava || writer == writerCpp && release != "" && !strings.HasPrefix(release, "1.6.") && !strings.HasPrefix(release, "1.7.0")
}

// bloomHashes returns those of the values that a constraint admits, if the column is read without any change to its values.
func (b *binding) bloomHashes(constraint *scan.Constraint) (hashes []uint64) {
	kind, want := b.node.kind, b.sqlType
	for _, value := range columnar.BloomProbes(constraint) {
		switch {
		case (kind == kindShort || kind == kindInt || kind == kindLong) && want.IsInteger() && b.stored.ID <= want.ID:
			hashes = append(hashes, hashInteger(value.Int.Int64()))
		case (kind == kindString || kind == kindVarchar || kind == kindBinary) && (want.ID == types.StringID || want.ID == types.BinaryID):
			hashes = append(hashes, hashBytes([]byte(value.Str)))
		}
	}
	return hashes
}

// bloomHasAny reports whether a filter may hold a value with one of some hashes. One that makes no sense may.
func bloomHasAny(filter message, hashes []uint64) bool {
	const maxHashCount = 64
	set, count := filter.part(bloomBits), filter.count(bloomHashCount)
	if len(set) == 0 || len(set)%8 != 0 || count > maxHashCount {
		return true
	}
	return slices.ContainsFunc(hashes, func(hash uint64) bool {
		for i := range int32(count) {
			mixed := int32(hash) + (i+1)*int32(hash>>32)
			if bit := int(mixed^mixed>>31) % (8 * len(set)); set[bit/8]>>(bit%8)&1 == 0 {
				return false
			}
		}
		return true
	})
}

// hashInteger is Thomas Wang's, with shifts that keep the sign.
func hashInteger(key int64) uint64 {
	key = ^key + key<<21
	key = (key ^ key>>24) * 265
	key = (key ^ key>>14) * 21
	key ^= key >> 28
	return uint64(key + key<<31)
}

// hashBytes is Hive's own variant of Murmur3, which has one lane of 64 bits.
func hashBytes(data []byte) uint64 {
	scramble := func(word []byte) uint64 {
		return bits.RotateLeft64(binary.LittleEndian.Uint64(word)*0x87c37b91114253d5, 31) * 0x4cf5ad432745937f
	}
	hash, length := uint64(104729), uint64(len(data))
	for ; len(data) >= 8; data = data[8:] {
		hash = bits.RotateLeft64(hash^scramble(data), 27)*5 + 0x52dce729
	}
	var tail [8]byte
	copy(tail[:], data)
	hash ^= scramble(tail[:]) ^ length
	hash = (hash ^ hash>>33) * 0xff51afd7ed558ccd
	hash = (hash ^ hash>>33) * 0xc4ceb9fe1a85ec53
	return hash ^ hash>>33
}
