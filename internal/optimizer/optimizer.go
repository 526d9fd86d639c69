// Package optimizer rewrites the analyzer's plan into one that the executor can run, and run fast.
//
// It is a list of named passes. This package holds those that follow rules; package cost holds
// those that compare estimates.
package optimizer

import (
	"context"
	"fmt"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/optimizer/cost"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/stats"
	"github.com/oribi-sql/oribi/internal/table"
)

// An Env is what the optimizer consults.
type Env struct {
	Tables     *table.Env
	Functions  *function.Context // also gives the options
	Statistics *stats.Cache
	// Executors is the number of nodes to spread the plan over, or 0 if there is no cluster.
	Executors int
}

// A pass rewrites the whole query.
type pass struct {
	name string
	// required marks a pass that removes what the executor cannot run. DISABLED_RULES skips any other.
	required bool
	run      func(*optimizer) error
}

var passes = []pass{
	{name: "simplify", run: bottomUp((*optimizer).simplifyNode)},
	{name: "merge_projects", run: bottomUp((*optimizer).mergeProjects)},
	{name: "remove_sorts", run: (*optimizer).removeSorts},
	{name: "extract_scalars", run: bottomUp((*optimizer).extractScalar)},
	{name: "decorrelate", required: true, run: (*optimizer).decorrelate},
	{name: "use_uniqueness", run: bottomUp((*optimizer).useUniqueness)},
	{name: "push_filters", run: (*optimizer).pushFilters},
	{name: "push_limits", run: bottomUp((*optimizer).pushLimit)},
	{name: "limit_ranks", run: bottomUp((*optimizer).limitRanks)},
	{name: "lower_aggregates", required: true, run: bottomUp((*optimizer).lowerAggregate)},
	{name: "propagate_empty", run: bottomUp((*optimizer).propagateEmpty)},
	// Copies of a subplan look alike only until each is pruned to what its own place needs.
	{name: "share_subplans", run: func(o *optimizer) error { cost.ShareSubplans(o.query); return nil }},
	// Pruning empties the projections that would keep joins apart, and spares the estimator's samples.
	{name: "prune_columns", run: (*optimizer).pruneColumns},
	{name: "merge_projects", run: bottomUp((*optimizer).mergeProjects)},
	{name: "prune_fields", run: (*optimizer).pruneFields},
	{name: "open_remote_tables", run: (*optimizer).openRemoteTables},
	{name: "find_keys", required: true, run: func(o *optimizer) error { o.estimator.FindKeys(); return nil }},
	{name: "aggregate_early", run: bottomUp((*optimizer).aggregateEarly)},
	{name: "order_joins", run: func(o *optimizer) error { return o.estimator.OrderJoins() }},
	{name: "find_join_keys", run: bottomUp((*optimizer).findJoinKeys)},
	{name: "estimate_rows", required: true, run: func(o *optimizer) error { return o.estimator.Annotate() }},
	{name: "distribute", required: true, run: (*optimizer).distribute},
}

// RuleNames returns the names that DISABLED_RULES can list.
func RuleNames() []string {
	names := []string{"fold_elements", "separate_distinct", "stripe_scans"} // parts of required passes
	seen := make(map[string]bool)
	for _, p := range passes {
		if !p.required && !seen[p.name] {
			names, seen[p.name] = append(names, p.name), true
		}
	}
	return names
}

type optimizer struct {
	ctx       context.Context
	tables    *table.Env
	query     *plan.Query
	functions *function.Context
	estimator *cost.Estimator
	executors int
	splits    map[*plan.Scan][]scan.Split
	// err is the first failure of a rule. Rules build only what is well typed, so this is rare.
	err error
}

// Optimize rewrites q in place. With DEBUG_ACTION=check_plan it checks the plan after every pass.
func Optimize(ctx context.Context, env *Env, q *plan.Query) error {
	o := &optimizer{ctx: ctx, tables: env.Tables, query: q, functions: env.Functions, executors: env.Executors,
		splits: map[*plan.Scan][]scan.Split{}, estimator: cost.NewEstimator(ctx, q, env.Tables, env.Functions, env.Statistics)}
	options := env.Functions.Options
	for _, p := range passes {
		if !p.required && options.RuleDisabled(p.name) {
			continue
		}
		if o.fail(p.run(o)); o.err != nil {
			return o.err
		}
		if options.DebugAction == "check_plan" {
			if err := Check(q); err != nil {
				return fmt.Errorf("after %s: %w", p.name, err)
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (o *optimizer) fail(err error) {
	if o.err == nil {
		o.err = err
	}
}

// bottomUp makes a pass of a rule that rewrites one node whose inputs it has already seen.
func bottomUp(rule func(*optimizer, plan.Node) plan.Node) func(*optimizer) error {
	return func(o *optimizer) error {
		var visit func(place *plan.Node)
		visit = func(place *plan.Node) {
			for _, input := range (*place).Inputs() {
				visit(input)
			}
			if o.fail(o.ctx.Err()); o.err == nil {
				*place = rule(o, *place)
			}
		}
		for _, root := range o.query.Roots() {
			visit(root)
		}
		return nil
	}
}

// A substitution maps columns to the expressions that replace them.
type substitution = map[expr.ColumnID]*expr.Expr

// substitutionOf maps each column that assignments compute to its expression.
func substitutionOf(assignments []plan.Assignment) substitution {
	s := make(substitution)
	for _, a := range assignments {
		if !a.IsPass() {
			s[a.Column.ID] = a.Expr
		}
	}
	return s
}

func substituteIn(n plan.Node, s substitution) {
	for _, place := range n.Exprs() {
		*place = (*place).Substitute(s)
	}
}

// usedBy returns the columns that a node's own expressions refer to.
func usedBy(n plan.Node) expr.ColumnSet {
	var used expr.ColumnSet
	for _, place := range n.Exprs() {
		used.AddUsed(*place)
	}
	return used
}

func columnsOf(n plan.Node) expr.ColumnSet { return expr.SetOf(n.Columns()) }

func filtered(input plan.Node, conjuncts []*expr.Expr) plan.Node {
	if len(conjuncts) == 0 {
		return input
	}
	return &plan.Filter{Input: input, Conjuncts: conjuncts}
}

// extended returns input with more columns.
func extended(input plan.Node, assignments ...plan.Assignment) plan.Node {
	if len(assignments) == 0 {
		return input
	}
	return &plan.Project{Input: input, Assignments: append(plan.Pass(input.Columns()...), assignments...)}
}

func not(e *expr.Expr) *expr.Expr { return expr.Predicate(expr.Not, e) }

func isOneRow(n plan.Node) bool {
	values, ok := n.(*plan.Values)
	return ok && len(values.Rows) == 1 && len(values.Output) == 0
}

// freshColumns returns new columns of the same names and types.
func (o *optimizer) freshColumns(columns []expr.Column) []expr.Column {
	fresh := make([]expr.Column, len(columns))
	for i, c := range columns {
		fresh[i] = o.query.NewColumn(c.Name, c.Type)
	}
	return fresh
}
