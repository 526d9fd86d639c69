package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/oribi-sql/oribi/internal/admission"
	"github.com/oribi-sql/oribi/internal/cluster/statestore"
	"github.com/oribi-sql/oribi/internal/errs"
)

// With a metastore that machines share, several nodes may have the catalog role. The statestore
// elects the one that serves the others and admits all queries. Writes do not rest on the election:
// the metastore's own lock keeps them apart, and whoever meets an interrupted one undoes it. So a
// node may turn to a standby as soon as it loses the active one, without waiting for its lease to end.

// failOverPause outlasts the back-off of the connection to a standby that has only just come back.
const failOverPause = 700 * time.Millisecond

// catalogPatience outlasts the time that a node takes to register again once the statestore is back.
const catalogPatience = 3 * time.Second

// catalogAddress waits a little if it knows of none, as the entry may have lapsed while the statestore was away.
func (n *Node) catalogAddress(ctx context.Context) (string, error) {
	for deadline := time.Now().Add(catalogPatience); ; {
		if address := n.knownCatalog(); address != "" {
			return address, nil
		} else if time.Now().After(deadline) {
			return "", errs.New(errs.Retryable, "no node of the cluster has the catalog role")
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// knownCatalog falls back on the last address that it returned, which is empty at first.
func (n *Node) knownCatalog() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.forgiveLost()
	candidates := n.membership.Catalogs()
	if len(candidates) > 0 {
		reachable := slices.IndexFunc(candidates, func(m statestore.Member) bool { _, lost := n.lost[m]; return !lost })
		n.lastCatalog = candidates[max(reachable, 0)].Address
	}
	return n.lastCatalog
}

// failOver makes the next attempt go to a standby, if there is one and err says that the catalog's node is lost.
func (n *Node) failOver(ctx context.Context, err error) error {
	lost, ok := errors.AsType[*lostError](err)
	if candidates := n.membership.Catalogs(); ok && ctx.Err() == nil && len(candidates) > 1 {
		for _, m := range candidates {
			if m.Address == lost.address {
				n.blacklist(m, err)
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(failOverPause):
		}
	}
	return err
}

// An electedAdmitter uses its node's own admitter only while that is the active catalog.
type electedAdmitter struct{ node *Node }

func (a electedAdmitter) Admit(ctx context.Context, request admission.Request, queued func(string)) (admission.Grant, error) {
	if address := a.node.knownCatalog(); address == "" || address == a.node.self.Address {
		return a.node.Engine.Admitter().Admit(ctx, request, queued)
	}
	return (&catalogClient{node: a.node}).Admit(ctx, request, queued)
}
