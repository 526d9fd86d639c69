package spec

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/table/iceberg/primitive"
	"github.com/oribi-sql/oribi/internal/types"
)

// The methods here change a new Metadata or a Successor.

// New starts the metadata of a table. It needs SetSchema and SetSpec.
func New() *Metadata {
	return &Metadata{Version: 1, UUID: uuid.NewString(), LastUpdated: time.Now().UnixMilli(), LastPartitionID: firstPartitionID - 1,
		SortOrders: []*SortOrder{{Fields: []SortField{}}}, Properties: map[string]string{}, Refs: map[string]Ref{}}
}

// TypeOf returns the type that holds the values of a SQL type. Its fields have no ids yet.
func TypeOf(t types.Type) Type {
	if !t.IsNested() {
		return Type{Type: primitive.Of(t)}
	}
	nested := Type{Nested: t.ID}
	for _, f := range t.Fields {
		nested.Fields = append(nested.Fields, Field{Name: f.Name, Type: TypeOf(f.Type), Doc: f.Comment})
	}
	if t.ID == types.ArrayID {
		nested.Fields[0].Name = "element"
	}
	nested.Fields[0].Required = t.ID == types.MapID
	return nested
}

// Unnumbered returns a copy of fields without ids.
func Unnumbered(fields []Field) []Field {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].ID, fields[i].Type.Fields = 0, Unnumbered(fields[i].Type.Fields)
	}
	return fields
}

// Evolve returns wanted with the ids of old. Fields of structs are paired by name: those that are
// left out are dropped, and the others are new.
func Evolve(old, wanted Type) (Type, error) {
	if old.Nested != wanted.Nested || !old.PromotesTo(wanted.Type) {
		return old, errs.Query("%s cannot become %s: Iceberg only widens INT to BIGINT, FLOAT to DOUBLE, and the precision of a DECIMAL", old.SQL(), wanted.SQL())
	}
	wanted.Fields = slices.Clone(wanted.Fields)
	for i, f := range wanted.Fields {
		at := IndexOf(old.Fields, f.Name)
		if at < 0 {
			continue
		}
		kept := old.Fields[at]
		if kept.Doc = cmp.Or(f.Doc, kept.Doc); !kept.Type.SQL().Equal(f.Type.SQL()) { // Else a type that SQL cannot spell stays.
			var err error
			if kept.Type, err = Evolve(kept.Type, f.Type); err != nil {
				return old, fmt.Errorf("field %s: %w", f.Name, err)
			}
		}
		wanted.Fields[i] = kept
	}
	return wanted, nil
}

// number gives ids to the fields that lack one, level by level as other writers do.
func (m *Metadata) number(fields []Field) ([]Field, error) {
	fields = slices.Clone(fields)
	for i, f := range fields {
		if IndexOf(fields, f.Name) < i {
			return nil, errs.Query("the table would have two columns named %s", f.Name)
		}
		if m.Version < 3 && (f.Type.InNanos() || f.Type.Kind == primitive.Unknown || f.InitialDefault != nil || f.WriteDefault != nil) {
			return nil, errs.Query("column %s: a DEFAULT, and timestamps in nanoseconds, need 'format-version'='3'", f.Name)
		}
		if f.ID == 0 {
			m.LastColumnID++
			fields[i].ID = m.LastColumnID
		}
	}
	for i := range fields {
		var err error
		if fields[i].Type.Fields, err = m.number(fields[i].Type.Fields); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// SetSchema makes fields the columns, and those named in key the primary key. A nil key keeps it.
func (m *Metadata) SetSchema(fields []Field, key []string) (err error) {
	s := &Schema{Type: "struct"}
	if s.Fields, err = m.number(fields); err != nil {
		return err
	}
	if len(fields) == 0 {
		return errs.Query("a table needs at least one column")
	}
	old := m.Schema()
	if old != nil && key == nil {
		s.Identifiers = old.Identifiers
	}
	for _, name := range key {
		at := IndexOf(s.Fields, name)
		if at < 0 {
			return errs.Query("the primary key names %s, which is not a column", name)
		}
		s.Identifiers = append(s.Identifiers, s.Fields[at].ID)
	}
	for _, id := range s.Identifiers {
		if f := Find(s.Fields, id); f == nil {
			return errs.Query("a column of the primary key cannot be dropped")
		} else if !f.Required || f.Type.Nested != 0 || f.Type.SQL().IsFloating() {
			return errs.Query("column %s of the primary key must be NOT NULL, and neither nested nor floating-point", f.Name)
		}
	}
	if old != nil {
		if err := m.checkDropped(old, s); err != nil {
			return err
		}
	}
	for _, known := range m.Schemas {
		if reflect.DeepEqual(known.Fields, s.Fields) && slices.Equal(known.Identifiers, s.Identifiers) {
			m.SchemaID = known.ID
			return nil
		}
		s.ID = max(s.ID, known.ID+1)
	}
	m.Schemas, m.SchemaID = append(m.Schemas, s), s.ID
	return nil
}

func (m *Metadata) checkDropped(old, next *Schema) error {
	dropped := func(id int) bool { return Find(old.Fields, id) != nil && Find(next.Fields, id) == nil }
	for _, f := range m.Spec(m.SpecID).Fields {
		if f.Transform.Name != primitive.Void && dropped(f.SourceID) {
			return errs.Query("the table is partitioned by %s; first SET PARTITION SPEC without it", Find(old.Fields, f.SourceID).Name)
		}
	}
	if order := m.SortOrder(); order != nil {
		m.setOrder(slices.DeleteFunc(slices.Clone(order.Fields), func(f SortField) bool { return dropped(f.SourceID) }))
	}
	return nil
}

// scalarColumn returns, under its dotted name, a field that rows can be partitioned or sorted by.
func (m *Metadata) scalarColumn(name string) (Field, error) {
	found := Named(m.Schema().Fields, name)
	if found == nil || found.Type.Nested != 0 {
		return Field{}, errs.Query("the table has no scalar column %s", name)
	}
	column := *found
	column.Name = strings.Join(Names(m.Schema().Fields, found.ID), ".")
	return column, nil
}

// SetSpec makes the table partitioned by fields, of which each has its Transform, and its column as Name.
func (m *Metadata) SetSpec(wanted []PartitionField) error {
	fields := []PartitionField{}
	for _, f := range wanted {
		column, err := m.scalarColumn(f.Name)
		if err != nil {
			return err
		}
		if f.SourceID = column.ID; !f.Transform.Fits(column.Type.Type) {
			return errs.Query("column %s is %s, which cannot be partitioned by %s", f.Name, column.Type.SQL(), f.Transform)
		}
		for _, other := range fields {
			if other.SourceID == f.SourceID && (other.Transform == f.Transform || other.Transform.IsTemporal() && f.Transform.IsTemporal()) {
				return errs.Query("column %s is partitioned by both %s and %s; keep one", f.Name, other.Transform, f.Transform)
			}
		}
		fields = append(fields, m.identify(f, column, fields))
	}
	if old := m.Spec(m.SpecID); old != nil && m.Version == 1 {
		fields = keepPlaces(old.Fields, fields)
	}
	if keys := m.Schema().Identifiers; len(keys) > 0 {
		for _, f := range fields {
			if f.Transform.Name != primitive.Void && !slices.Contains(keys, f.SourceID) {
				return errs.Query("partition field %s is not made from the primary key, so one key could be in two partitions", f.Name)
			}
		}
	}
	s := &PartitionSpec{Fields: fields}
	for _, known := range m.Specs {
		if slices.Equal(known.Fields, fields) {
			m.SpecID = known.ID
			return nil
		}
		s.ID = max(s.ID, known.ID+1)
	}
	m.Specs, m.SpecID = append(m.Specs, s), s.ID
	return nil
}

// identify gives a partition field the name and id that it had before, or new ones.
func (m *Metadata) identify(f PartitionField, column Field, siblings []PartitionField) PartitionField {
	var known []PartitionField
	for _, s := range m.Specs {
		if m.Version > 1 || s.ID == m.SpecID { // In version 1, a field that was removed stays void.
			known = append(known, s.Fields...)
		}
	}
	for _, k := range slices.Backward(known) {
		if k.SourceID == f.SourceID && k.Transform == f.Transform && !slices.ContainsFunc(siblings, func(s PartitionField) bool { return s.ID == k.ID || s.Name == k.Name }) {
			return k
		}
	}
	m.LastPartitionID++
	f.ID, f.Name = m.LastPartitionID, column.Name
	if f.Transform.Name != primitive.Identity {
		f.Name += "_" + cmp.Or(map[string]string{primitive.Truncate: "trunc", primitive.Void: "null"}[f.Transform.Name], f.Transform.Name)
	}
	if f.Transform.Name != primitive.Identity && IndexOf(m.Schema().Fields, f.Name) >= 0 ||
		slices.ContainsFunc(slices.Concat(known, siblings), func(k PartitionField) bool { return k.Name == f.Name }) {
		f.Name = fmt.Sprintf("%s_%d", f.Name, f.ID)
	}
	return f
}

// keepPlaces follows version 1, in which fields never move: one that is removed becomes void.
func keepPlaces(old, wanted []PartitionField) []PartitionField {
	fields := append([]PartitionField{}, old...)
	for i, f := range fields {
		if !slices.Contains(wanted, f) {
			fields[i].Transform = primitive.Transform{Name: primitive.Void}
		}
	}
	for _, f := range wanted {
		if !slices.Contains(fields, f) {
			fields = append(fields, f)
		}
	}
	return fields
}

// SetSortColumns asks writers to sort by columns, ascending.
func (m *Metadata) SetSortColumns(names []string) error {
	fields := []SortField{}
	for _, name := range names {
		column, err := m.scalarColumn(name)
		if err != nil {
			return err
		}
		fields = append(fields, SortField{Transform: primitive.Transform{Name: primitive.Identity}, SourceID: column.ID, Direction: "asc", NullOrder: "nulls-last"})
	}
	m.setOrder(fields)
	return nil
}

func (m *Metadata) setOrder(fields []SortField) {
	order := &SortOrder{Fields: fields}
	for _, known := range m.SortOrders {
		if slices.Equal(known.Fields, fields) {
			m.SortOrderID = known.ID
			return
		}
		if len(fields) > 0 { // The id 0 is reserved for no order.
			order.ID = max(order.ID, known.ID+1)
		}
	}
	m.SortOrders, m.SortOrderID = append(m.SortOrders, order), order.ID
}

// SetHead moves a branch to a snapshot, or starts it there.
func (m *Metadata) SetHead(branch string, id int64) {
	ref := m.Refs[branch]
	ref.SnapshotID, ref.Type = id, Branch
	if m.Refs[branch] = ref; branch == MainBranch {
		m.SnapshotLog = append(m.SnapshotLog, SnapshotLogged{m.LastUpdated, id})
	}
}

// RemoveSnapshots forgets snapshots and their statistics.
func (m *Metadata) RemoveSnapshots(gone func(id int64) bool) {
	m.Snapshots = slices.DeleteFunc(m.Snapshots, func(s *Snapshot) bool { return gone(s.ID) })
	m.Statistics = slices.DeleteFunc(m.Statistics, func(s *Statistics) bool { return gone(s.SnapshotID) })
	m.PartitionStatistics = slices.DeleteFunc(m.PartitionStatistics, func(s *Statistics) bool { return gone(s.SnapshotID) })
	// A gap in the log would make time travel pick the wrong snapshot, so all before it goes too.
	for i, entry := range slices.Backward(m.SnapshotLog) {
		if gone(entry.ID) {
			m.SnapshotLog = m.SnapshotLog[i+1:]
			break
		}
	}
}
