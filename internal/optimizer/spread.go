package optimizer

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/types"
)

// stripingCost is what striping a scan costs for each of its rows, as a share of sending one: the splits
// on a cut are read by two nodes.
const stripingCost = 0.004

// A spread is where the rows of a node are: all on the coordinator, or divided among the executors.
type spread struct {
	divided bool
	// by, if not nil, has for each key that divided them the columns that hold that key.
	by []expr.ColumnSet
	// striping, unless 0, says that ranges of one key divided them, rather than a hash.
	striping int
	// source is set while the rows are still where one scan read them, and nothing relies on where that is.
	source *plan.Scan
}

func exchange(place *plan.Node, from spread, route plan.Route, keys ...*expr.Expr) *plan.Exchange {
	n := &plan.Exchange{Notes: *(*place).Info(), Input: *place, Route: route, Keys: keys, FromCoordinator: !from.divided}
	*place = n
	return n
}

func gather(place *plan.Node, from spread) spread {
	if from.divided {
		exchange(place, from, plan.Gather)
	}
	return spread{}
}

// shuffle divides rows by a striping of their one key, or with 0, by the hash of keys.
func shuffle(place *plan.Node, from spread, keys []*expr.Expr, striping int) spread {
	exchange(place, from, plan.Shuffle, slices.Clone(keys)...).Striping = striping
	to := spread{divided: true, striping: striping}
	for _, key := range keys {
		var holders expr.ColumnSet
		if key = key.Uncast(); key.Op == expr.ColumnRef {
			holders.Add(key.ID)
		}
		to.by = append(to.by, holders)
	}
	return to
}

// keysAmong returns which of keys the rows are divided by, in order, or nil. Rows that agree on keys
// are then on one executor already.
func (s spread) keysAmong(keys []*expr.Expr) []int {
	var found []int
	for _, holders := range s.by {
		i := slices.IndexFunc(keys, func(key *expr.Expr) bool {
			return key.Uncast().Op == expr.ColumnRef && holders.Has(key.Uncast().ID) && (s.striping == 0 || hasStripes(key.Type))
		})
		if i < 0 {
			return nil
		}
		found = append(found, i)
	}
	return found
}

func hasStripes(t types.Type) bool { return t.IsInteger() || t.ID == types.DateID }

// A stay is a way for rows to be divided by some of a list of keys without being sent anywhere.
type stay struct {
	keys   []int
	cost   float64 // in rows sent
	column int     // of the source's Read, if it has to be striped for that
}

// stays returns the division that the rows have, or else those that striping their source would give.
func (o *optimizer) stays(s spread, keys []*expr.Expr) (stays []stay) {
	if by := s.keysAmong(keys); by != nil {
		return []stay{{keys: by}}
	}
	if s.source == nil || o.functions.Options.RuleDisabled("stripe_scans") {
		return nil
	}
	for i, key := range keys {
		column := slices.IndexFunc(s.source.Read, func(c expr.Column) bool { return key.Uncast().Op == expr.ColumnRef && c.ID == key.Uncast().ID })
		if column < 0 || !hasStripes(key.Type) {
			continue
		}
		if _, dividesWell := scan.Stripes(o.splitsOf(s.source), s.source.Positions[column], o.executors); dividesWell {
			stays = append(stays, stay{[]int{i}, stripingCost * s.source.TableRows, column})
		}
	}
	return stays
}

// splitsOf lists a scan's splits once, however many joins and keys ask.
func (o *optimizer) splitsOf(n *plan.Scan) []scan.Split {
	splits, listed := o.splits[n]
	if !listed {
		var err error
		splits, err = n.Table.Splits(o.ctx, o.tables, n.TableFilters(n.Filters))
		o.fail(err)
		o.splits[n] = splits
	}
	return splits
}

// settle makes a stay true.
func (o *optimizer) settle(s spread, how stay) spread {
	if s.source == nil {
		return s
	}
	s.source.Striping, s.source.StripedBy = int(o.query.NewID()), how.column
	return spread{divided: true, by: []expr.ColumnSet{expr.SetOf(s.source.Read[how.column:][:1])}, striping: s.source.Striping}
}

// restripe makes all that follows one striping follow another.
func (o *optimizer) restripe(root plan.Node, from, to int) {
	plan.Walk(root, func(node plan.Node) {
		if n, ok := node.(*plan.Scan); ok && n.Striping == from {
			n.Striping = to
		} else if n, ok := node.(*plan.Exchange); ok && n.Striping == from {
			n.Striping = to
		}
	})
}

// inPlace divides rows by keys if that needs no exchange, and costs less than sending that many rows.
func (o *optimizer) inPlace(from spread, keys []*expr.Expr, sent float64) spread {
	if stays := o.stays(from, keys); len(stays) > 0 && stays[0].cost < sent {
		return o.settle(from, stays[0])
	}
	return from
}

// together brings the rows that agree on keys to one node.
func together(place *plan.Node, from spread, keys []*expr.Expr) spread {
	switch {
	case !from.divided || from.keysAmong(keys) != nil:
		return from
	case len(keys) == 0 || slices.ContainsFunc(keys, (*expr.Expr).IsVolatile):
		return gather(place, from)
	}
	return shuffle(place, from, keys, 0)
}
