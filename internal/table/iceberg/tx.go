package iceberg

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table/fanout"
	"github.com/oribi-sql/oribi/internal/table/iceberg/catalogs"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
)

const (
	// defaultRetries is far above Iceberg's usual 4: a retry is cheap, and a refusal is not.
	defaultRetries = 100
	maxBackoff     = time.Second
	// ownPrefix starts the name of each file that a Tx writes.
	ownPrefix          = "oribi-"
	manifestSuffix     = "-m.avro"
	manifestListSuffix = "-snap.avro"
)

// An Env is what a change to a table works with.
type Env struct {
	Catalog *catalog.Catalog
	Options *options.Options
	Memory  *memory.Tracker
	Workers int
}

// A Tx is one change to a table, made on the snapshot that its Table is.
//
// Its files are written in their final places, with its id in their names. While it runs, a staging
// folder beside the table's metadata shows that id, which keeps maintenance away from them.
//
// The buckets of some REST catalogs take only the names that Iceberg's own library gives. So there
// it has no such folder and uses those names, and maintenance treats its files as another engine's.
type Tx struct {
	Env
	ctx     context.Context
	store   *storage.Store
	table   *Table
	staging *catalog.Staging // may be nil
	id      string
	serial  atomic.Int64
	// Creates makes the table itself part of the commit.
	Creates bool

	writer *fanout.Writer

	mu      sync.Mutex
	written []string // all that is to be removed unless the commit happens
	added   []*spec.File
	deleted map[*spec.File]*positions
	removed map[*spec.File]bool
	// clashes reports whether a data file that another commit added makes this one wrong. It may be nil.
	clashes func(*spec.File) bool
}

// Begin starts a change. The caller must close it.
func (t *Table) Begin(ctx context.Context, env Env) (*Tx, error) {
	tx := &Tx{Env: env, ctx: ctx, store: env.Catalog.Store, table: t, id: uuid.NewString(), deleted: map[*spec.File]*positions{}, removed: map[*spec.File]bool{}}
	folder := catalogs.MetadataFolder(t.Meta)
	if _, inREST := t.keeper.(*catalogs.RESTTable); inREST && tx.store.Drafter(folder) != nil {
		return tx, nil
	}
	var err error
	if tx.staging, err = env.Catalog.NewStaging(ctx, folder); err != nil {
		return nil, err
	}
	tx.id = txID(tx.staging.ID)
	return tx, nil
}

// txID is a UUID because some readers parse the name of a metadata file.
func txID(stagingID string) string { return uuid.NewSHA1(uuid.Nil, []byte(stagingID)).String() }

// Close removes whatever was not committed.
func (tx *Tx) Close() {
	if tx.writer != nil {
		tx.writer.Close()
	}
	tx.discard(0)
	if tx.staging != nil {
		tx.staging.Close()
	}
}

func (tx *Tx) newName(suffix string) string {
	switch serial := tx.serial.Add(1); {
	case tx.staging != nil:
		return fmt.Sprintf("%s%s-%05d%s", ownPrefix, tx.id, serial, suffix)
	case suffix == manifestSuffix:
		return fmt.Sprintf("%s-m%d.avro", tx.id, serial)
	case suffix == manifestListSuffix:
		return fmt.Sprintf("snap-%d-1-%s.avro", serial, tx.id)
	default:
		return fmt.Sprintf("%s-%05d%s", tx.id, serial, suffix)
	}
}

// newPath names one more file in a folder.
func (tx *Tx) newPath(folder, suffix string) string {
	path := storage.Join(folder, tx.newName(suffix))
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.written = append(tx.written, path)
	return path
}

// discard removes all but the first few files that were written.
func (tx *Tx) discard(keep int) {
	for _, path := range tx.written[keep:] {
		_ = tx.store.Remove(context.WithoutCancel(tx.ctx), path) // If it stays, it is an orphan.
	}
	tx.written = tx.written[:keep]
}

// conflict is the error of a change that another has overtaken. The engine runs the statement again.
func (tx *Tx) conflict(what string) error {
	_ = pause(tx.ctx, 5) // so that rivals do not start over in step
	return errs.New(errs.Retryable, "another commit %s of %s, so nothing was written; run the statement again", what, tx.table.Title)
}

func pause(ctx context.Context, attempt int) error {
	select {
	case <-time.After(rand.N(min(4*time.Millisecond<<min(attempt, 10), maxBackoff))):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// errNoChange ends an Alter without a commit.
var errNoChange = errors.New("nothing to change")

// Alter commits what change does to the table's newest metadata, of which next is a Successor. It
// calls change again each time another commit comes first, and returns what was committed.
func (tx *Tx) Alter(change func(current, next *spec.Metadata) error) (*spec.Metadata, error) {
	for attempt, kept := 0, len(tx.written); ; attempt++ {
		base, current, err := tx.newest()
		if err != nil {
			return nil, err
		}
		next := current.Successor()
		if err := change(current, next); errors.Is(err, errNoChange) {
			return current, nil
		} else if err != nil {
			return nil, err
		}
		switch err := tx.table.keeper.Commit(tx.ctx, base, next, tx.id); {
		case err == nil:
			tx.written = nil
			tx.dropOldMetadata(current, next)
			return next, nil
		case errors.Is(err, catalogs.ErrUnknown):
			tx.written = nil
			return next, tx.settle(current, next, err)
		case !errors.Is(err, catalogs.ErrConflict):
			return nil, err
		case base == nil:
			return nil, errs.Query("there is already an Iceberg table at %s; use CREATE EXTERNAL TABLE to refer to it", next.Location)
		case int64(attempt) >= current.Number(spec.CommitRetries, defaultRetries):
			return nil, tx.conflict("kept changing the state")
		}
		tx.discard(kept)
		if err := pause(tx.ctx, attempt); err != nil {
			return nil, err
		}
	}
}

// newest returns the state to commit on. base is the same, or nil if the table is being created.
func (tx *Tx) newest() (base, current *spec.Metadata, err error) {
	if tx.Creates {
		return nil, tx.table.Meta, nil
	}
	if current, err = tx.table.keeper.Load(tx.ctx); err == nil && current.UUID != tx.table.Meta.UUID {
		err = tx.conflict("put a new table in the place")
	}
	return current, current, err
}

// settle looks whether a commit whose answer was lost has happened. Not finding it proves nothing,
// as it may still be on its way, so the error must not make anyone run the statement again.
func (tx *Tx) settle(base, next *spec.Metadata, cause error) error {
	now, err := tx.table.keeper.Load(context.WithoutCancel(tx.ctx))
	if head := next.Head(tx.table.Branch); err == nil && head != nil && base.Snapshot(head.ID) == nil && now.Snapshot(head.ID) != nil {
		return nil
	}
	return errs.Data("%s: %s; its files were kept. Look at DESCRIBE HISTORY before running the statement again", tx.table.Title, cause.Error())
}

func (tx *Tx) dropOldMetadata(base, next *spec.Metadata) {
	if _, inFolder := tx.table.keeper.(catalogs.Folder); inFolder || next.File == "" || !next.Says(spec.DeleteAfterCommit, "true") {
		return // In a folder, an old file is what stops a slow writer from taking its number.
	}
	for _, old := range base.MetadataLog[:max(len(base.MetadataLog)+1-len(next.MetadataLog), 0)] {
		_ = tx.store.Remove(context.WithoutCancel(tx.ctx), old.File) // If it stays, it is an orphan.
	}
}
