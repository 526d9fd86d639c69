package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/oribi-sql/oribi/internal/engine"
	"github.com/oribi-sql/oribi/internal/identity"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A world is one set of tables, loaded into both engines.
type world struct {
	tables        []table
	large         bool
	notNumbers    bool // some values are NaN, which DuckDB compares otherwise
	database, dir string
	session       *engine.Session
	duck          *sql.DB
	duckSetup     []string
}

func newWorld(ctx context.Context, e *engine.Engine, dir string, r round) (*world, error) {
	t := newTape(^uint64(r.id))
	w := &world{large: r.large, notNumbers: t.chance(15), database: fmt.Sprint("world", r.id)}
	w.tables = randomTables(t, w.large, w.notNumbers)
	w.dir = filepath.Join(dir, w.database)
	w.duckSetup = []string{"set default_null_order = 'nulls_last_on_asc_first_on_desc'"}
	var exports []string
	imports := []string{"create database " + w.database, "use " + w.database}
	for at, table := range w.tables {
		var declared, computed []string
		for _, c := range table.columns {
			declared = append(declared, c.sql+" "+c.sqlType)
			computed = append(computed, fmt.Sprintf("cast(%s as %s) as %s", c.formula, c.sqlType, c.sql))
		}
		declared, computed = append(declared, "list array<int>"), append(computed, "cast("+table.list+" as int[]) as list")
		w.duckSetup = append(w.duckSetup, fmt.Sprintf("create table %s as select %s from range(%d) r(i)", table.name, strings.Join(computed, ", "), table.rows))
		folder, files := filepath.Join(w.dir, table.name), 1+t.below(2)
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return nil, err
		}
		if r.large {
			files += 1 + t.below(3)
		}
		for i := range files {
			exports = append(exports, fmt.Sprintf("copy (from %s where rowid * %d // %d = %d) to '%s/%[4]d.parquet' (row_group_size %[6]d)",
				table.name, files, table.rows+1, i, folder, pick(t, 100000, 4096)))
		}
		// Most tables are DuckDB's files. The rest are copied, so that Oribi's writers make the files.
		external := fmt.Sprintf("(%s) stored as parquet location '%s'", strings.Join(declared, ", "), folder)
		if t.chance(30) {
			imports = append(imports, "create external table source_"+table.name+external, copyOf(t, table))
			w.tables[at].list = "" // * leaves it out
		} else {
			imports = append(imports, "create external table "+table.name+external)
		}
	}
	if !r.large {
		// Planning is most of DuckDB's time on tiny tables.
		w.duckSetup = append(w.duckSetup, "pragma disable_optimizer")
	}
	err := w.openDuckDB()
	if err != nil {
		return nil, err
	}
	if _, err := w.duck.Exec(strings.Join(exports, ";")); err != nil {
		return nil, err
	}
	if w.session, err = e.NewSession(identity.User{Name: "difftest"}, nil); err != nil {
		return nil, err
	}
	for _, statement := range imports {
		if _, err := w.askOribi(ctx, statement, nil); err != nil {
			return nil, fmt.Errorf("%s: %w", statement, err)
		}
	}
	return w, nil
}

// copyOf returns the statement that fills a table from its source, in some layout.
func copyOf(t *tape, table table) string {
	layout, columns := pick(t, "", "sort by (a)", "sort by (c, b)"), "*"
	if key := pick(t, table.columns...); key.isCoarse {
		layout, columns = "partitioned by ("+key.sql+")", fmt.Sprintf("* except (%s), %[1]s", key.sql)
	}
	return fmt.Sprintf("create table %s %s stored as %s as select %s from source_%[1]s", table.name, layout, pick(t, "parquet", "parquet", "textfile"), columns)
}

func (w *world) openDuckDB() (err error) {
	if w.duck, err = sql.Open("duckdb", "?threads=1&memory_limit=2GB&autoinstall_known_extensions=false"); err != nil {
		return err
	}
	w.duck.SetMaxOpenConns(1)
	_, err = w.duck.Exec(strings.Join(w.duckSetup, ";"))
	return err
}

func (w *world) close(ctx context.Context) error {
	_, useErr := w.askOribi(ctx, "use default", nil)
	_, dropErr := w.askOribi(ctx, "drop database "+w.database+" cascade", nil)
	return errors.Join(useErr, dropErr, w.duck.Close(), os.RemoveAll(w.dir))
}

// Both engines' rows are spelled alike, as SQL literals with commas between them.

func appendDouble(row []byte, f float64) []byte {
	return strconv.AppendFloat(row, f+0, 'g', 10, 64) // Adding 0 drops the sign of -0.
}

func appendDecimal(row []byte, digits string) []byte {
	if strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	return append(row, digits...)
}

func appendOribiValue(row []byte, t types.Type, v *vector.Vector, i int) []byte {
	if v.IsNull(i) {
		return append(row, "NULL"...)
	}
	switch t.ID {
	case types.FloatID, types.DoubleID:
		return appendDouble(row, vector.Values[float64](v)[i])
	case types.DecimalID:
		return appendDecimal(row, string(vector.AppendText(nil, t, v, i)))
	case types.StringID, types.VarcharID, types.DateID, types.TimestampID:
		return append(vector.AppendText(append(row, '\''), t, v, i), '\'')
	}
	return vector.AppendText(row, t, v, i)
}

func appendDuckValue(row []byte, value any, typeName string) []byte {
	switch v := value.(type) {
	case nil:
		return append(row, "NULL"...)
	case float32:
		return appendDouble(row, float64(v))
	case float64:
		return appendDouble(row, v)
	case []any:
		return append(row, strings.NewReplacer(" ", ",", "<nil>", "NULL").Replace(fmt.Sprint(v))...)
	case string:
		return append(append(append(row, '\''), v...), '\'')
	case time.Time:
		if typeName == "DATE" {
			return v.AppendFormat(row, "'"+time.DateOnly+"'")
		}
		return v.AppendFormat(row, "'"+time.DateTime+"'")
	}
	return appendDecimal(row, fmt.Sprint(value))
}

func (w *world) askOribi(ctx context.Context, statement string, settings map[string]string) (rows []string, err error) {
	q, err := w.session.Start(ctx, statement, settings)
	if err != nil {
		return nil, err
	}
	defer q.Close()
	var row []byte
	for more := true; more && err == nil; {
		more, err = q.Fetch(ctx, 1<<16, func(batch vector.Batch) {
			for i := range batch.Len {
				row = row[:0]
				for c, v := range batch.Columns {
					row = append(appendOribiValue(row, q.Columns[c].Type, v, i), ',')
				}
				rows = append(rows, string(row[:len(row)-1]))
			}
		})
	}
	return rows, err
}

func (w *world) askDuckDB(statement string) ([]string, error) {
	rows, err := w.readDuckDB(statement)
	if err != nil && (strings.Contains(err.Error(), "INTERNAL") || strings.Contains(err.Error(), "FATAL")) {
		// Such an error can leave the database unusable.
		err = errors.Join(err, w.duck.Close(), w.openDuckDB())
	}
	return rows, err
}

func (w *world) readDuckDB(statement string) (rows []string, err error) {
	result, err := w.duck.Query(statement)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, result.Close()) }()
	columns, err := result.ColumnTypes()
	if err != nil {
		return nil, err
	}
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	var row []byte
	for result.Next() {
		if err := result.Scan(targets...); err != nil {
			return nil, err
		}
		row = row[:0]
		for i, v := range values {
			row = append(appendDuckValue(row, v, columns[i].DatabaseTypeName()), ',')
		}
		rows = append(rows, string(row[:len(row)-1]))
	}
	return rows, result.Err()
}

// describe spells out the tables that a query reads.
func (w *world) describe(q query) string {
	var b strings.Builder
	for _, t := range w.tables {
		if !strings.Contains(q.oribi, " "+t.name+" ") {
			continue
		}
		var columns []string
		for _, c := range t.columns {
			columns = append(columns, c.sql+" "+c.sqlType)
		}
		fmt.Fprintf(&b, "create table %s (%s, list array<int>); -- %d rows\n", t.name, strings.Join(columns, ", "), t.rows)
		if w.large || t.rows == 0 {
			continue
		}
		if rows, err := w.askDuckDB("from " + t.name); err == nil {
			fmt.Fprintf(&b, "insert into %s values (%s);\n", t.name, strings.Join(rows, "), ("))
		}
	}
	return b.String()
}
