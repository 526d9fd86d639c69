// Package hive reads and writes tables that are folders of files, with a folder for each partition.
//
// No listing outlives its statement, so each query sees the files that are there now. Partitions
// are pruned first, and only those that remain are listed.
package hive

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/format"
	"github.com/oribi-sql/oribi/internal/format/formats"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table"
	"github.com/oribi-sql/oribi/internal/table/hudi"
	"github.com/oribi-sql/oribi/internal/types"
)

func init() { gob.Register(&Table{}) }

// The virtual columns, which follow the partition columns.
var virtualColumns = []table.Column{
	{Field: types.Field{Name: "input__file__name", Type: types.String}, Hidden: true, Partition: true},
	{Field: types.Field{Name: "file__position", Type: types.BigInt}, Hidden: true},
}

// Tables opens the Hive tables of one catalog, and remembers what it has worked out from their definitions.
type Tables struct {
	catalog *catalog.Catalog
	indexes *lru.Cache[string, *index] // by full name
}

// NewTables returns the Hive tables of a catalog.
func NewTables(c *catalog.Catalog) *Tables {
	// A table that another node or engine drops is never forgotten, so only some are kept.
	indexes, _ := lru.New[string, *index](256) // It fails only for a size of 0.
	return &Tables{catalog: c, indexes: indexes}
}

// Open returns a table for one statement.
func (ts *Tables) Open(def *catalog.Table) *Table { return &Table{Def: def, tables: ts} }

// Forget frees what is remembered of a table that is gone.
func (ts *Tables) Forget(def *catalog.Table) { ts.indexes.Remove(def.FullName()) }

// A Table implements table.Table.
type Table struct {
	Def *catalog.Table
	// Fixed, if not nil, gives the files of each of Def.Parts() in place of a listing.
	Fixed [][]storage.FileInfo
	// Percent, if Sampled, is how much of the table's bytes to read.
	Sampled bool
	Percent int
	Seed    int64
	// Narrowed holds the types to read some columns as.
	Narrowed map[int]types.Type

	tables *Tables // nil for files without a definition
	mu     sync.Mutex
	index  *index
	hudi   hudi.Snapshot
	listed map[int][]scan.Split // by position in Def.Parts()
}

// Name implements table.Table.
func (t *Table) Name() string {
	if t.Def.Database == "" {
		return t.Def.Name
	}
	return t.Def.FullName()
}

// Location implements table.Located.
func (t *Table) Location() string {
	if t.Fixed != nil {
		return t.Def.Name
	}
	return t.Def.Location
}

// Columns implements table.Table.
func (t *Table) Columns() []table.Column {
	columns := make([]table.Column, 0, len(t.Def.Columns)+len(t.Def.PartitionColumns)+len(virtualColumns))
	for i, c := range t.Def.AllColumns() {
		columns = append(columns, table.Column{Field: c.Field, Partition: i >= len(t.Def.Columns)})
	}
	for _, c := range virtualColumns {
		if t.Def.Column(c.Name) != nil {
			c.Name = "$" + c.Name // A real column has the name.
		}
		columns = append(columns, c)
	}
	return columns
}

// Sample implements analyzer.Sampler.
func (t *Table) Sample(percent int, seed *int64) table.Table {
	sampled := &Table{Def: t.Def, Fixed: t.Fixed, tables: t.tables, Sampled: true, Percent: percent, Seed: rand.Int64()}
	if seed != nil {
		sampled.Seed = *seed
	}
	return sampled
}

// Narrow implements table.Narrower.
func (t *Table) Narrow(columns map[int]types.Type) { t.Narrowed = columns }

// Splits implements table.Table.
func (t *Table) Splits(ctx context.Context, env *table.Env, filters []*expr.Expr) ([]scan.Split, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.Sampled {
		filters = nil // The sample must not depend on which filters are known.
	}
	wanted, missing, err := t.choose(env, filters)
	if err != nil {
		return nil, err
	}
	if len(missing) > 0 {
		var files [][]storage.FileInfo
		if err := t.whileUnchanged(ctx, func(changed bool) (_ []int, err error) {
			if changed {
				if wanted, missing, err = t.choose(env, filters); err != nil {
					return nil, err
				}
			}
			files, err = t.list(ctx, env.Store, missing)
			return missing, err
		}); err != nil {
			return nil, err
		}
		if t.Sampled {
			sampleFiles(files, t.Percent, t.Seed)
		}
		if err := t.open(ctx, env, missing, files); err != nil {
			return nil, err
		}
	}
	if env.OnPrune != nil && len(t.Def.PartitionColumns) > 0 {
		env.OnPrune("partitions", len(wanted), len(t.Def.Parts()))
	}
	var splits []scan.Split
	for _, part := range wanted {
		splits = append(splits, t.listed[part]...)
	}
	return splits, nil
}

// choose returns the parts that may satisfy filters, and those of them that are not listed yet.
func (t *Table) choose(env *table.Env, filters []*expr.Expr) (wanted, missing []int, err error) {
	if t.index == nil {
		if t.index, err = t.tables.indexOf(t.Def); err != nil {
			return nil, nil, err
		}
	}
	wanted = t.index.prune(env.Options, filters)
	for _, part := range wanted {
		if _, ok := t.listed[part]; !ok {
			missing = append(missing, part)
		}
	}
	return wanted, missing, nil
}

// maxListings bounds how often a table that others keep writing is listed for one scan.
const maxListings = 4

// whileUnchanged runs list, which returns the parts that it listed, until no write has overlapped it. If
// one has committed since the table was looked up, the table moves on to that version, unless files
// of the older one have been handed out.
func (t *Table) whileUnchanged(ctx context.Context, list func(changed bool) ([]int, error)) error {
	if t.tables == nil {
		_, err := list(false)
		return err
	}
	return t.tables.catalog.View(ctx, func() error {
		for listings := 1; ; listings++ {
			parts, listErr := list(listings > 1)
			names := make([]string, len(parts))
			for i, part := range parts {
				names[i] = t.index.parts[part].Name
			}
			current, err := t.tables.catalog.Recheck(ctx, t.Def.Database, t.Def.Name, names)
			switch {
			case err != nil:
				return err
			case current != nil && current.Version == t.index.def.Version:
				return listErr
			case t.listed != nil || !t.Def.SameShape(current) || current.Unreadable != "" || listings == maxListings:
				return errs.New(errs.Retryable, "table %s changed while the query was starting; run it again", t.Name())
			}
			if t.index, err = t.tables.indexOf(current); err != nil {
				return err
			}
		}
	})
}

func (t *Table) list(ctx context.Context, store *storage.Store, parts []int) ([][]storage.FileInfo, error) {
	def, files := t.index.def, make([][]storage.FileInfo, len(parts))
	return files, table.InParallelOn(t.Location(), len(parts), func(i int) (err error) {
		if t.Fixed != nil {
			files[i] = slices.Clone(t.Fixed[parts[i]])
			return nil
		}
		p := t.index.parts[parts[i]]
		dir := def.Directory(p)
		if files[i], err = CurrentFiles(ctx, store, &t.hudi, def, p); err != nil {
			return err
		}
		// A partition's folder may come and go inside its table's, but a location that a user gave must be there.
		if root := rootOf(def, p); len(files[i]) == 0 {
			if _, err := store.Stat(ctx, root); errors.Is(err, fs.ErrNotExist) {
				return errs.Data("a location of table %s does not exist: %s", t.Name(), root)
			}
		}
		if def.Properties["transactional"] == "true" && slices.ContainsFunc(files[i], func(f storage.FileInfo) bool { return storage.Dir(f.Path) != storage.Join(dir) }) {
			return errs.Query("table %s has the base and delta folders of Hive's transactions, which cannot be read yet", t.Name())
		}
		// Jobs leave empty files behind for tasks that had no rows.
		files[i] = slices.DeleteFunc(files[i], func(f storage.FileInfo) bool { return f.Size == 0 })
		return nil
	})
}

// sampleFiles keeps whole files, picked at random, until they make up percent of the bytes.
func sampleFiles(files [][]storage.FileInfo, percent int, seed int64) {
	kept := map[string]bool{}
	for _, f := range table.Sample(slices.Concat(files...), func(f storage.FileInfo) int64 { return f.Size }, percent, seed) {
		kept[f.Path] = true
	}
	for i := range files {
		files[i] = slices.DeleteFunc(files[i], func(f storage.FileInfo) bool { return !kept[f.Path] })
	}
}

// open turns the files of some parts into splits, and remembers them.
func (t *Table) open(ctx context.Context, env *table.Env, parts []int, files [][]storage.FileInfo) error {
	var opened []*dataFile
	var last *binding
	for i, part := range parts {
		p := t.index.parts[part]
		if len(files[i]) > 0 && (last == nil || !last.partition.Layout.Equal(p.Layout) || !maps.Equal(last.partition.Properties, p.Properties)) {
			var err error
			if last, err = bind(t.index.def, p, env.Options); err != nil {
				return err
			}
			for column, narrowed := range t.Narrowed {
				last.layout.Columns[column].Type = narrowed
			}
		}
		for _, info := range files[i] {
			opened = append(opened, &dataFile{index: t.index, part: part, info: info, binding: last})
		}
	}
	splits := make([][]scan.Split, len(opened))
	if err := table.InParallelOn(t.Location(), len(opened), func(i int) (err error) {
		splits[i], err = opened[i].splits(ctx, env)
		return err
	}); err != nil {
		return err
	}
	if t.listed == nil {
		t.listed = make(map[int][]scan.Split, len(parts))
	}
	for _, part := range parts {
		t.listed[part] = nil
	}
	for i, file := range opened {
		t.listed[file.part] = append(t.listed[file.part], splits[i]...)
	}
	return nil
}

// A binding is the format of a partition's files and how it is to read or write them.
type binding struct {
	partition *catalog.Partition
	format    *formats.Entry
	layout    *format.Layout
}

func bind(def *catalog.Table, p *catalog.Partition, opts *options.Options) (*binding, error) {
	entry, err := formats.ForTable(p.Layout.Format, p.Layout.SerDe)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.TrimSpace(def.FullName()+" "+p.Name), err)
	}
	layout := &format.Layout{Columns: catalog.Fields(def.Columns), Properties: Properties(def, p), Options: opts}
	isRaw := entry.Name == formats.JSON && strings.EqualFold(layout.Properties[jsonBinaryFormat], "rawstring")
	for i, c := range def.Columns {
		if isRaw && c.Type.ID == types.BinaryID { // The two have the same vectors.
			layout.Columns[i].Type = types.String
		}
		if len(c.FormerNames) > 0 {
			if layout.FormerNames == nil {
				layout.FormerNames = map[string][]string{}
			}
			layout.FormerNames[c.Name] = c.FormerNames
		}
	}
	return &binding{p, entry, layout}, nil
}

// jsonBinaryFormat says whether BINARY values in JSON are base64 or rawstring.
const jsonBinaryFormat = "json.binary.format"

// Properties returns all that apply to the files of a partition. Its SerDe's win over the table's.
func Properties(def *catalog.Table, p *catalog.Partition) map[string]string {
	properties := map[string]string{}
	for _, layer := range []map[string]string{def.Properties, p.Properties, p.Layout.Properties} {
		maps.Copy(properties, layer)
	}
	return properties
}
