package ddl

import (
	"slices"
	"strings"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/statement"
	"github.com/oribi-sql/oribi/internal/table/iceberg/catalogs"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
)

func (t *icebergTable) alter(stmt *ast.AlterTable) (*statement.Work, error) {
	if err := checkKind(t.def, stmt.IsView); err != nil {
		return nil, err
	} else if stmt.Partition != nil {
		return nil, errNotForIceberg
	}
	summary := "Updated table."
	var change func(next *spec.Metadata) error
	switch action := stmt.Action.(type) {
	case *ast.Execute:
		return t.execute(stmt, action)
	case *ast.DropPartitions:
		return t.dropPartitions(stmt, action)
	case *ast.SetProperties:
		return statement.Summary("%s", summary), t.setProperties(stmt, action)
	case *ast.UnsetProperties:
		change = func(next *spec.Metadata) error { return alterLayout(action, &catalog.Layout{}, next.Properties) }
	case *ast.SetPartitionSpec:
		summary, change = "Updated partition spec.", func(next *spec.Metadata) error { return next.SetSpec(partitionFields(action.Spec)) }
	case *ast.SetSortBy:
		return statement.Summary("%s", summary), t.setSortBy(stmt, action.SortBy)
	case *ast.CreateRef:
		change = func(next *spec.Metadata) error { return createRef(next, action, t.Branch) }
	case *ast.DropRef:
		change = func(next *spec.Metadata) error { return dropRef(next, action) }
	default:
		change = func(next *spec.Metadata) error {
			fields, err := t.alterColumns(stmt, next.Schema().Fields)
			if err != nil {
				return err
			}
			if err := next.SetSchema(fields, nil); err != nil {
				return err
			}
			return checkColumns(catalogs.Describe(t.def, next))
		}
	}
	return statement.Summary("%s", summary), t.commit(change)
}

var errNotForIceberg = errs.Query("this form of ALTER TABLE does not apply to an Iceberg table, whose metadata lists its files, formats and partitions")

func (t *icebergTable) setProperties(stmt *ast.AlterTable, action *ast.SetProperties) error {
	var own, ofDefinition ast.Properties
	for _, p := range action.Properties {
		switch {
		case action.SerDe:
			return errNotForIceberg
		case p.Key == catalogs.PurgeProperty || p.Key == rowsProperty || p.Key == "comment" || strings.EqualFold(p.Key, "EXTERNAL"):
			ofDefinition = append(ofDefinition, p)
		case slices.Contains(definitionProperties, p.Key):
			return errs.Query("the property %s says where the table is kept, and cannot be changed", p.Key)
		default:
			own = append(own, p)
		}
	}
	if err := checkProperties(action.Properties); err != nil {
		return err
	}
	if own != nil {
		if err := t.commit(func(next *spec.Metadata) (err error) {
			for i := 0; i < len(own) && err == nil; i++ {
				err = next.SetProperty(own[i].Key, own[i].Value)
			}
			return err
		}); err != nil || ofDefinition == nil {
			return err
		}
	}
	return edit(t.env, stmt.Table, func(_ *catalog.Tx, c *catalog.Change) error {
		delete(c.New.Properties, catalogs.PurgeProperty) // It has set the kind, which may now be set anew.
		err := setTableProperties(c.New, ofDefinition)
		applyPurge(c.New)
		return err
	})
}

// setSortBy keeps ZORDER in the definition, since Iceberg's sort orders cannot express it.
func (t *icebergTable) setSortBy(stmt *ast.AlterTable, order ast.SortBy) error {
	if order.ZOrder && len(order.Columns) == 1 {
		return errZOrderOfOne
	}
	if err := t.commit(func(next *spec.Metadata) error { return next.SetSortColumns(names(order.Columns)) }); err != nil || order.ZOrder == t.def.ZOrder {
		return err
	}
	return edit(t.env, stmt.Table, func(_ *catalog.Tx, c *catalog.Change) error {
		c.New.ZOrder = order.ZOrder
		return nil
	})
}
