package orc

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oribi-sql/oribi/internal/format"
	"github.com/oribi-sql/oribi/internal/format/formattest"
	"github.com/oribi-sql/oribi/internal/types"
)

var samples = []string{"version1.orc", "version2.orc"}

func TestSamples(t *testing.T) {
	for _, name := range samples {
		t.Run(name, func(t *testing.T) {
			formattest.CheckSample(t, Format{}, name)
			formattest.Damage(t, Format{}, formattest.Sample(t, name), 300)
		})
	}
}

func TestFilesOfOtherWriters(t *testing.T) { formattest.CheckFiles(t, Format{}, "orc/*.orc") }

func TestRowIndexRulesOutRowGroups(t *testing.T) {
	splits, err := formattest.Open(Format{}, formattest.Sample(t, "version2.orc"), new(format.Layout))
	if err != nil {
		t.Fatal(err)
	}
	if rows := formattest.CountAdmitted(t, splits, types.IntValue(330)); rows != 50 {
		t.Errorf("%d rows were read, want one row group of 50", rows)
	}
}

func TestBloomFiltersRuleOutRowGroups(t *testing.T) {
	for _, c := range []struct {
		column          types.Field
		present, absent types.Value
	}{
		{types.Field{Name: "id", Type: types.BigInt}, types.IntValue(330), types.IntValue(331)},
		{types.Field{Name: "name", Type: types.String}, types.Value{Str: "customer number 0110"}, types.Value{Str: "customer number 0110 and more"}},
	} {
		splits, err := formattest.Open(Format{}, formattest.Sample(t, "version2.orc"), &format.Layout{Columns: []types.Field{c.column}})
		if err != nil {
			t.Fatal(err)
		}
		if with, without := formattest.CountAdmitted(t, splits, c.present), formattest.CountAdmitted(t, splits, c.absent); with != 50 || without != 0 {
			t.Errorf("%s: %d and %d rows were read, want 50 and 0", c.column.Name, with, without)
		}
	}
}

func TestPatchedRun(t *testing.T) {
	// Four offsets of 4 bits from -3; the third is patched with 2 bits, found by a gap of 2 bits.
	run := []byte{patchedBase<<6 | 3<<1, 3, 1, 1<<5 | 1, 0x83, 0x01, 0x2f, 0b10_11_0000}
	got := make([]int64, maxRun)
	count, used, err := (&integerRuns{signed: true}).decodeV2(got, run)
	if want := []int64{-3, -2, 3<<4 + 2 - 3, 12}; err != nil || used != len(run) || !slices.Equal(got[:count], want) {
		t.Errorf("got %v from %d bytes, error %v; want %v", got[:count], used, err, want)
	}
}

func TestShortRunsAgreeWithSingleOnes(t *testing.T) {
	random, runs := rand.New(rand.NewPCG(1, 2)), &integerRuns{signed: true}
	for range 5000 {
		data := make([]byte, maxPeek)
		for i := range 300 {
			data[i] = byte(random.IntN(256) >> random.IntN(5))
		}
		if data[0] &= 0x7f; random.IntN(4) == 0 {
			data[0], data[2], data[3], data[4] = 0xc0, data[2]&0x87, data[3]&1, data[4]&1
		}
		got, one := make([]int64, maxRun), make([]int64, maxRun)
		count, used, err := runs.decodeV2(got, data)
		var want []int64
		for at := 0; at < used; {
			n, size, _ := runs.decodeOneV2(one, data[at:])
			want, at = append(want, one[:n]...), at+size
		}
		if err != nil || !slices.Equal(got[:count], want) {
			t.Fatalf("% x: got %v and %v, want %v", data[:used], got[:count], err, want)
		}
		codes := make([]int8, maxRun)
		count, used, err = newCodeDecoder(nil).decodeRun(codes, data)
		for at := 0; at < used && err == nil; {
			n, size, _ := new(integerRuns).decodeOneV2(one, data[at:])
			if n > count || !slices.EqualFunc(codes[:n], one[:n], func(code int8, want int64) bool { return int64(uint8(code)) == want }) {
				t.Fatalf("% x: got the codes %v, want %v", data[at:at+size], codes[:n], one[:n])
			}
			codes, count, at = codes[n:], count-n, at+size
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range samples {
		f.Add(formattest.Sample(f, name))
	}
	f.Fuzz(func(t *testing.T, content []byte) { formattest.CheckDamaged(t, Format{}, content) })
}
