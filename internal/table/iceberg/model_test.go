package iceberg_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var histories = flag.Int("histories", 3, "how many random histories TestRandomHistories tries")

// A domain is a type with some of its values in rising order, chosen to lie on the edges of
// partitions and of truncated bounds.
type domain struct {
	declared, widened  string
	values, transforms []string
}

var (
	dayTransforms = []string{"%s", "year(%s)", "month(%s)", "day(%s)", "bucket(3, %s)"}
	cutTransforms = []string{"%s", "truncate(2, %s)", "truncate(10, %s)", "bucket(2, %s)"}
	domains       = []domain{
		{"INT", "BIGINT", []string{"-2000000001", "-11", "-10", "-1", "0", "9", "10", "2147483647"}, cutTransforms},
		{"DECIMAL(5,2)", "DECIMAL(20,2)", []string{"-900.01", "-0.10", "-0.01", "0.00", "0.10", "1.28", "999.99"}, cutTransforms},
		{"FLOAT", "DOUBLE", []string{"-1.5", "0", "0.25", "1024"}, []string{"%s"}},
		{"STRING", "", []string{"a", "a/b=c", "sixteen letters.a", "sixteen letters.b", "sixteen letters/", "éé", "éé\U0010FFFF"}, cutTransforms},
		{"DATE", "", []string{"1968-12-31", "1969-11-30", "1969-12-01", "1969-12-31", "1970-01-01", "2024-02-29", "2024-03-01"}, dayTransforms},
		{"TIMESTAMP", "", []string{"1969-11-30 23:59:59.999999000", "1969-12-01 00:00:00", "1969-12-31 23:59:59.999999000", "1970-01-01 00:00:00",
			"2024-02-29 23:59:59.999999000", "2024-03-01 00:00:00"}, append(dayTransforms, "hour(%s)")},
	}
)

// A modelField is a column, or if its name has a dot, a field of the struct s.
type modelField struct {
	id   int
	name string
	domain
}

// A modelRow has, by field id, positions in the field's values. A NULL has no entry.
type modelRow map[int]int

// A state is what a snapshot must show. Its rows are by key, and are never changed in place.
type state struct {
	fields []modelField
	rows   map[int]modelRow
}

// A model makes random changes to table t and to its own idea of t.
type model struct {
	*fixture
	*rand.Rand
	state
	serial      int
	version     int
	partitioned []int    // the fields that the spec is made from
	history     []string // the snapshots that lead up to the current one
	retained    []string // those, and the others that have not expired
	snapshots   map[string]state
}

func pick[T any](m *model, choices []T) T { return choices[m.IntN(len(choices))] }

func (m *model) do(format string, args ...any) {
	m.Helper()
	m.Logf(format+";", args...)
	m.run(fmt.Sprintf(format, args...))
}

func (f modelField) literal(r modelRow) string {
	if at, ok := r[f.id]; ok {
		return fmt.Sprintf("CAST('%s' AS %s)", f.values[at], f.declared)
	}
	return "CAST(NULL AS " + f.declared + ")"
}

func (f modelField) isNested() bool { return strings.HasPrefix(f.name, "s.") }

func (m *model) newRow() modelRow {
	r := modelRow{}
	for _, f := range m.fields {
		if m.IntN(5) > 0 {
			r[f.id] = m.IntN(len(f.values))
		}
	}
	return r
}

// source returns a query with the table's columns, and its rows. Their keys are new, or with reuse, may be old.
func (m *model) source(reuse bool) (string, map[int]modelRow) {
	var selects []string
	rows := map[int]modelRow{}
	for range 1 + m.IntN(6) {
		m.serial++
		key, r := m.serial, m.newRow()
		if old := m.IntN(m.serial); reuse && rows[old] == nil {
			key = old
		}
		var plain, nested []string
		for _, f := range m.fields {
			if f.isNested() {
				nested = append(nested, fmt.Sprintf(", '%s', %s", f.name[2:], f.literal(r)))
			} else {
				plain = append(plain, fmt.Sprintf(", %s AS %s", f.literal(r), f.name))
			}
		}
		selects = append(selects, fmt.Sprintf("SELECT %d AS k, named_struct('k', %[1]d%s) AS s%s", key, strings.Join(nested, ""), strings.Join(plain, "")))
		rows[key] = r
	}
	return strings.Join(selects, " UNION ALL "), rows
}

// condition returns a predicate, and which of some rows meet it.
func (m *model) condition(s state) (string, func(int, modelRow) bool) {
	f, operator := pick(m, s.fields), pick(m, []string{"<", "<=", "=", ">=", ">", "!=", "IS NULL"})
	if operator == "IS NULL" {
		return "t." + f.name + " IS NULL", func(_ int, r modelRow) bool { _, ok := r[f.id]; return !ok }
	}
	bound := m.IntN(len(f.values))
	return fmt.Sprintf("t.%s %s %s", f.name, operator, f.literal(modelRow{f.id: bound})), func(_ int, r modelRow) bool {
		at, ok := r[f.id]
		return ok && map[string]bool{"<": at < bound, "<=": at <= bound, "=": at == bound, ">=": at >= bound, ">": at > bound, "!=": at != bound}[operator]
	}
}

func (m *model) changeRows() {
	where, meets := m.condition(m.state)
	switch m.rows = maps.Clone(m.rows); m.IntN(12) {
	case 0, 1:
		m.do("DELETE FROM t WHERE %s", where)
		maps.DeleteFunc(m.rows, meets)
	case 2, 3:
		f, fresh := pick(m, slices.DeleteFunc(slices.Clone(m.fields), modelField.isNested)), m.newRow()
		m.do("UPDATE t SET %s = %s WHERE %s", f.name, f.literal(fresh), where)
		for key, r := range m.rows {
			if meets(key, r) {
				m.rows[key] = maps.Clone(r)
				delete(m.rows[key], f.id)
				if at, ok := fresh[f.id]; ok {
					m.rows[key][f.id] = at
				}
			}
		}
	case 4, 5, 6:
		query, rows := m.source(true)
		m.do("MERGE INTO t USING (%s) n ON t.k = n.k WHEN MATCHED AND %s THEN DELETE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *", query, where)
		for key, r := range rows {
			if old := m.rows[key]; old != nil && meets(key, old) {
				delete(m.rows, key)
			} else {
				m.rows[key] = r
			}
		}
	case 7:
		m.do("OPTIMIZE TABLE t %s", pick(m, []string{"", "(FILE_SIZE_THRESHOLD_MB=1)", "FILE_SIZE_THRESHOLD_MB=0"}))
	default:
		query, rows := m.source(false)
		m.do("INSERT INTO t %s", query)
		maps.Copy(m.rows, rows)
	}
}

func (m *model) addField(prefix string) {
	m.serial++
	// Few names, so that a dropped one comes back.
	f := modelField{m.serial, m.freeName(prefix), pick(m, domains)}
	m.do("ALTER TABLE t ADD COLUMN %s %s", f.name, f.declared)
	m.fields = append(m.fields, f)
}

func (m *model) freeName(prefix string) string {
	for i := 0; ; i++ {
		if name := fmt.Sprintf("%sc%d", prefix, i); !slices.ContainsFunc(m.fields, func(f modelField) bool { return f.name == name }) {
			return name
		}
	}
}

func (m *model) changeDefinition() {
	m.fields = slices.Clone(m.fields)
	at := m.IntN(len(m.fields))
	f := &m.fields[at]
	prefix := f.name[:strings.Index(f.name, "c")]
	switch m.IntN(9) {
	case 0:
		m.addField(pick(m, []string{"", "s."}))
	case 1:
		if at > 0 && !slices.Contains(m.partitioned, f.id) { // The first stays, for UPDATE.
			m.do("ALTER TABLE t DROP COLUMN %s", f.name)
			m.fields = slices.Delete(m.fields, at, at+1)
		}
	case 2:
		name := m.freeName(prefix)
		m.do("ALTER TABLE t RENAME COLUMN %s TO %s", f.name, name[len(prefix):])
		f.name = name
	case 3:
		if f.widened != "" {
			m.do("ALTER TABLE t CHANGE %s %s %s", f.name, f.name[len(prefix):], f.widened)
			f.declared = f.widened
		}
	case 4, 5:
		var spec []string
		m.partitioned = nil
		for _, i := range m.Perm(len(m.fields))[:min(m.IntN(3), len(m.fields))] {
			spec, m.partitioned = append(spec, fmt.Sprintf(pick(m, m.fields[i].transforms), m.fields[i].name)), append(m.partitioned, m.fields[i].id)
		}
		m.do("ALTER TABLE t SET PARTITION SPEC (%s)", strings.Join(spec, ", "))
	case 6:
		m.do("ALTER TABLE t SORT BY %s (%s, k)", pick(m, []string{"LEXICAL", "ZORDER"}), m.fields[0].name)
	case 7:
		m.do("ALTER TABLE t SET TBLPROPERTIES ('write.%s.mode'='%s')", pick(m, []string{"delete", "update", "merge"}), pick(m, []string{"copy-on-write", "merge-on-read"}))
	case 8:
		m.version = min(m.version+m.IntN(2), 3)
		m.do("ALTER TABLE t SET TBLPROPERTIES ('format-version'='%d')", m.version)
	}
}

func (m *model) changeHistory() {
	switch m.IntN(4) {
	case 0:
		m.history = m.history[:1+m.IntN(len(m.history))]
		m.do("ALTER TABLE t EXECUTE ROLLBACK(%s)", m.history[len(m.history)-1])
		m.rows = m.snapshots[m.history[len(m.history)-1]].rows
	case 1:
		tagged, head := pick(m, m.history), m.history[len(m.history)-1]
		m.do("ALTER TABLE t CREATE OR REPLACE TAG kept AS OF VERSION %s; ALTER TABLE t EXECUTE EXPIRE_SNAPSHOTS('2999-01-01')", tagged)
		m.history, m.retained = []string{head}, []string{head, tagged}
	case 2:
		m.do("ALTER TABLE t EXECUTE REMOVE_ORPHAN_FILES('2999-01-01')")
	case 3:
		before := m.state
		m.do("ALTER TABLE t CREATE OR REPLACE BRANCH draft; SET ICEBERG_BRANCH=draft")
		m.changeRows()
		m.verify("", m.state)
		m.do("SET ICEBERG_BRANCH=''")
		if m.verify("", before); m.IntN(3) == 0 {
			m.state = before
		} else {
			m.do("ALTER TABLE t EXECUTE FAST_FORWARD('main', 'draft')")
		}
	}
}

// verify compares all rows, and those that meet some condition, with a state.
func (m *model) verify(asOf string, s state) {
	m.Helper()
	where, meets := m.condition(s)
	columns := "t.k, t.s.k"
	for _, f := range s.fields {
		columns += ", t." + f.name
	}
	var all, some []string
	for _, key := range slices.Sorted(maps.Keys(s.rows)) {
		line := fmt.Sprint(key, " | ", key)
		for _, f := range s.fields {
			if at, ok := s.rows[key][f.id]; ok {
				line += " | " + f.values[at]
			} else {
				line += " | NULL"
			}
		}
		if all = append(all, line); meets(key, s.rows[key]) {
			some = append(some, line)
		}
	}
	m.expect(fmt.Sprintf("SELECT %s FROM t %s ORDER BY 1", columns, asOf), strings.Join(all, ", "))
	m.expect(fmt.Sprintf("SELECT %s FROM t %s WHERE %s ORDER BY 1", columns, asOf, where), strings.Join(some, ", "))
	m.expect("SELECT count(*) FROM t "+asOf, fmt.Sprint(len(all)))
}

// TestRandomHistories compares a table with a model after each of a series of random statements.
func TestRandomHistories(t *testing.T) {
	for seed := range uint64(*histories) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &model{fixture: open(t, t.TempDir()), Rand: rand.New(rand.NewPCG(seed, 0)), version: int(seed%3) + 1,
				state: state{rows: map[int]modelRow{}}, snapshots: map[string]state{}}
			m.do("CREATE TABLE t (k INT, s STRUCT<k:INT>) STORED AS ICEBERG TBLPROPERTIES ('format-version'='%d', 'iceberg.catalog'='%s', 'commit.manifest.min-count-to-merge'='4')",
				m.version, pick(m, []string{"hive.catalog", "hadoop.tables"}))
			m.addField("")
			m.addField("")
			m.addField("s.")
			for range 60 {
				switch choice := m.IntN(10); {
				case choice < 6 || m.history == nil:
					m.changeRows()
				case choice < 9:
					m.changeDefinition()
				default:
					m.changeHistory()
				}
				m.verify("", m.state)
				head := m.run("SELECT snapshot_id FROM default.t.refs WHERE name = 'main'")
				if _, known := m.snapshots[head]; !known && head != "" {
					m.history, m.retained, m.snapshots[head] = append(m.history, head), append(m.retained, head), m.state
				}
				if head != "" {
					past := pick(m, m.retained)
					m.verify("FOR SYSTEM_VERSION AS OF "+past, m.snapshots[past])
				}
			}
		})
	}
}
