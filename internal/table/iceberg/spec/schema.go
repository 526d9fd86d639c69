package spec

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/table/iceberg/primitive"
	"github.com/oribi-sql/oribi/internal/types"
)

// A Schema is one version of a table's columns.
type Schema struct {
	Type        string  `json:"type"`
	ID          int     `json:"schema-id"`
	Identifiers []int   `json:"identifier-field-ids,omitempty"`
	Fields      []Field `json:"fields"`
}

// A Field is a column, or a part of a nested type.
type Field struct {
	ID             int             `json:"id"`
	Name           string          `json:"name"`
	Required       bool            `json:"required"`
	Type           Type            `json:"type"`
	Doc            string          `json:"doc,omitempty"`
	InitialDefault json.RawMessage `json:"initial-default,omitempty"`
	WriteDefault   json.RawMessage `json:"write-default,omitempty"`
}

// A Type is scalar or nested.
type Type struct {
	primitive.Type
	Nested types.ID // ArrayID, MapID or StructID; 0 for a scalar
	Fields []Field  // as in types.Type
}

type nestedJSON struct {
	Type            string  `json:"type"`
	Fields          []Field `json:"fields,omitzero"`
	ElementID       int     `json:"element-id,omitempty"`
	Element         *Type   `json:"element,omitempty"`
	ElementRequired *bool   `json:"element-required,omitempty"`
	KeyID           int     `json:"key-id,omitempty"`
	Key             *Type   `json:"key,omitempty"`
	ValueID         int     `json:"value-id,omitempty"`
	Value           *Type   `json:"value,omitempty"`
	ValueRequired   *bool   `json:"value-required,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (t Type) MarshalJSON() ([]byte, error) {
	switch f := t.Fields; t.Nested {
	case types.ArrayID:
		return json.Marshal(nestedJSON{Type: "list", ElementID: f[0].ID, Element: &f[0].Type, ElementRequired: &f[0].Required})
	case types.MapID:
		return json.Marshal(nestedJSON{Type: "map", KeyID: f[0].ID, Key: &f[0].Type, ValueID: f[1].ID, Value: &f[1].Type, ValueRequired: &f[1].Required})
	case types.StructID:
		return json.Marshal(nestedJSON{Type: "struct", Fields: f})
	}
	return json.Marshal(t.String())
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Type) UnmarshalJSON(data []byte) (err error) {
	var name string
	if json.Unmarshal(data, &name) == nil {
		t.Type, err = primitive.Parse(name)
		return err
	}
	var n nestedJSON
	if err := json.Unmarshal(data, &n); err != nil {
		return err
	}
	isSet := func(flag *bool) bool { return flag != nil && *flag }
	switch {
	case n.Type == "struct":
		*t = Type{Nested: types.StructID, Fields: n.Fields}
	case n.Type == "list" && n.Element != nil:
		*t = Type{Nested: types.ArrayID, Fields: []Field{{ID: n.ElementID, Name: "element", Type: *n.Element, Required: isSet(n.ElementRequired)}}}
	case n.Type == "map" && n.Key != nil && n.Value != nil:
		*t = Type{Nested: types.MapID, Fields: []Field{{ID: n.KeyID, Name: "key", Type: *n.Key, Required: true},
			{ID: n.ValueID, Name: "value", Type: *n.Value, Required: isSet(n.ValueRequired)}}}
	default:
		return errs.Data("%.80s is not a type", data)
	}
	return nil
}

// SQL returns the type that queries see, with its field ids.
func (t Type) SQL() types.Type {
	if t.Nested == 0 {
		return t.Type.SQL()
	}
	sql := types.Type{ID: t.Nested, Fields: SQLFields(t.Fields)}
	if t.Nested == types.ArrayID {
		sql.Fields[0].Name = "item"
	}
	return sql
}

// SQL returns the field as queries see it.
func (f Field) SQL() types.Field {
	return types.Field{Name: strings.ToLower(f.Name), Type: f.Type.SQL(), ID: int32(f.ID), Comment: f.Doc}
}

// SQLFields returns fields as queries see them.
func SQLFields(fields []Field) []types.Field {
	sql := make([]types.Field, len(fields))
	for i, f := range fields {
		sql[i] = f.SQL()
	}
	return sql
}

// IndexOf returns the position of the field that SQL knows by a name, or -1.
func IndexOf(fields []Field, name string) int {
	return slices.IndexFunc(fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// Path returns the positions that lead through structs to the field with an id, or nil.
func Path(fields []Field, id int) []int {
	for i, f := range fields {
		if f.ID == id {
			return []int{i}
		}
		if f.Type.Nested == types.StructID {
			if rest := Path(f.Type.Fields, id); rest != nil {
				return append([]int{i}, rest...)
			}
		}
	}
	return nil
}

// Names returns the names along the Path to a field.
func Names(fields []Field, id int) (names []string) {
	for _, i := range Path(fields, id) {
		names, fields = append(names, fields[i].Name), fields[i].Type.Fields
	}
	return names
}

// Named returns the column with a name, or else the field of a struct with that dotted name, or nil.
func Named(fields []Field, name string) *Field {
	if at := IndexOf(fields, name); at >= 0 {
		return &fields[at]
	}
	first, rest, _ := strings.Cut(name, ".")
	if at := IndexOf(fields, first); at >= 0 && fields[at].Type.Nested == types.StructID {
		return Named(fields[at].Type.Fields, rest)
	}
	return nil
}

// Find returns the field with an id at any depth, or nil.
func Find(fields []Field, id int) *Field {
	for i := range fields {
		if fields[i].ID == id {
			return &fields[i]
		}
		if found := Find(fields[i].Type.Fields, id); found != nil {
			return found
		}
	}
	return nil
}

// A MappedName gives an id to a field of files that have none.
type MappedName struct {
	ID     int          `json:"field-id"`
	Names  []string     `json:"names"`
	Fields []MappedName `json:"fields,omitempty"`
}

// MapNames returns the mapping for files in which fields have their present names.
func MapNames(fields []Field) []MappedName {
	var mapping []MappedName
	for _, f := range fields {
		mapping = append(mapping, MappedName{ID: f.ID, Names: []string{f.Name}, Fields: MapNames(f.Type.Fields)})
	}
	return mapping
}
