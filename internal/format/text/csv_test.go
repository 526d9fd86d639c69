package text

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/oribi-sql/oribi/internal/format"
	"github.com/oribi-sql/oribi/internal/format/formattest"
	"github.com/oribi-sql/oribi/internal/format/rowfile"
	"github.com/oribi-sql/oribi/internal/types"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "STRUCT<zip:STRING,total:DOUBLE,day:DATE> 00123|1234.5|2024-01-31 94107|-7.25|2024-02-01"
	for _, test := range []struct {
		name, content, want string
		options             rowfile.Options
	}{
		{name: "clean", content: "zip,total,day\n00123,1234.50,2024-01-31\n94107,-7.25,2024-02-01\n", want: clean},
		{name: "German", content: "\xef\xbb\xbfZip;Total;Day\r\n00123;1.234,50;31.01.2024\r\n94107;-7,25;01.02.2024\r\n;;\r\n", want: clean},
		{name: "American", content: "zip,total,day\r00123,\"1,234.50\",1/31/2024\r \r94107,(7.25),2/1/2024", want: clean},
		{name: "title", content: "Sales,,\n,,\nzip,total,day,\n00123,1234.5,31 Jan 2024,\n94107,−7.25,\"Feb 1, 2024\",\n", want: clean},
		{name: "comments", content: "# exported\n# by x, y\nid,v\n1,2\n", want: "STRUCT<id:BIGINT,v:BIGINT> 1|2"},
		{name: "title over text", content: "Report\nname,city\nBo,Paris\n", want: "STRUCT<name:STRING,city:STRING> Bo|Paris"},
		{name: "footnote", content: "id,v\n1,2\n3,4\nMade by X\n", want: "error: line 4: it looks like a row of totals or a footnote"},
		{name: "separator line", content: "sep=|\nzip|total|day\n00123|1.2345e3|2024/01/31\n94107|-7.25|2024/02/01\n", want: clean},
		{name: "spaces", content: "zip, total, day\n00123, 1234.5, 2024-01-31\n94107, -7.25, 2024-02-01\n", want: clean},
		{name: "all quoted", content: `"zip"` + "\t" + `"n"` + "\n" + `"00123"` + "\t" + `"1"`, want: "STRUCT<zip:STRING,n:BIGINT> 00123|1"},
		{name: "all quoted, with gaps", content: "\"s\",\"n\"\n\"\",\"1\"\n\"x\",\"\"\n", want: "STRUCT<s:STRING,n:BIGINT> NULL|1 x|NULL"},
		{name: "all quoted, null word", content: "\"s\",\"n\"\n\"\",\"1\"\n\"-\",\"-\"\n", options: rowfile.Options{"null": "-"}, want: "STRUCT<s:STRING,n:BIGINT> |1 NULL|NULL"},
		{name: "quoted text", content: "a,b,c\n\"1\",2,\"\"\n\"3\",4,\n", want: "STRUCT<a:STRING,b:BIGINT,c:STRING> 1|2| 3|4|NULL"},
		{name: "quotes", content: "a,b\n\"x\"\"\ny\",5\" disk\n", want: "STRUCT<a:STRING,b:STRING> x\"\ny|5\" disk"},
		{name: "backslashes", content: "a,b\n\"x\\\"y\",1\n", want: `STRUCT<a:STRING,b:BIGINT> x"y|1`},
		{name: "no header", content: "a,1\nb,2\n", want: "STRUCT<_c0:STRING,_c1:BIGINT> a|1 b|2"},
		{name: "years", content: "land,2020,2021\na,1,2\n", want: "STRUCT<land:STRING,2020:BIGINT,2021:BIGINT> a|1|2"},
		{name: "index column", content: ",a\n0,x\n1,y\n", want: "STRUCT<_c0:BIGINT,a:STRING> 0|x 1|y"},
		{name: "one column", content: "tags\na|b\nc\n\n", want: "STRUCT<tags:STRING> a|b c NULL"},
		{name: "no numbers", content: "a,b,c,d\n10.100.200.250,+4930123,12E3,\"1,2\"\n", want: "STRUCT<a:STRING,b:STRING,c:STRING,d:STRING> 10.100.200.250|+4930123|12E3|1,2"},
		{name: "many digits", content: "a,b\n12345678901234567.89,99999999999999999999\n",
			want: "STRUCT<a:DECIMAL(38,2),b:DECIMAL(38,0)> 12345678901234567.89|99999999999999999999"},
		{name: "clock", content: "at\n1/31/2024 12:05 AM\n2/1/2024 1:00:09 PM\n", want: "STRUCT<at:TIMESTAMP> 2024-01-31 00:05:00 2024-02-01 13:00:09"},
		{name: "UTF-16", content: "\xff\xfea\x00\n\x00\xe9\x00", want: "STRUCT<a:STRING> é"},
		{name: "Latin-1", content: "a\n\xe9t\n", want: "error: line 2: the file is not UTF-8"},
		{name: "Latin-1, named", content: "a\n\xe9t\n", options: rowfile.Options{"encoding": "latin1"}, want: "STRUCT<a:STRING> ét"},
		{name: "day or month", content: "d\n01/02/2024\n", want: "error: DATE_ORDER"},
		{name: "day, said", content: "d\n01/02/2024\n", options: rowfile.Options{"date_order": "dmy"}, want: "STRUCT<d:DATE> 2024-02-01"},
		{name: "which comma", content: "a;b\nx;1,234\n", want: "error: DECIMAL"},
		{name: "totals", content: "a,n\nx,1\nTotal,1\n", want: "error: line 3: it looks like a row of totals"},
		{name: "totals, said", content: "a,n\nx,1\nTotal,1\n", options: rowfile.Options{"totals": "true"}, want: "STRUCT<a:STRING,n:BIGINT> x|1"},
		{name: "units", content: "a,b\n,kg\n1,2\n3,4\n", want: "error: line 2: it looks like a second header"},
		{name: "null word", content: "a\nn/a\n1\n", options: rowfile.Options{"null": "n/a"}, want: "STRUCT<a:BIGINT> NULL 1"},
		{name: "extra field", content: "a,b\n\"x\ny\",1\nx,2\nx,y,3\n", want: "error: line 5: it has 3 fields"},
		{name: "open quote", content: "a,b\nx,1\n\"y,2\nz,3\n", want: "error: line 3: a quote is not closed"},
	} {
		for _, size := range []int64{0, 60} {
			formattest.WantText(t, test.name, formattest.ReadText(CSV{test.options, size}, []byte(test.content), new(format.Layout)), test.want)
		}
	}
}

func TestLateValueIsNeverChanged(t *testing.T) {
	const rows = 200_000
	for usual, lates := range map[string][]string{"123456": {"00123", "1.5", "n/a", "1,234"}, "1.2345": {"007.5", "12345678901234567.89"},
		"2024-01-31": {"2024-01-31 10:00:00", "01/02/2024"}} {
		for _, late := range lates {
			content := []byte("k;v\n" + strings.Repeat("x;"+usual+"\n", rows) + "x;" + late + "\n")
			formattest.WantText(t, late, formattest.ReadText(CSV{}, content, new(format.Layout)), "error: line 200002, column v")
		}
	}
	content := []byte("v\n" + strings.Repeat("123456\n", rows) + "00123\n")
	for _, options := range []rowfile.Options{{rowfile.Sample: "all"}, {rowfile.Text: "v"}} {
		if got := formattest.ReadText(CSV{options: options}, content, new(format.Layout)); !strings.HasSuffix(got, " 123456 00123") {
			t.Errorf("with %v the rows end in %.100s", options, got[len(got)-20:])
		}
	}
}

func openCSVLayout(strict bool, escape string) *format.Layout {
	layout := commaLayout(strict, types.String, types.String)
	layout.Properties = map[string]string{escapeChar: escape}
	return layout
}

func TestQuotedLinesAcrossSplits(t *testing.T) {
	for _, alphabet := range []string{"\"\n,,ab", "\n,", "abcdefghijklmnopqrstuvwxyz\n"} {
		random := rand.New(rand.NewPCG(3, 4))
		var file bytes.Buffer
		var want []string
		w := csv.NewWriter(&file)
		for range 20_000 {
			text := make([]byte, 1+random.IntN(8))
			for i := range text {
				text[i] = alphabet[random.IntN(len(alphabet))]
			}
			if err := w.Write([]string{string(text), string(text)}); err != nil {
				t.Fatal(err)
			}
			want = append(want, string(text)+"|"+string(text))
		}
		w.Flush()
		if got, err := readRows(t, OpenCSV{splitSize: 9973}, save(t, "data", file.Bytes()), openCSVLayout(true, `"`)); err != nil || !slices.Equal(got, want) {
			t.Errorf("of %q, read %d rows of %d: %v", alphabet, len(got), len(want), err)
		}
	}
}

func TestLongQuotedField(t *testing.T) {
	long := strings.Repeat("a,b\n", maxQuotedBytes/2)
	path, layout := save(t, "data", []byte(`x,"`+long+"\"\ny,z\n")), openCSVLayout(true, `"`)
	if _, err := readRows(t, OpenCSV{splitSize: maxQuotedBytes * 3 / 2}, path, layout); err == nil || !strings.Contains(err.Error(), "PARALLEL") {
		t.Errorf("a field too long to split gave %v", err)
	}
	layout.Properties[optionParallel] = "false"
	if got, err := readRows(t, OpenCSV{splitSize: 100}, path, layout); err != nil || !slices.Equal(got, []string{"x|" + long, "y|z"}) {
		t.Errorf("read %d rows: %v", len(got), err)
	}
}

// However a file is split, it has the same rows, and guessing its shape never panics.
func FuzzCSV(f *testing.F) {
	f.Add([]byte("Title\na,b\n\"x\\\"\"\"\n\",1.5\r\n5\",\"\"z\n1/2/2024;1,5"), uint8(3))
	f.Add([]byte("\"a\"b\\\"c\"\n\"d\\\"e\"\n"), uint8(4))
	f.Fuzz(func(t *testing.T, content []byte, size uint8) {
		whole := formattest.ReadText(OpenCSV{}, content, openCSVLayout(false, `\`))
		if parts := formattest.ReadText(OpenCSV{splitSize: int64(size) + 1}, content, openCSVLayout(false, `\`)); whole != parts {
			t.Errorf("whole: %q; in parts: %q", whole, parts)
		}
		formattest.CheckDamaged(t, CSV{}, content)
	})
}
