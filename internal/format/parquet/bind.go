package parquet

import (
	"strings"
	"time"

	"github.com/google/uuid"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/adapt"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A binding says how to read a field of a table from a file.
type binding struct {
	sqlType  types.Type
	node     *node      // nil if the file lacks the field
	children []*binding // as in a vector of sqlType
	// witness is a leaf that is read only to learn the shape of a nested field, when no other is.
	witness *binding

	// Leaves.
	annotation annotation
	converter  *adapt.Converter
}

// bind returns how to read node n as type want.
func (f *file) bind(n *node, want types.Type, opts *options.Options) (*binding, error) {
	b := &binding{sqlType: want, node: n}
	switch {
	case n == nil || n.sqlType.ID == types.NullID:
		b.node = nil
		return b, nil
	case want.IsCollection() && n.sqlType.IsCollection():
		element := n.children[0]
		if wantStruct := want.Element().ID == types.StructID; n.otherElement != nil && wantStruct != (element.sqlType.ID == types.StructID) {
			element = n.otherElement
		}
		var child *binding
		var err error
		if want.ID == types.MapID && element.sqlType.ID == types.StructID {
			child, err = f.bindFields(element, want.Element(), []int{0, 1}, opts)
		} else {
			child, err = f.bind(element, want.Element(), opts)
		}
		if err != nil {
			return nil, err
		}
		b.children = []*binding{child}
		return f.witnessed(b, opts)
	case want.ID == types.StructID && n.sqlType.ID == types.StructID:
		return f.bindFields(n, want, adapt.MatchFields(want.Fields, n.sqlType.Fields, opts.ParquetSchemaResolution), opts)
	case want.IsNested() || n.sqlType.IsNested():
		return nil, adapt.Mismatch(n.sqlType, want)
	}
	b.annotation, b.converter = annotationOf(n.element), adapt.NewConverter(opts)
	stored, err := f.interpret(b, opts)
	if err != nil {
		return nil, err
	}
	return b, b.converter.Between(stored, want)
}

func (f *file) bindFields(n *node, want types.Type, positions []int, opts *options.Options) (*binding, error) {
	children, err := columnar.Bind(want.Fields, positions, n.children, opts, f.bind).All()
	if err != nil {
		return nil, err
	}
	return f.witnessed(&binding{sqlType: want, node: n, children: children}, opts)
}

func (f *file) witnessed(b *binding, opts *options.Options) (*binding, error) {
	for _, child := range b.children {
		if child.node != nil {
			return b, nil
		}
	}
	leaf := f.leaves[b.node.column]
	b.witness = &binding{sqlType: physicalTypes[leaf.element.Type.V], node: leaf, converter: adapt.NewConverter(opts)}
	return b, nil
}

// interpret adds the steps that give a leaf's stored values their meaning, and returns the type
// that they then have. Dates, times and UUIDs may also be read as the integers or bytes they are.
func (f *file) interpret(b *binding, opts *options.Options) (types.Type, error) {
	note, physical, c := b.annotation, b.node.element.Type.V, b.converter
	switch {
	case b.sqlType.IsInteger() && (note.unitNanos != 0 || note.sqlType.ID == types.DateID):
		return physicalTypes[physical], nil
	case note.unsigned && physical == spec.Int32:
		c.Unsigned(32)
	case note.unsigned:
		c.Unsigned(64)
	case note.uuid && b.sqlType.IsText():
		c.Then(spellUUIDs)
	case note.sqlType.ID == types.DateID:
		if proleptic, _ := f.property("writer.date.proleptic"); proleptic == "false" || f.sparkUsedOldCalendar("3.0", "legacyDateTime") {
			c.RebaseDates()
		}
	case note.sqlType.ID == types.TimestampID:
		return note.sqlType, f.interpretTimestamps(b, opts)
	case note.unitNanos != 0:
		c.Then(spellTimes(note.unitNanos))
	case note.sqlType.ID == types.BinaryID && physical < spec.ByteArray:
		return note.sqlType, errs.Data("the file stores a DECIMAL whose scale is not from 0 to %d", types.MaxPrecision)
	}
	return note.sqlType, nil
}

func (f *file) interpretTimestamps(b *binding, opts *options.Options) error {
	c, isInt96 := b.converter, b.node.element.Type.V == spec.Int96
	if !isInt96 {
		c.Multiply(int128.From(b.annotation.unitNanos))
	}
	zone := func(key string) (*time.Location, error) {
		name, _ := f.property(key)
		if name == "" {
			return opts.Location(), nil
		}
		location, err := adapt.JavaZone(name)
		if err != nil {
			return nil, errs.Data("the file's %s: %w", key, err)
		}
		return location, nil
	}
	if isInt96 && f.sparkUsedOldCalendar("3.1", "legacyINT96") || b.annotation.instant && f.sparkUsedOldCalendar("3.0", "legacyDateTime") {
		writerZone, err := zone("org.apache.spark.timeZone")
		if err != nil {
			return err
		}
		c.RebaseInstants(writerZone)
	}
	_, bySpark := f.property("org.apache.spark.version")
	_, byHive := f.property("writer.time.zone")
	switch {
	case isInt96 && byHive: // Hive moves a local time to UTC from the zone that it runs in
		writerZone, err := zone("writer.time.zone")
		if err != nil {
			return err
		}
		c.InZone(writerZone)
	case b.annotation.instant, isInt96 && bySpark,
		isInt96 && opts.ConvertLegacyHiveParquetUTCTimestamps && strings.HasPrefix(f.meta.CreatedBy, "parquet-mr"):
		c.InZone(opts.Location())
	}
	return nil
}

// sparkUsedOldCalendar reports whether the writer was a Spark from before the version that changed
// calendars, or a later one that set the flag for the old calendar.
func (f *file) sparkUsedOldCalendar(changedIn, flag string) bool {
	release, bySpark := f.property("org.apache.spark.version")
	_, flagged := f.property("org.apache.spark." + flag)
	return flagged || bySpark && strings.IndexByte(release, '.') == 1 && release < changedIn
}

func spellUUIDs(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
	out := vector.Make[vector.Str](a, v.Len)
	for row := range out {
		id, err := uuid.FromBytes(v.Str(row).Bytes())
		if err != nil {
			return nil, errs.Data("%w", err)
		}
		out[row] = a.Text(id.String())
	}
	return vector.Of(a, out), nil
}

// spellTimes shows times of day as text, since SQL here has no type for them.
func spellTimes(unitNanos int64) adapt.Step {
	return func(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
		out := vector.Make[vector.Str](a, v.Len)
		var text []byte
		for row, units := range vector.Int64s(a, v) {
			if units < 0 || units > types.NanosPerDay/unitNanos {
				return nil, errs.Data("%d is not a time of day", units)
			}
			text = time.Unix(0, units*unitNanos).UTC().AppendFormat(text[:0], "15:04:05.999999999")
			if units*unitNanos == types.NanosPerDay {
				text = append(text[:0], "24:00:00"...)
			}
			out[row] = a.Str(text)
		}
		return vector.Of(a, out), nil
	}
}
