package ddl

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/exec"
	"github.com/oribi-sql/oribi/internal/sql/analyzer"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/statement"
	"github.com/oribi-sql/oribi/internal/table/iceberg"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
	"github.com/oribi-sql/oribi/internal/types"
)

func refType(isTag bool) string {
	if isTag {
		return spec.Tag
	}
	return spec.Branch
}

func createRef(m *spec.Metadata, action *ast.CreateRef, from string) (err error) {
	ref, exists := m.Refs[action.Name]
	switch wanted := refType(action.IsTag); {
	case exists && action.IfNotExists && ref.Type == wanted:
		return nil
	case exists && (!action.OrReplace || ref.Type != wanted), action.Name == spec.MainBranch && action.IsTag:
		return errs.Query("the table already has a %s called %s", cmp.Or(ref.Type, spec.Branch), action.Name)
	}
	s := m.Head(from)
	if action.Snapshot != nil {
		if s, err = iceberg.SnapshotWithID(m, *action.Snapshot); err != nil {
			return err
		}
	}
	if s == nil {
		return errs.Query("the table has no snapshot yet for %s to point to", action.Name)
	}
	if ref.SnapshotID, ref.Type = s.ID, refType(action.IsTag); action.Name == spec.MainBranch {
		m.SetHead(spec.MainBranch, s.ID)
	}
	m.Refs[action.Name] = ref
	return nil
}

func dropRef(m *spec.Metadata, action *ast.DropRef) error {
	switch ref, exists := m.Refs[action.Name]; {
	case action.Name == spec.MainBranch:
		return errs.Query("the branch %s cannot be dropped", action.Name)
	case !exists && action.IfExists:
	case ref.Type != refType(action.IsTag):
		return errs.Query("the table has no %s called %s", refType(action.IsTag), action.Name)
	}
	delete(m.Refs, action.Name)
	return nil
}

// millis evaluates a point in time.
func (t *icebergTable) millis(stmt ast.Statement, e ast.Expr) (int64, error) {
	v, err := t.env.KeyValue(stmt, e, catalog.Column{Field: types.Field{Name: "time", Type: types.Timestamp}})
	if err != nil || v.Null {
		return 0, &ast.Error{SQL: stmt.SQL(), Pos: e.Position(), Err: errs.Query("expected a constant TIMESTAMP")}
	}
	return iceberg.Millis(v, t.env.Options), nil
}

func (t *icebergTable) execute(stmt *ast.AlterTable, call *ast.Execute) (*statement.Work, error) {
	is := func(procedure string, args int) bool { return call.Procedure == procedure && len(call.Args) == args }
	switch {
	case is("rollback", 1):
		return t.rollback(stmt, call.Args[0])
	case is("fast_forward", 2):
		return t.fastForward(stmt, call.Args)
	case is("repair_metadata", 0):
		return t.maintain("%d missing data file(s) have been removed from the table.", (*iceberg.Tx).ForgetMissingFiles), nil
	case is("expire_snapshots", 1):
		before, err := t.millis(stmt, call.Args[0])
		return t.maintain("%d snapshot(s) have been expired.", func(tx *iceberg.Tx) (int, error) { return tx.ExpireSnapshots(before) }), err
	case is("remove_orphan_files", 1):
		users, err := t.env.Catalog.LocatedIn(t.env.Ctx, t.def.Location)
		if err != nil {
			return nil, err
		} else if len(users) > 1 {
			return nil, errs.Query("%s share a folder, so files that one of them does not refer to may be another's", strings.Join(users, " and "))
		}
		before, err := t.millis(stmt, call.Args[0])
		return t.maintain("%d orphan file(s) have been removed.", func(tx *iceberg.Tx) (int, error) { return tx.RemoveOrphans(before) }), err
	}
	return nil, errs.Query("EXECUTE takes ROLLBACK(snapshot or time), EXPIRE_SNAPSHOTS(time), REMOVE_ORPHAN_FILES(time), FAST_FORWARD('branch', 'to') or REPAIR_METADATA()")
}

// maintain returns the work of a procedure whose summary gives a count.
func (t *icebergTable) maintain(summary string, procedure func(*iceberg.Tx) (int, error)) *statement.Work {
	work := statement.TextTable("summary")
	work.Run = func(exec.Output) error {
		return t.env.Change(t.Table, func(tx *iceberg.Tx) error {
			n, err := procedure(tx)
			work.AddText(fmt.Sprintf(summary, n))
			return err
		})
	}
	return work
}

// fastForward moves a branch to the head of another, if that loses none of its commits.
func (t *icebergTable) fastForward(stmt *ast.AlterTable, args []ast.Expr) (*statement.Work, error) {
	var names [2]string
	for i, arg := range args {
		literal, err := analyzer.Constant(t.env.Analyzer(false), stmt.SQL(), arg)
		if err != nil {
			return nil, err
		} else if names[i] = literal.Value.Str; !literal.Type.IsText() {
			return nil, errs.Query("FAST_FORWARD takes the names of two branches, in quotes")
		}
	}
	branch, to := names[0], names[1]
	return statement.Summary("Branch has been fast-forwarded."), t.commit(func(next *spec.Metadata) error {
		target, found := next.Refs[to]
		if !found {
			return errs.Query("%s has no branch or tag %.100q", t.Name(), to)
		} else if next.Refs[branch].Type != spec.Branch && branch != spec.MainBranch {
			return errs.Query("%s has no branch %.100q", t.Name(), branch)
		}
		head := next.Head(branch)
		for s := range next.Ancestry(next.Snapshot(target.SnapshotID)) {
			if head == nil || s.ID == head.ID {
				next.SetHead(branch, target.SnapshotID)
				return nil
			}
		}
		return errs.Query("%s does not lead up to %s, so a fast-forward could lose its commits; MERGE the rows instead", branch, to)
	})
}

func (t *icebergTable) rollback(stmt *ast.AlterTable, to ast.Expr) (*statement.Work, error) {
	literal, err := analyzer.Constant(t.env.Analyzer(false), stmt.SQL(), to)
	if err != nil {
		return nil, err
	}
	wanted := func(s *spec.Snapshot) bool { return s.ID == literal.Value.Int.Int64() }
	if !literal.Type.IsInteger() {
		before, err := t.millis(stmt, to)
		if err != nil {
			return nil, err
		}
		wanted = func(s *spec.Snapshot) bool { return s.Time < before }
	}
	return statement.Summary("Rollback executed."), t.commit(func(next *spec.Metadata) error {
		for s := range next.Ancestry(next.Head(t.Branch)) {
			if wanted(s) {
				next.SetHead(t.Branch, s.ID)
				return nil
			}
		}
		return errs.Query("cannot roll %s back to %s: no such snapshot leads up to the current one; see DESCRIBE HISTORY", t.Name(), literal)
	})
}
