package orc

import (
	"strconv"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/adapt"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/types"
)

const maxSchemaDepth = 100

// A kind is an ORC type.
type kind int64

const (
	kindBoolean kind = iota
	kindByte
	kindShort
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindString
	kindBinary
	kindTimestamp
	kindList
	kindMap
	kindStruct
	kindUnion
	kindDecimal
	kindDate
	kindVarchar
	kindChar
	kindInstant
)

var primitiveTypes = map[kind]types.Type{kindBoolean: types.Boolean, kindByte: types.TinyInt, kindShort: types.SmallInt, kindInt: types.Int,
	kindLong: types.BigInt, kindFloat: types.Float, kindDouble: types.Double, kindString: types.String, kindBinary: types.Binary,
	kindTimestamp: types.Timestamp, kindDate: types.Date, kindVarchar: types.String, kindChar: types.String, kindInstant: types.Timestamp,
	kindDecimal: types.Decimal(types.MaxPrecision, 10)}

// A node is a column of a file, at any depth.
type node struct {
	column   int
	kind     kind
	fieldID  int32
	sqlType  types.Type
	anyScale bool // a decimal of Hive 0.11, whose values each have their own scale
	micros   bool // a local timestamp of Spark, stored as a count of microseconds
	children []*node
}

// schemaParser relies on types being listed in pre-order, which also rules out cycles.
type schemaParser struct {
	described []message
	next      int
}

func parseSchema(described []message) (*node, error) {
	root, err := (&schemaParser{described: described}).parse(0)
	if err == nil && root.kind != kindStruct {
		return nil, errs.Data("the rows of the ORC file are %s values, not records with columns", root.sqlType)
	}
	return root, err
}

func (p *schemaParser) parse(depth int) (*node, error) {
	if depth > maxSchemaDepth {
		return nil, errs.Data("the ORC schema is nested more than %d deep", maxSchemaDepth)
	}
	if p.next == len(p.described) {
		return nil, errMetadata
	}
	m := p.described[p.next]
	n := &node{column: p.next, kind: kind(m.count(typeKind))}
	p.next++
	subtypes, err := m.numbers(typeSubtypes)
	if err != nil {
		return nil, err
	}
	fields := make([]types.Field, len(subtypes))
	for i, column := range subtypes {
		if column != uint64(p.next) {
			return nil, errMetadata
		}
		child, err := p.parse(depth + 1)
		if err != nil {
			return nil, err
		}
		n.children, fields[i] = append(n.children, child), types.Field{Type: child.sqlType, ID: child.fieldID}
	}
	attributes, _ := m.parts(typeAttributes) // m has been walked without error
	for _, attribute := range attributes {
		switch value := string(attribute.part(attributeValue)); string(attribute.part(attributeKey)) {
		case "iceberg.id":
			if id, err := strconv.ParseInt(value, 10, 32); err == nil {
				n.fieldID = int32(id)
			}
		case "spark.sql.catalyst.type":
			n.micros = n.kind == kindLong && value == "timestamp_ntz"
		}
	}
	return n, n.setType(m, fields)
}

func (n *node) setType(m message, fields []types.Field) error {
	names, _ := m.parts(typeFieldNames)
	length, precision, scale := int(m.count(typeMaxLength)), int(m.count(typePrecision)), int(m.count(typeScale))
	switch primitive, isPrimitive := primitiveTypes[n.kind]; {
	case n.kind == kindStruct && len(names) == len(fields):
		for i := range fields {
			fields[i].Name = string(names[i])
		}
		adapt.NormalizeNames(fields)
		n.sqlType = types.Struct(fields...)
	case n.kind == kindUnion && len(fields) > 0:
		for i := range fields {
			fields[i].Name = "field" + strconv.Itoa(i)
		}
		n.sqlType = types.Struct(append([]types.Field{{Name: "tag", Type: types.TinyInt}}, fields...)...)
	case n.kind == kindList && len(fields) == 1:
		n.sqlType = types.Array(fields[0].Type)
	case n.kind == kindMap && len(fields) == 2:
		n.sqlType = types.Map(fields[0].Type, fields[1].Type)
	case !isPrimitive || len(fields) > 0 || precision > types.MaxPrecision || precision > 0 && scale > precision:
		return errs.Data("the ORC schema has an unknown or damaged type (kind %d)", n.kind)
	case n.micros:
		n.sqlType = types.Timestamp
	case n.kind == kindDecimal && precision > 0:
		n.sqlType = types.Decimal(precision, scale)
	case n.kind == kindChar && length > 0 && length <= types.MaxCharLength:
		n.sqlType = types.Char(length)
	case n.kind == kindVarchar && length > 0 && length <= types.MaxVarcharLength:
		n.sqlType = types.Varchar(length)
	default:
		n.sqlType, n.anyScale = primitive, n.kind == kindDecimal
	}
	return nil
}

// A binding says how to read a field of a table from a file.
type binding struct {
	sqlType  types.Type
	node     *node      // nil if the file lacks the field
	children []*binding // one for each of sqlType.Fields

	// Leaves.
	stored    types.Type
	converter *adapt.Converter
	strict    bool
}

// bind returns how to read node n as type want.
func (f *file) bind(n *node, want types.Type, opts *options.Options) (*binding, error) {
	b := &binding{sqlType: want, node: n}
	switch {
	case n == nil:
		return b, nil
	case want.IsNested() && n.sqlType.ID == want.ID:
		return b, f.bindParts(b, opts)
	case want.IsNested() || n.sqlType.IsNested():
		return nil, adapt.Mismatch(n.sqlType, want)
	}
	b.stored, b.converter, b.strict = n.sqlType, adapt.NewConverter(opts), opts.AbortOnError
	switch {
	case n.micros && want.IsInteger():
		b.stored = types.BigInt
	case n.micros:
		b.converter.Multiply(int128.From(1000))
	case n.anyScale:
		b.stored.Scale = want.Scale
	case n.kind == kindDate && f.oldCalendar:
		b.converter.RebaseDates()
	case n.kind == kindInstant:
		b.converter.InZone(opts.Location())
	}
	return b, b.converter.Between(b.stored, want)
}

func (f *file) bindParts(b *binding, opts *options.Options) (err error) {
	sources, mode := b.node.children, opts.ORCSchemaResolution
	if b.node.kind == kindUnion {
		// The tags are the union's own data, and read like a column of bytes.
		sources = append([]*node{{column: b.node.column, kind: kindByte, sqlType: types.TinyInt}}, sources...)
	}
	positions := []int{0, 1}
	if b.sqlType.ID == types.StructID {
		positions = adapt.MatchFields(b.sqlType.Fields, b.node.sqlType.Fields, mode)
	}
	b.children, err = columnar.Bind(b.sqlType.Fields, positions, sources, opts, f.bind).All()
	return err
}
