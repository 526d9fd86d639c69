// Package formats is the list of file formats. A new format is one more entry in it.
package formats

import (
	"path"
	"slices"
	"strings"

	"github.com/oribi-sql/oribi/internal/codec"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format"
	"github.com/oribi-sql/oribi/internal/format/avro"
	"github.com/oribi-sql/oribi/internal/format/export"
	"github.com/oribi-sql/oribi/internal/format/hadoop"
	"github.com/oribi-sql/oribi/internal/format/json"
	"github.com/oribi-sql/oribi/internal/format/orc"
	"github.com/oribi-sql/oribi/internal/format/parquet"
	"github.com/oribi-sql/oribi/internal/format/text"
)

// An Entry describes a format.
type Entry struct {
	Name       string   // the word after STORED AS, or after FORMAT in COPY
	SerDe      string   // the last part of the class that ROW FORMAT SERDE picks it by, if STORED AS does not contradict
	Extensions []string // the first is given to written files
	Magic      string   // how its files start
	ByName     bool     // its files name their columns
	Reader     format.Format
	Writer     format.Writable // nil if it cannot be written
}

// Text is the format of a table that names none.
const Text = "TEXTFILE"

// JSON is the format of tables with one object for each row.
const JSON = "JSONFILE"

// Avro is the format whose tables may take their columns from a property.
const Avro = "AVRO"

var entries = []*Entry{
	{Name: Text, SerDe: "LazySimpleSerDe", Extensions: []string{".txt"}, Reader: text.Format{}, Writer: text.Format{}},
	{Name: "PARQUET", SerDe: "ParquetHiveSerDe", Extensions: []string{".parquet", ".parq"}, Magic: "PAR1", ByName: true,
		Reader: parquet.Format{}, Writer: parquet.Format{}},
	{Name: "HUDIPARQUET", ByName: true, Reader: parquet.Format{}},
	{Name: "ORC", SerDe: "OrcSerde", Extensions: []string{".orc"}, Magic: "ORC", ByName: true, Reader: orc.Format{}},
	{Name: Avro, SerDe: "AvroSerDe", Extensions: []string{".avro"}, Magic: avro.Magic, ByName: true, Reader: avro.Format{}},
	{Name: "CSV", Extensions: []string{".csv", ".tsv", ".tab", ".psv"}, Reader: text.CSV{}, Writer: export.CSV{}},
	{Name: Text, SerDe: "OpenCSVSerde", Reader: text.OpenCSV{}},
	{Name: JSON, SerDe: "JsonSerDe", Extensions: []string{".jsonl", ".json", ".ndjson"}, ByName: true, Reader: json.Format{}, Writer: export.JSONLines{}},
	{Name: "SEQUENCEFILE", SerDe: "LazySimpleSerDe", Reader: hadoop.SequenceFile{}},
	{Name: "RCFILE", SerDe: "ColumnarSerDe", Reader: hadoop.RCFile{}},
	{Name: "RCFILE", SerDe: "LazyBinaryColumnarSerDe", Reader: hadoop.RCFile{Binary: true}},
}

// MagicLength is how many of a file's first bytes Detect wants.
const MagicLength = 4

func find(matches func(*Entry) bool) *Entry {
	if i := slices.IndexFunc(entries, matches); i >= 0 {
		return entries[i]
	}
	return nil
}

// Named returns the format of that name in any letter case, with or without FILE at its end, or nil.
func Named(name string) *Entry {
	return find(func(e *Entry) bool { return strings.EqualFold(e.Name, name) || strings.EqualFold(e.Name, name+"FILE") })
}

// ForTable returns the format that reads a table's files. A SerDe class, if given, overrides TEXTFILE.
func ForTable(storedAs, serde string) (*Entry, error) {
	entry, name := Named(storedAs), "STORED AS "+storedAs
	if serde != "" {
		class := serde[strings.LastIndexByte(serde, '.')+1:]
		entry = find(func(e *Entry) bool {
			return e.SerDe == class && (storedAs == e.Name || storedAs == Text || storedAs == "")
		})
		name = "ROW FORMAT SERDE '" + serde + "' " + name
	}
	if entry == nil || entry.Reader == nil {
		return nil, errs.Query("the files of a table with %s cannot be read or written", name)
	}
	return entry, nil
}

// ByExtension returns the format that a file's name announces, before any compression, or nil.
func ByExtension(name string) *Entry {
	_, stem := codec.ByExtension(name)
	extension := strings.ToLower(path.Ext(stem))
	return find(func(e *Entry) bool { return slices.Contains(e.Extensions, extension) })
}

// Detect returns the format of a file that starts with head, or nil.
func Detect(head []byte) *Entry {
	return find(func(e *Entry) bool { return e.Magic != "" && strings.HasPrefix(string(head), e.Magic) })
}
