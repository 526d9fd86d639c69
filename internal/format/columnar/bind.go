package columnar

import (
	"fmt"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/adapt"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/types"
)

// A Bound is a field of a table in one file, with the format's B that says how to read it.
type Bound[B any] struct {
	Name    string
	Binding *B
	Err     error // fails only the queries that read the field
}

// Bindings are the columns of a table, or the fields of a struct, in one file.
type Bindings[B any] []Bound[B]

// Bind pairs each field with the node of a file's schema at its position, or with nil if it has none.
func Bind[N, B any](fields []types.Field, positions []int, nodes []*N, opts *options.Options, bind func(*N, types.Type, *options.Options) (*B, error)) Bindings[B] {
	bound := make(Bindings[B], len(fields))
	for i, field := range fields {
		var source *N
		if position := positions[i]; position != adapt.Absent && position < len(nodes) {
			source = nodes[position]
		}
		bound[i].Name = field.Name
		bound[i].Binding, bound[i].Err = bind(source, field.Type, opts)
	}
	return bound
}

// All returns the bindings of a nested value's fields, which are read together or not at all.
func (bound Bindings[B]) All() ([]*B, error) {
	all := make([]*B, len(bound))
	for i, field := range bound {
		if all[i] = field.Binding; field.Err != nil {
			return nil, fmt.Errorf("field %s: %w", field.Name, field.Err)
		}
	}
	return all, nil
}

// Prepare checks that the columns of a request can be read, and calls prune for each constraint.
// With an error it returns the place in the request of the column at fault.
func (bound Bindings[B]) Prepare(request *scan.Request, prune func(*B, *scan.Constraint) error) (i int, err error) {
	defer errs.Recover(&err) // so that the caller closes the file
	for i = range request.Columns {
		position := request.Columns[i]
		err := bound[position].Err
		if err == nil && request.Constraints != nil && request.Constraints[i] != nil {
			err = prune(bound[position].Binding, request.Constraints[i])
		}
		if err != nil {
			return i, err
		}
	}
	return 0, nil
}

// maxBloomProbes is the longest list of values that is likely to miss a Bloom filter altogether.
const maxBloomProbes = 32

// BloomProbes returns the only values that meet a constraint, if they are worth looking up in a Bloom filter.
func BloomProbes(constraint *scan.Constraint) []types.Value {
	if constraint.Min != nil && constraint.Max != nil && constraint.Min.Compare(*constraint.Max) == 0 {
		return []types.Value{*constraint.Min}
	} else if len(constraint.Values) > maxBloomProbes {
		return nil
	}
	return constraint.Values
}
