package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
)

type sample struct {
	name string
	data []byte
}

// samples imitates the pages of a data file.
func samples(size int) []sample {
	rng := rand.New(rand.NewPCG(1, 2))
	words := bytes.Fields([]byte("the quick brown fox jumps over a lazy dog while seven wizards quietly box"))
	key := uint64(0)
	build := func(name string, next func([]byte) []byte) sample {
		var data []byte
		for len(data) < size {
			data = next(data)
		}
		return sample{name, data[:size]}
	}
	return []sample{
		build("keys", func(b []byte) []byte { return binary.LittleEndian.AppendUint64(b, rng.Uint64N(2e6)) }),
		build("sorted", func(b []byte) []byte {
			key += rng.Uint64N(4) / 3
			return binary.LittleEndian.AppendUint64(b, key)
		}),
		build("text", func(b []byte) []byte { return append(append(b, words[rng.IntN(len(words))]...), ' ') }),
		build("noise", func(b []byte) []byte { return append(b, byte(rng.Uint32())) }),
		build("runs", func(b []byte) []byte {
			pattern := make([]byte, 1+rng.IntN(90))
			for i := range pattern {
				pattern[i] = byte(rng.Uint32())
			}
			return append(b, bytes.Repeat(pattern, 1+rng.IntN(9))...)
		}),
	}
}

func TestBlocksRoundTrip(t *testing.T) {
	for _, size := range []int{0, 1, 200, 5000, 150_000} {
		for _, s := range samples(size) {
			for _, kind := range []Kind{None, Snappy, Gzip, Deflate, Zlib, Zstd, LZ4, LZ4Hadoop, Brotli} {
				packed, err := Compress(kind, 0, []byte("x"), s.data)
				if err != nil {
					t.Fatal(err)
				}
				got := make([]byte, size)
				if n, err := Decompress(kind, got, packed[1:]); err != nil || !bytes.Equal(got[:n], s.data) {
					t.Fatalf("%s, %d bytes of %s: wrong content, error %v", kind, size, s.name, err)
				}
				if _, err := Decompress(kind, got[:size/2:size/2], packed[1:]); err == nil && size > 1 {
					t.Fatalf("%s, %d bytes of %s fit in half the room", kind, size, s.name)
				}
			}
		}
	}
}

func TestStreamsRoundTrip(t *testing.T) {
	data := samples(300_000)[2].data
	for _, kind := range []Kind{Snappy, Gzip, Deflate, Zlib, Zstd, LZ4, Brotli} {
		var packed bytes.Buffer
		w, err := NewWriter(kind, 0, &packed)
		if err != nil {
			t.Fatal(err)
		}
		_, err = w.Write(data)
		if err := errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		read := func(packed []byte) ([]byte, error) {
			r, err := NewReader(kind, bytes.NewReader(packed))
			if err != nil {
				return nil, err
			}
			got, err := io.ReadAll(r)
			return got, errors.Join(err, r.Close())
		}
		if got, err := read(packed.Bytes()); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%s: wrong content, error %v", kind, err)
		}
		if _, err := read(packed.Bytes()[:packed.Len()-20]); err == nil {
			t.Errorf("%s: a stream cut short was accepted", kind)
		}
	}
}

func TestLZO(t *testing.T) {
	// Four literals, a match of 8 at distance 4, one literal, a match of 2 at distance 1, the end.
	packed := []byte{17 + 4, 'a', 'b', 'c', 'd', 7<<5 | 3<<2 | 1, 0, 'x', 0, 0, 17, 0, 0}
	got := make([]byte, 20)
	if n, err := Decompress(LZO, got, packed); err != nil || string(got[:n]) != "abcdabcdabcdxxx" {
		t.Fatalf("got %q, %v", got[:n], err)
	}
	for cut := range packed {
		if _, err := Decompress(LZO, got, packed[:cut]); err == nil {
			t.Errorf("the first %d bytes were accepted", cut)
		}
	}
}

// checkDamaged requires that whatever our decoder accepts, the library decodes
// to the same bytes, and that nothing is written past the output.
func checkDamaged(t *testing.T, packed []byte) {
	const room = 8192
	buffer := make([]byte, room+128)
	_, _ = Decompress(LZO, buffer[:room], packed) // must not panic or hang
	n, err := Decompress(Snappy, buffer[:room], packed)
	if !bytes.Equal(buffer[room:], make([]byte, 128)) {
		t.Fatal("wrote past the output")
	}
	if err == nil {
		if want, err := s2.Decode(nil, packed); err != nil || !bytes.Equal(buffer[:n], want) {
			t.Fatalf("differs from the library, whose error is %v", err)
		}
	}
}

func TestDamagedSnappy(t *testing.T) {
	checkDamaged(t, []byte("\x80\x80\x80\x80\x80\x00")) // a length in too many bytes
	rng := rand.New(rand.NewPCG(3, 4))
	for _, s := range samples(8192) {
		for range 2000 {
			packed := s2.EncodeSnappy(nil, s.data)
			packed[rng.IntN(len(packed))] = byte(rng.Uint32())
			checkDamaged(t, packed)
		}
	}
}

func FuzzDecompress(f *testing.F) {
	for _, s := range samples(2000) {
		f.Add(s2.EncodeSnappy(nil, s.data))
	}
	f.Fuzz(checkDamaged)
}

func BenchmarkSnappy(b *testing.B) {
	defer func(was bool) { hasVectorSnappy = was }(hasVectorSnappy)
	available := hasVectorSnappy
	for _, s := range samples(1 << 20) {
		packed := s2.EncodeSnappy(nil, s.data)
		for _, vector := range []bool{false, available} {
			b.Run(fmt.Sprintf("%s/vector=%t", s.name, vector), func(b *testing.B) {
				hasVectorSnappy = vector
				b.SetBytes(int64(len(s.data)))
				for b.Loop() {
					if _, err := Decompress(Snappy, s.data, packed); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
