// Package eval computes expressions over batches.
//
// Compile lowers trees to a list of steps. Each step applies one kernel to the results of earlier
// ones, and equal subexpressions become one step. Conditions do not branch: a part of a CASE, AND,
// OR or COALESCE is computed for the whole batch, under a guard that names the rows that reach it,
// so that the others neither fail nor cost much.
package eval

import (
	"encoding/binary"
	"math"
	"slices"
	"sync/atomic"

	"github.com/oribi-sql/oribi/internal/codegen"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/types"
)

// A Program is compiled expressions. Workers share it.
type Program struct {
	// Generated, unless it is nil, is set when a part of the program runs as generated code.
	Generated *atomic.Bool

	steps   []step
	outputs []int
	types   []types.Type // of the outputs
	stages  []stage
	// threshold is how many rows a region runs on the kernels before it is compiled.
	threshold int
}

type stepKind uint8

const (
	inputStep    stepKind = iota // a column of the batch
	literalStep                  // the value of node
	kernelStep                   // site, applied to args
	guardStep                    // the rows within guard for which args[0] meets when
	perValueStep                 // inner, applied to args[0], or once to each value that can occur there
)

// unguarded stands for the guard that every row passes.
const unguarded = -1

type step struct {
	kind stepKind
	node *expr.Expr
	args []int
	// guard is the step naming the rows for which this one's result means something.
	guard  int
	column int
	site   *kernel.Site
	when   kernel.When
	inner  *Program
	input  types.Type // of inner
}

// Compile lowers expressions over the columns of input.
func Compile(ctx *function.Context, input []expr.Column, exprs []*expr.Expr) (*Program, error) {
	return compile(ctx, input, exprs, map[*expr.Expr]dependence{})
}

func compile(ctx *function.Context, input []expr.Column, exprs []*expr.Expr, dependences map[*expr.Expr]dependence) (*Program, error) {
	c := compiler{ctx: ctx, input: input, byNode: map[*expr.Expr]int{}, byShape: map[shape]int{}, dependences: dependences}
	p := &Program{outputs: make([]int, len(exprs)), types: make([]types.Type, len(exprs))}
	for i, e := range exprs {
		p.outputs[i], p.types[i] = c.lower(e, unguarded), e.Type
	}
	p.steps, p.threshold = c.steps, ctx.Options.CodegenRowsThreshold
	p.arrange(len(input) > 0 && !ctx.Options.DisableCodegen && codegen.Available())
	return p, c.err
}

type compiler struct {
	ctx       *function.Context
	input     []expr.Column
	positions map[expr.ColumnID]int
	steps     []step
	// closed marks the guards whose expressions are finished, and whose steps are of no use elsewhere.
	closed  []bool
	byNode  map[*expr.Expr]int
	byShape map[shape]int
	// dependences is nil while compiling the inner program of a perValueStep.
	dependences map[*expr.Expr]dependence
	perValue    []int
	err         error
}

// A shape is equal for steps that compute the same.
type shape struct {
	op               expr.Op
	id               types.ID
	precision, scale uint8
	length           int32
	index, origin    int
	text             string // a function's name, or a literal
	operands         string
	number           int128.Int
	null             bool
}

func (c *compiler) add(s step) int {
	c.steps, c.closed = append(c.steps, s), append(c.closed, false)
	return len(c.steps) - 1
}

// usable reports whether a step covers every row that is reached at the present point.
func (c *compiler) usable(index int) bool {
	guard := c.steps[index].guard
	return guard == unguarded || !c.closed[guard]
}

// shared adds a step unless a usable one has the same shape.
func (c *compiler) shared(key shape, s step) int {
	t := s.node.Type
	if t.IsNested() && s.kind != inputStep {
		return c.add(s)
	}
	key.op, key.id, key.precision, key.scale, key.length = s.node.Op, t.ID, t.Precision, t.Scale, t.Length
	index, ok := c.byShape[key]
	if !ok || !c.usable(index) {
		index = c.add(s)
		c.byShape[key] = index
	}
	return index
}

// lower returns the step that computes e for at least the rows of a guard.
func (c *compiler) lower(e *expr.Expr, guard int) int {
	switch e.Op {
	case expr.ColumnRef:
		return c.shared(shape{index: int(e.ID)}, step{kind: inputStep, node: e, guard: unguarded, column: c.position(e)})
	case expr.Literal:
		key := shape{text: e.Value.Str, number: e.Value.Int, index: int(math.Float64bits(e.Value.Float)), null: e.Value.Null}
		return c.shared(key, step{kind: literalStep, node: e, guard: unguarded})
	}
	index, ok := c.byNode[e]
	if ok && c.usable(index) {
		return index
	}
	if column := c.perValueColumn(e); column != nil {
		index = c.lowerPerValue(e, e, column.Column(), column, guard)
	} else if operand := c.spelledOperand(e); operand != nil {
		standIn := expr.Column{ID: 1, Type: operand.Type}
		ofStandIn := e.MapArgs(func(arg *expr.Expr) *expr.Expr {
			if arg == operand {
				return standIn.Ref()
			}
			return arg
		})
		index = c.lowerPerValue(e, ofStandIn, standIn, operand, guard)
	} else {
		index = c.lowerKernel(e, guard)
	}
	c.byNode[e] = index
	return index
}

func (c *compiler) position(column *expr.Expr) int {
	const fewColumns = 32
	if len(c.input) > fewColumns && c.positions == nil {
		c.positions = make(map[expr.ColumnID]int, len(c.input))
		for i, column := range c.input {
			c.positions[column.ID] = i
		}
	}
	i, ok := c.positions[column.ID]
	if !ok {
		i = slices.IndexFunc(c.input, func(candidate expr.Column) bool { return candidate.ID == column.ID })
	}
	if i < 0 {
		c.fail(errs.Internal("column %s (#%d) is not among the inputs of its expression", column.Name, column.ID))
	}
	return i
}

func (c *compiler) fail(err error) int {
	if c.err == nil {
		c.err = err
	}
	return c.add(step{guard: unguarded})
}

func (c *compiler) lowerKernel(e *expr.Expr, guard int) int {
	e = groupRanges(e)
	site, operands, err := function.Bind(c.ctx, e)
	if err != nil {
		return c.fail(err)
	}
	if site == nil {
		return c.lower(operands[0], guard)
	}
	s := step{kind: kernelStep, node: e, site: site, args: c.lowerOperands(e.Op, operands, guard), guard: guard}
	if site.Total {
		// The result means something wherever the operands do. Later guards lie within earlier ones.
		s.guard = unguarded
		for _, arg := range s.args {
			s.guard = max(s.guard, min(c.steps[arg].guard, guard))
		}
	}
	if len(operands) < len(e.Args) { // the kernel holds what the shape would not show
		return c.add(s)
	}
	var signature []byte
	for i, arg := range s.args {
		t := operands[i].Type // casts that change no value share their operand's step
		signature = append(binary.AppendUvarint(signature, uint64(arg)), byte(t.ID), t.Scale)
	}
	return c.shared(shape{index: e.Index, origin: e.Origin, text: e.Name, operands: string(signature)}, s)
}

// lowerOperands puts each operand of a condition under the guard of the rows that reach it.
func (c *compiler) lowerOperands(op expr.Op, operands []*expr.Expr, guard int) []int {
	args := make([]int, len(operands))
	var opened []int
	narrow := func(test int, when kernel.When) int {
		opened = append(opened, c.add(step{kind: guardStep, args: []int{test}, when: when, guard: guard}))
		return opened[len(opened)-1]
	}
	for i, operand := range operands {
		switch {
		case i == 0:
		case op == expr.And:
			guard = narrow(args[i-1], kernel.UnlessFalse)
		case op == expr.Or:
			guard = narrow(args[i-1], kernel.UnlessTrue)
		case op == expr.Coalesce:
			guard = narrow(args[i-1], kernel.IfNull)
		case op == expr.Case && i%2 == 0:
			guard = narrow(args[i-2], kernel.UnlessTrue)
		case op == expr.Case:
			chosen := narrow(args[i-1], kernel.IfTrue)
			args[i] = c.lower(operand, chosen)
			c.closed[chosen] = true
			continue
		}
		args[i] = c.lower(operand, guard)
	}
	for _, finished := range opened {
		c.closed[finished] = true
	}
	return args
}

// groupRanges makes one conjunct of neighbours that bound the same value, as those of BETWEEN do.
func groupRanges(e *expr.Expr) *expr.Expr {
	if e.Op != expr.And || len(e.Args) <= 2 {
		return e
	}
	var conjuncts []*expr.Expr
	for _, arg := range e.Args {
		if last := len(conjuncts) - 1; last >= 0 && function.IsRange(conjuncts[last], arg) {
			conjuncts[last] = expr.AllOf(conjuncts[last], arg)
		} else {
			conjuncts = append(conjuncts, arg)
		}
	}
	return expr.AllOf(conjuncts...)
}
