// Package iceberg reads and changes Apache Iceberg tables.
//
// A Table is one snapshot. Its scan prunes manifests and files, opens the rest with the ordinary
// readers, and takes out deleted rows. A Tx writes new files and commits them, and starts over
// from the table's newest state if another commit comes first.
package iceberg

import (
	"cmp"
	"context"
	"encoding/gob"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table"
	"github.com/oribi-sql/oribi/internal/table/iceberg/catalogs"
	"github.com/oribi-sql/oribi/internal/table/iceberg/primitive"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
	"github.com/oribi-sql/oribi/internal/types"
)

func init() {
	gob.Register(&Table{})
	gob.Register(&metadataTable{})
}

// A Virtual is a hidden column. They follow the table's own, in this order.
type Virtual int

// The hidden columns. Those from RowID on exist from format version 3.
const (
	FileName Virtual = iota
	Position
	FileID // with Position, how a Tx is told of a row
	SpecID
	SerializedPartition
	DataSequence
	FirstRowID
	RowID
	LastUpdated
	storedRowID
	storedLastUpdated
)

var virtualColumns = []types.Field{
	{Name: "input__file__name", Type: types.String},
	{Name: "file__position", Type: types.BigInt},
	{Name: "iceberg__file__id", Type: types.BigInt},
	{Name: "partition__spec__id", Type: types.Int},
	{Name: "iceberg__partition__serialized", Type: types.Binary},
	{Name: "iceberg__data__sequence__number", Type: types.BigInt},
	{Name: "iceberg__first__row__id", Type: types.BigInt},
	{Name: "_row_id", Type: types.BigInt},
	{Name: "_last_updated_sequence_number", Type: types.BigInt},
	{Name: "_file_row_id", Type: types.BigInt},
	{Name: "_file_last_updated_sequence_number", Type: types.BigInt},
}

var lineageFields = []spec.Field{
	{ID: spec.RowID, Name: "_row_id", Type: spec.TypeOf(types.BigInt)},
	{ID: spec.LastUpdatedID, Name: "_last_updated_sequence_number", Type: spec.TypeOf(types.BigInt)},
}

// A Table implements table.Table.
type Table struct {
	Title    string
	Meta     *spec.Metadata
	Schema   *spec.Schema
	Snapshot *spec.Snapshot // nil if the table was never written
	Branch   string         // that a Tx commits to
	// Percent, if Sampled, is how much of the table's bytes to read.
	Sampled bool
	Percent int
	Seed    int64
	// If Limited, Only has the paths of the files to read, each with a Roaring bitmap of more rows to leave out.
	Limited bool
	Only    map[string][]byte
	// Narrowed holds the types of some columns with the fields that need not be read.
	Narrowed map[int]types.Type

	keeper catalogs.Keeper // nil if it is only read

	mu       sync.Mutex
	contents *contents
	opener   *opener
	opened   map[int64][]scan.Split // by FileID
}

// Open returns the current snapshot of a table.
func Open(title string, keeper catalogs.Keeper, m *spec.Metadata) *Table {
	return &Table{Title: title, Meta: m, Schema: m.Schema(), Snapshot: m.Current(), Branch: spec.MainBranch, keeper: keeper}
}

// CheckOut turns a table that was just opened to a branch. If it lacks the branch, its first change starts that.
func (t *Table) CheckOut(branch string) error {
	if t.Meta.Refs[branch].Type == spec.Tag {
		return errs.Query("%s of %s is a tag, not a branch; read it with FOR SYSTEM_VERSION AS OF", branch, t.Title)
	}
	t.Branch, t.Snapshot = branch, t.Meta.Head(branch)
	return nil
}

// Name implements table.Table.
func (t *Table) Name() string { return t.Title }

// HasLineage reports whether rows have a RowID and a LastUpdated.
func (t *Table) HasLineage() bool { return t.Meta.Version >= 3 }

// Column returns the position of a hidden column.
func (t *Table) Column(v Virtual) int { return len(t.Schema.Fields) + int(v) }

// Columns implements table.Table.
func (t *Table) Columns() []table.Column {
	columns := make([]table.Column, 0, len(t.Schema.Fields)+len(virtualColumns))
	for _, f := range t.Schema.Fields {
		columns = append(columns, table.Column{Field: f.SQL()})
	}
	for v, f := range virtualColumns {
		if spec.IndexOf(t.Schema.Fields, f.Name) >= 0 {
			f.Name = "$" + f.Name // A real column has the name.
		}
		if Virtual(v) < RowID || t.HasLineage() {
			columns = append(columns, table.Column{Field: f, Hidden: true, Partition: Virtual(v) == FileName})
		}
	}
	return columns
}

func (t *Table) derive() *Table {
	return &Table{Title: t.Title, Meta: t.Meta, Schema: t.Schema, Snapshot: t.Snapshot}
}

// Sample implements analyzer.Sampler.
func (t *Table) Sample(percent int, seed *int64) table.Table {
	sampled := t.derive()
	if sampled.Sampled, sampled.Percent, sampled.Seed = true, percent, rand.Int64(); seed != nil {
		sampled.Seed = *seed
	}
	return sampled
}

// Narrow implements table.Narrower.
func (t *Table) Narrow(columns map[int]types.Type) { t.Narrowed = columns }

// At returns the table as of a snapshot, with the columns that it had then.
func (t *Table) At(s *spec.Snapshot) *Table {
	past := t.derive()
	if past.Snapshot = s; s.SchemaID != nil {
		past.Schema = cmp.Or(t.Meta.SchemaWithID(*s.SchemaID), t.Schema)
	}
	return past
}

// AtRef returns the table as of a tag, or the head of a branch, which has the table's present columns.
func (t *Table) AtRef(name string) (*Table, error) {
	ref, ok := t.Meta.Refs[name]
	if !ok {
		return nil, errs.Query("%s has no branch or tag %.100q", t.Title, name)
	}
	past := t.At(t.Meta.Snapshot(ref.SnapshotID))
	if ref.Type == spec.Branch {
		past.Schema = t.Schema
	}
	return past, nil
}

// SnapshotWithID returns an error if there is none.
func SnapshotWithID(m *spec.Metadata, id int64) (*spec.Snapshot, error) {
	if s := m.Snapshot(id); s != nil {
		return s, nil
	}
	return nil, errs.Query("the table has no snapshot %d; DESCRIBE HISTORY lists those that it has", id)
}

// SnapshotAt returns the snapshot that was current at a time.
func SnapshotAt(m *spec.Metadata, millis int64) (*spec.Snapshot, error) {
	for _, entry := range slices.Backward(m.SnapshotLog) {
		if entry.Time <= millis {
			return SnapshotWithID(m, entry.ID)
		}
	}
	return nil, errs.Query("the table has no snapshot as old as %s UTC", types.AppendTimestamp(nil, Timestamp(millis, primitive.Zone{}).Int))
}

const nanosPerMilli = 1_000_000

// Millis returns the milliseconds since 1970 of a TIMESTAMP on the session's clock.
func Millis(v types.Value, opts *options.Options) int64 {
	if zone := function.SessionZone(opts); zone.ToUTC != nil {
		v.Int, _ = zone.ToUTC(v.Int)
	}
	millis, _ := v.Int.FloorDivMod(nanosPerMilli)
	return millis.Int64()
}

// Timestamp undoes Millis.
func Timestamp(millis int64, zone primitive.Zone) types.Value {
	return primitive.Type{Kind: primitive.TimestampTZ}.Show(types.Value{Int: int128.From(millis).Mul(int128.From(nanosPerMilli))}, zone)
}

// load returns the snapshot's contents, the same for all of a statement.
func (t *Table) load(ctx context.Context, store *storage.Store) (_ *contents, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.contents == nil {
		t.contents, err = loadContents(ctx, store, t.Meta, t.Snapshot)
	}
	return t.contents, err
}

// Files returns the live data files and delete files.
func (t *Table) Files(ctx context.Context, store *storage.Store) ([]*spec.File, error) {
	c, err := t.load(ctx, store)
	if err != nil {
		return nil, err
	}
	data, err := c.dataFiles(ctx)
	return append(data, c.deletes.all...), err
}

// Location implements table.Located.
func (t *Table) Location() string { return t.Meta.Location }

// Splits implements table.Table.
func (t *Table) Splits(ctx context.Context, env *table.Env, filters []*expr.Expr) ([]scan.Split, error) {
	c, err := t.load(ctx, env.Store)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.Sampled {
		filters = nil // The sample must not depend on which filters are known.
	}
	chosen, err := c.choose(ctx, newPruner(t.Schema, filters, env.Options))
	if err != nil {
		return nil, err
	}
	if env.OnPrune != nil && t.Snapshot != nil {
		if all, err := strconv.Atoi(t.Snapshot.Summary["total-data-files"]); err == nil { // A writer need not keep the count.
			env.OnPrune("files", len(chosen), all)
		}
	}
	if t.Sampled {
		chosen = table.Sample(chosen, func(f listedFile) int64 { return f.Bytes }, t.Percent, t.Seed)
	}
	if t.Limited {
		chosen = slices.DeleteFunc(chosen, func(f listedFile) bool { return t.Only[f.Path] == nil })
	}
	if t.opener == nil {
		if t.opener, err = newOpener(t, c, env); err != nil {
			return nil, err
		}
		t.opened = map[int64][]scan.Split{}
	}
	byFile := make([][]scan.Split, len(chosen))
	if err := table.InParallelOn(t.Meta.Location, len(chosen), func(i int) (err error) {
		if byFile[i] = t.opened[chosen[i].id]; byFile[i] == nil {
			byFile[i], err = t.opener.open(ctx, chosen[i])
		}
		return err
	}); err != nil {
		return nil, err
	}
	for i, f := range chosen {
		t.opened[f.id] = byFile[i]
	}
	return slices.Concat(byFile...), nil
}
