package parser

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/oribi-sql/oribi/internal/suggest"
	"github.com/oribi-sql/oribi/internal/types"
)

var plainTypes = map[string]types.Type{
	"boolean": types.Boolean, "tinyint": types.TinyInt, "smallint": types.SmallInt, "int": types.Int,
	"integer": types.Int, "bigint": types.BigInt, "float": types.Float, "double": types.Double,
	"real": types.Double, "date": types.Date, "timestamp": types.Timestamp, "string": types.String,
	"binary": types.Binary, "bool": types.Boolean, "text": types.String,
}

// defaultPrecision is that of a bare DECIMAL.
const defaultPrecision = 9

func (p *parser) dataType() types.Type {
	p.descend()
	defer p.ascend()
	if t, ok := plainTypes[p.tok.text]; ok && p.tok.kind == wordToken {
		if !p.acceptPair("double", "precision") {
			p.advance()
		}
		if t.ID == types.TimestampID && p.acceptPair("without", "time") {
			p.expect("zone")
		}
		return t
	}
	switch {
	case p.accept("decimal", "numeric"):
		return p.decimalType()
	case p.accept("varchar"), p.acceptPair("character", "varying"):
		if !p.at("(") {
			return types.String
		}
		return types.Varchar(p.typeLength("the length of VARCHAR", types.MaxVarcharLength))
	case p.accept("char", "character"):
		return types.Char(p.typeLength("the length of CHAR", types.MaxCharLength))
	case p.acceptPhrase("array", "<"):
		item := p.dataType()
		p.expect(">")
		return types.Array(item)
	case p.acceptPhrase("map", "<"):
		return p.mapType()
	case p.acceptPhrase("struct", "<"):
		return p.structType()
	case p.tok.kind == wordToken:
		known := append(slices.Sorted(maps.Keys(plainTypes)), p.tried...)
		p.failAt(p.pos(), "unknown type %s%s", p.quote(p.tok),
			suggest.Hint(p.tok.text, strings.Fields(strings.ToUpper(strings.Join(known, " ")))))
	default:
		p.expected("a type")
	}
	return types.Null
}

var icebergTypes = map[string]types.Type{"timestamptz": types.Timestamp, "timestamp_ns": types.Timestamp,
	"timestamptz_ns": types.Timestamp, "time": types.String, "uuid": types.String, "fixed": types.Binary}

// columnType also accepts the types that only a column of an Iceberg table can have.
func (p *parser) columnType() (t types.Type, icebergType string) {
	t, ok := icebergTypes[p.tok.text]
	if !ok || p.tok.kind != wordToken {
		return p.dataType(), ""
	}
	icebergType = p.tok.text
	if p.advance(); icebergType == "fixed" {
		icebergType += "[" + strconv.Itoa(p.typeLength("the length of FIXED", types.MaxVarcharLength)) + "]"
	}
	return t, icebergType
}

func (p *parser) decimalType() types.Type {
	precision, scale := defaultPrecision, 0
	if p.accept("(") {
		precision = p.integerIn("the precision of DECIMAL", 1, types.MaxPrecision)
		if p.accept(",") {
			scale = p.integerIn("the scale of DECIMAL", 0, precision)
		}
		p.expect(")")
	}
	return types.Decimal(precision, scale)
}

func (p *parser) typeLength(what string, limit int) int {
	p.expect("(")
	length := p.integerIn(what, 1, limit)
	p.expect(")")
	return length
}

func (p *parser) mapType() types.Type {
	pos, key := p.pos(), p.dataType()
	if key.IsNested() {
		p.failAt(pos, "the key of a MAP cannot be of the nested type %s", key)
	}
	p.expect(",")
	value := p.dataType()
	p.expect(">")
	return types.Map(key, value)
}

func (p *parser) structType() types.Type {
	seen := make(map[string]bool)
	fields := commaList(p, func() types.Field {
		pos, field := p.pos(), types.Field{Name: p.anyName()}
		if seen[field.Name] {
			p.failAt(pos, "the STRUCT has two fields named %s", field.Name)
		}
		seen[field.Name] = true
		p.accept(":")
		field.Type = p.dataType()
		if p.accept("comment") {
			field.Comment = p.stringValue()
		}
		return field
	})
	p.expect(">")
	return types.Struct(fields...)
}
