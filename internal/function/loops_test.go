package function

// Each fast loop against a plain statement of what it computes.

import (
	"bytes"
	"crypto/cipher"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// An operand draws the values of one argument.
type operand struct {
	t    types.Type
	draw func(r *rand.Rand) types.Value
}

func integers(t types.Type, lo, hi int64) operand {
	return operand{t, func(r *rand.Rand) types.Value { return types.IntValue(lo + r.Int64N(hi-lo+1)) }}
}

// anyOf draws values of every size up to some bits.
func anyOf(t types.Type, size int) operand {
	return operand{t, func(r *rand.Rand) types.Value {
		n := int128.Int{Lo: r.Uint64(), Hi: int64(r.Uint64())}.Big()
		v, _ := int128.FromBig(n.Rsh(n, uint(128-size+r.IntN(size))))
		return types.Value{Int: v}
	}}
}

func randomText(r *rand.Rand, alphabet string, longest int) string {
	letters, s := []rune(alphabet), make([]rune, r.IntN(longest+1))
	for i := range s {
		s[i] = letters[r.IntN(len(letters))]
	}
	return string(s)
}

func texts(alphabet string, longest int) operand {
	return operand{text, func(r *rand.Rand) types.Value { return types.Value{Str: randomText(r, alphabet, longest)} }}
}

// agrees runs a function on batches, with and without constant arguments, and compares how each row is shown with plain's answer.
func agrees(t *testing.T, name string, plain func(v []types.Value) any, operands ...operand) {
	t.Helper()
	const rows = 71
	r, ctx, a := edgeSetting(t, 4)
	inputs := make([]*expr.Expr, len(operands))
	for i, o := range operands {
		inputs[i] = expr.Column{ID: expr.ColumnID(i), Type: o.t}.Ref()
	}
	e, err := Call(ctx, name, inputs...)
	if name == "/" {
		e, err = Operator(ctx, expr.Div, inputs...)
	}
	if err != nil {
		t.Fatal(err)
	}
	for range 40 {
		a.Reset()
		columns := make([]*vector.Vector, len(operands))
		for i, o := range operands {
			values := make([]types.Value, []int{rows, 1}[r.IntN(2)])
			for row := range values {
				values[row] = o.draw(r)
			}
			columns[i] = vector.FromValues(a, o.t, values...)
		}
		out, err := applyAt(ctx, a, e, rows, columns)
		if err != nil {
			t.Fatal(name, err)
		}
		for row := range rows {
			var values []types.Value
			for _, column := range columns {
				values = append(values, column.Value(row%column.Len))
			}
			if got, want := string(vector.AppendText(nil, e.Type, out, row%out.Len)), fmt.Sprint(plain(values)); got != want {
				t.Fatalf("%s(%s) of %v is %s, want %s", name, typeList(inputs), values, got, want)
			}
		}
	}
}

func TestBitLoops(t *testing.T) {
	for _, of := range integerTypes {
		width := int64(bitWidth(of))
		value, position, distance := anyOf(of, int(width)), integers(bigint, 0, width-1), integers(bigint, -70, 70)
		bitByBit := func(name string, bit func(x, y, i int64) int64, second operand) {
			agrees(t, name, func(v []types.Value) any {
				var out int64
				for i := range width {
					out |= bit(int64(uint64(v[0].Int.Int64())&bitsOf(of)), v[1].Int.Int64(), i) & 1 << i
				}
				return out << (64 - width) >> (64 - width)
			}, value, second)
		}
		at := func(x, i int64) int64 { return int64(uint64(x) >> uint64(i)) } // 0 for a position outside
		bitByBit("bitand", func(x, y, i int64) int64 { return (x & y) >> i }, value)
		bitByBit("bitor", func(x, y, i int64) int64 { return (x | y) >> i }, value)
		bitByBit("bitxor", func(x, y, i int64) int64 { return (x ^ y) >> i }, value)
		bitByBit("setbit", func(x, y, i int64) int64 { return (x | 1<<y) >> i }, position)
		bitByBit("getbit", func(x, y, i int64) int64 { return x >> y & 1 >> i }, position)
		bitByBit("shiftleft", func(x, y, i int64) int64 { return at(x, i-y) }, distance)
		bitByBit("shiftright", func(x, y, i int64) int64 { return at(x, i+y) }, distance)
		bitByBit("rotateleft", func(x, y, i int64) int64 { return x >> ((i - y) & (width - 1)) }, distance)
		bitByBit("rotateright", func(x, y, i int64) int64 { return x >> ((i + y) & (width - 1)) }, distance)
		agrees(t, "bitnot", func(v []types.Value) any { return ^v[0].Int.Int64() }, value)
		agrees(t, "countset", func(v []types.Value) any { return bits.OnesCount64(v[0].Int.Lo << (64 - width)) }, value)
		agrees(t, "countset", func(v []types.Value) any { return bits.OnesCount64(^v[0].Int.Lo << (64 - width)) }, value, integers(bigint, 0, 0))
	}
}

func TestDecimalLoops(t *testing.T) {
	for _, size := range []int{12, 64, 90} {
		value, hundred := anyOf(types.Decimal(28, 2), size), big.NewInt(100)
		floor := func(x *big.Int) *big.Int { return x.Div(x, hundred) }
		agrees(t, "floor", func(v []types.Value) any { return floor(v[0].Int.Big()) }, value)
		agrees(t, "ceil", func(v []types.Value) any { return new(big.Int).Neg(floor(v[0].Int.Neg().Big())) }, value)
		agrees(t, "truncate", func(v []types.Value) any { return new(big.Int).Quo(v[0].Int.Big(), hundred) }, value)
		for _, divisor := range []operand{integers(types.Decimal(4, 2), 1, 99), integers(types.Decimal(4, 2), -99, -1)} {
			agrees(t, "/", func(v []types.Value) any {
				return strings.Replace(new(big.Rat).SetFrac(v[0].Int.Big(), v[1].Int.Big()).FloatString(7), "-0.0000000", "0.0000000", 1)
			}, value, divisor)
		}
	}
	for _, divisor := range []operand{integers(bigint, 1, 9), integers(bigint, -1<<62, -1)} { // the dividend is scaled past 64 bits
		agrees(t, "/", func(v []types.Value) any {
			exact := new(big.Rat).SetFrac(v[0].Int.Big(), v[1].Int.Big())
			return exact.Quo(exact, big.NewRat(100, 1)).FloatString(22)
		}, anyOf(types.Decimal(15, 2), 48), divisor)
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		v, scale := anyOf(anyDecimal, 127).draw(r).Int, r.IntN(22)
		if want, _ := new(big.Rat).SetFrac(v.Big(), int128.Pow10(scale).Big()).Float64(); nearestFloat(v, scale) != want {
			t.Fatalf("%s at scale %d is %v, want %v", v, scale, nearestFloat(v, scale), want)
		}
	}
}

func TestFloatLoops(t *testing.T) {
	among := func(values ...float64) operand {
		return operand{double, func(r *rand.Rand) types.Value { return types.Value{Float: values[r.IntN(len(values))]} }}
	}
	value := among(math.NaN(), math.Inf(1), math.Inf(-1), -3, 0, 0.5, 1, 2.5, 3.75, 4, 9)
	agrees(t, "is_nan", func(v []types.Value) any { return math.IsNaN(v[0].Float) }, value)
	agrees(t, "is_inf", func(v []types.Value) any { return math.IsInf(v[0].Float, 0) }, value)
	agrees(t, "fmod", func(v []types.Value) any {
		return string(types.AppendText(nil, double, types.Value{Float: math.Mod(v[0].Float, v[1].Float), Null: v[1].Float == 0}))
	}, value, value)
	agrees(t, "width_bucket", func(v []types.Value) any {
		if math.IsNaN(v[0].Float) {
			return "NULL"
		}
		bucket, buckets := 0.0, float64(v[3].Int.Int64())
		for bucket <= buckets && v[0].Float >= v[1].Float+bucket*(v[2].Float-v[1].Float)/buckets {
			bucket++
		}
		return bucket
	}, value, among(0, 1), among(4), integers(bigint, 1, 4))
}

func TestTextLoops(t *testing.T) {
	number := anyOf(bigint, 64)
	inBase := func(v types.Value, base int64) string {
		return strings.ToUpper(strconv.FormatUint(v.Int.Lo, int(base)))
	}
	agrees(t, "bin", func(v []types.Value) any { return inBase(v[0], 2) }, number)
	agrees(t, "hex", func(v []types.Value) any { return inBase(v[0], 16) }, number)
	agrees(t, "conv", func(v []types.Value) any { return inBase(v[0], v[2].Int.Int64()) }, number, integers(bigint, 10, 10), integers(bigint, 2, 36))
	agrees(t, "conv", func(v []types.Value) any {
		n, _ := strconv.ParseUint("0"+regexp.MustCompile(`^[[:alnum:]]*`).FindString(v[0].Str), 36, 64)
		return n
	}, texts("09azAZ09azAZ@[`{/:é", 5), integers(bigint, 36, 36), integers(bigint, 10, 10))
	masker := strings.NewReplacer("a", "x", "z", "x", "é", "x", "A", "X", "Z", "X", "7", "n")
	for _, s := range []operand{texts("azAZ7 \t,", 40), texts("azAZ7 ,é", 12)} {
		agrees(t, "hex", func(v []types.Value) any { return strings.ToUpper(hex.EncodeToString([]byte(v[0].Str))) }, s)
		agrees(t, "fnv_hash", func(v []types.Value) any { return int64(fnvMore(fnvBasis, []byte(v[0].Str))) }, s)
		agrees(t, "reverse", func(v []types.Value) any {
			letters := []rune(v[0].Str)
			slices.Reverse(letters)
			return string(letters)
		}, s)
		agrees(t, "mask_first_n", func(v []types.Value) any {
			letters := []rune(v[0].Str)
			n := min(len(letters), int(v[1].Int.Int64()))
			return strings.ReplaceAll(masker.Replace(string(letters[:n])), "X", v[2].Str[:1]) + string(letters[n:])
		}, s, integers(bigint, 0, 20), operand{text, func(r *rand.Rand) types.Value { return types.Value{Str: "*#"[r.IntN(2):]} }})
		words := regexp.MustCompile(`(^|\s)\S`)
		agrees(t, "initcap", func(v []types.Value) any {
			return words.ReplaceAllStringFunc(strings.ToLower(v[0].Str), strings.ToUpper)
		}, s)
		agrees(t, "split", func(v []types.Value) any {
			return strings.ReplaceAll(`["`+strings.ReplaceAll(v[0].Str, v[1].Str, `","`)+`"]`, "\t", `\t`)
		}, s, operand{text, func(r *rand.Rand) types.Value { return types.Value{Str: []string{",", "a", "az"}[r.IntN(3)]} }})
	}
	for _, s := range []operand{texts("ab\x00", 6), texts("aé", 16)} {
		agrees(t, "least", func(v []types.Value) any { return min(v[0].Str, v[1].Str) }, s, s)
	}
}

func TestMurmurHashOfIntegersIsThatOfTheirBytes(t *testing.T) {
	_, ctx, _ := edgeSetting(t, 4)
	for _, of := range integerTypes {
		agrees(t, "murmur_hash", func(v []types.Value) any {
			var data []byte
			for i := range bitWidth(of) / 8 {
				data = append(data, byte(v[0].Int.Lo>>(8*i)))
			}
			e, _ := Call(ctx, "murmur_hash", textLiteral(string(data)))
			hash, _ := Fold(ctx, e)
			return hash.Int
		}, anyOf(of, bitWidth(of)))
	}
}

func TestArrayLoops(t *testing.T) {
	for _, item := range []operand{integers(bigint, -3, 3), anyOf(bigint, 16), anyOf(bigint, 32), integers(bigint, math.MinInt64, math.MinInt64+2)} {
		array := operand{types.Array(bigint), func(r *rand.Rand) (v types.Value) {
			for range r.IntN(6) {
				v.Items = append(v.Items, item.draw(r))
			}
			return v
		}}
		extreme := func(of func([]types.Value, func(x, y types.Value) int) types.Value) func([]types.Value) any {
			return func(v []types.Value) any {
				if len(v[0].Items) == 0 {
					return "NULL"
				}
				return of(v[0].Items, types.Value.Compare).Int
			}
		}
		position := func(v []types.Value) int {
			return 1 + slices.IndexFunc(v[0].Items, func(item types.Value) bool { return item.Int == v[1].Int })
		}
		agrees(t, "array_min", extreme(slices.MinFunc), array)
		agrees(t, "array_max", extreme(slices.MaxFunc), array)
		agrees(t, "array_position", func(v []types.Value) any { return position(v) }, array, item)
		agrees(t, "array_contains", func(v []types.Value) any { return position(v) > 0 }, array, item)
	}
}

func TestShortDistancesAreThoseOfTheTables(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	short, plain := &stringPair{short: true}, &stringPair{rows: make([]int32, 3*65)}
	for i := range 5000 {
		x, y := randomText(r, "abcdef"[i%5:], 64>>(i%4)), randomText(r, "abcdef"[i%5:], 64>>(i%3))
		short.index([]byte(x), []byte(y))
		plain.x, plain.y = []rune(x), []rune(y)
		if short.jaro() != plain.jaro() || short.editDistance(false) != plain.editDistance(false) || short.editDistance(true) != plain.editDistance(true) {
			t.Fatalf("a distance between %q and %q differs", x, y)
		}
	}
}

func TestCounterModeIsThatOfPackageCipher(t *testing.T) {
	iv, plain := []byte("0123456789abc\xff\xff\xfe"), bytes.Repeat([]byte("seven b"), 11)
	k, err := newAESKey(plain[:32], "AES_256_CTR", len(iv))
	if err != nil {
		t.Fatal(err)
	}
	for size := range plain {
		want := make([]byte, size)
		cipher.NewCTR(k.block, iv).XORKeyStream(want, plain[:size])
		if got, err := k.apply(nil, plain[:size], iv, true); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%d bytes become %x (%v), want %x", size, got, err, want)
		}
	}
}

func TestUUIDsAreRandomAndOfVersion4(t *testing.T) {
	ever, always := uuid.Nil, uuid.Max
	_, _, a := edgeSetting(t, 4)
	for _, s := range vector.Strs(a, randomUUIDs(&kernel.Frame{Arena: a, Len: 200}, nil)) {
		spelled := s.Text()
		id, err := uuid.Parse(spelled)
		if err != nil || id.String() != spelled {
			t.Fatalf("%s is no UUID: %v", spelled, err)
		}
		for i, c := range id {
			ever[i], always[i] = ever[i]|c, always[i]&c
		}
	}
	if ever.String() != "ffffffff-ffff-4fff-bfff-ffffffffffff" || always.String() != "00000000-0000-4000-8000-000000000000" {
		t.Errorf("the bits that were ever set are %s, and always %s", ever, always)
	}
}
