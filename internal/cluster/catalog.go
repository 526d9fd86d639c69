package cluster

import (
	"context"
	"errors"
	"sync"

	"github.com/oribi-sql/oribi/internal/admission"
	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
)

// maxCachedTables bounds the definitions that a node keeps. One that is dropped is fetched again.
const maxCachedTables = 4096

// A catalogClient implements engine.CatalogService by asking the node that has the catalog role.
// It asks on every look-up, so each statement sees all changes before it, but a table that has not
// changed is not sent again.
type catalogClient struct {
	node    *Node
	mu      sync.Mutex
	tables  map[string]*catalog.Table
	records sync.Map // kind to *catalog.Records
}

// A catalogQuestion asks for the databases, for the tables of one or of a folder, for one table, or for
// the records of one kind.
type catalogQuestion struct {
	Database, Table string
	Folder          string
	RecordKind      string
	KnownVersion    int64
	Recheck         []string // the partitions of Table that must be fetched anew
}

type catalogAnswer struct {
	Databases []*catalog.Database
	Entries   []catalog.Entry
	Table     *catalog.Table
	Located   []string
	Records   *catalog.Records
	Unchanged bool
}

func (n *Node) serveCatalog(s stream) error {
	q, err := receive[catalogQuestion](s)
	if err != nil {
		return err
	}
	ctx, c := s.grpc.Context(), n.Engine.Catalog()
	var answer catalogAnswer
	switch {
	case q.RecordKind != "":
		if answer.Records, err = c.Records(ctx, q.RecordKind); err == nil && answer.Records.Version == q.KnownVersion {
			answer = catalogAnswer{Unchanged: true}
		}
	case q.Folder != "":
		answer.Located, err = c.LocatedIn(ctx, q.Folder)
	case q.Database == "":
		answer.Databases, err = c.Databases(ctx)
	case q.Table == "":
		answer.Entries, err = c.Tables(ctx, q.Database)
	default:
		if q.Recheck == nil {
			answer.Table, err = c.Find(ctx, q.Database, q.Table)
		} else {
			answer.Table, err = c.Recheck(ctx, q.Database, q.Table, q.Recheck)
		}
		if answer.Table != nil && answer.Table.Version == q.KnownVersion {
			answer = catalogAnswer{Unchanged: true}
		}
	}
	if err != nil {
		return err
	}
	return send(s, answer)
}

func (c *catalogClient) ask(ctx context.Context, q catalogQuestion) (catalogAnswer, error) {
	address, err := c.node.catalogAddress(ctx)
	if err != nil {
		return catalogAnswer{}, err
	}
	answer, err := ask[catalogAnswer](ctx, c.node.peers, address, "Catalog", q)
	return answer, c.node.failOver(ctx, err)
}

func (c *catalogClient) Databases(ctx context.Context) ([]*catalog.Database, error) {
	answer, err := c.ask(ctx, catalogQuestion{})
	return answer.Databases, err
}

func (c *catalogClient) Database(ctx context.Context, name string) (*catalog.Database, error) {
	all, err := c.Databases(ctx)
	for _, db := range all {
		if db.Name == name {
			return db, nil
		}
	}
	return nil, err
}

func (c *catalogClient) Tables(ctx context.Context, database string) ([]catalog.Entry, error) {
	answer, err := c.ask(ctx, catalogQuestion{Database: database})
	return answer.Entries, err
}

func (c *catalogClient) LocatedIn(ctx context.Context, dir string) ([]string, error) {
	answer, err := c.ask(ctx, catalogQuestion{Folder: dir})
	return answer.Located, err
}

func (c *catalogClient) Table(ctx context.Context, database, name string) (*catalog.Table, error) {
	return c.Recheck(ctx, database, name, nil)
}

// Recheck implements catalog.Rechecker.
func (c *catalogClient) Recheck(ctx context.Context, database, name string, partitions []string) (*catalog.Table, error) {
	key, q := database+"."+name, catalogQuestion{Database: database, Table: name, Recheck: partitions}
	c.mu.Lock()
	known := c.tables[key]
	c.mu.Unlock()
	if known != nil {
		q.KnownVersion = known.Version
	}
	answer, err := c.ask(ctx, q)
	if answer.Unchanged {
		return known, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tables == nil || len(c.tables) >= maxCachedTables {
		c.tables = map[string]*catalog.Table{}
	}
	c.tables[key] = answer.Table
	return answer.Table, err
}

func (c *catalogClient) Records(ctx context.Context, kind string) (*catalog.Records, error) {
	entry, _ := c.records.LoadOrStore(kind, new(catalog.Records))
	known, _ := entry.(*catalog.Records)
	answer, err := c.ask(ctx, catalogQuestion{RecordKind: kind, KnownVersion: known.Version})
	if err != nil || answer.Unchanged {
		return known, err
	}
	c.records.Store(kind, answer.Records)
	return answer.Records, nil
}

// openAtCatalog starts a call to the catalog's node, which lasts until ctx ends.
func openAtCatalog[T any](ctx context.Context, n *Node, method string, first T) (stream, error) {
	address, err := n.catalogAddress(ctx)
	if err != nil {
		return stream{}, err
	}
	s, err := call(ctx, n.peers, address, method, first)
	return s, n.failOver(ctx, err)
}

// View holds the catalog's read lock from afar. The last exchange proves that it was held throughout.
func (c *catalogClient) View(ctx context.Context, read func() error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s, err := openAtCatalog(ctx, c.node, "View", true)
	if err == nil {
		_, err = s.receiveBytes()
	}
	if err == nil {
		err = read()
	}
	if err == nil {
		err = s.sendBytes(nil)
	}
	if err == nil {
		_, err = s.receiveBytes()
	}
	return err
}

func (n *Node) serveView(s stream) error {
	return n.Engine.Catalog().View(s.grpc.Context(), func() error {
		for range 2 {
			if _, err := s.receiveBytes(); err != nil {
				return err
			}
			if err := s.sendBytes(nil); err != nil {
				return err
			}
		}
		return nil
	})
}

// An admitAnswer either says why a query waits, or admits it until the call ends.
type admitAnswer struct {
	Queued   string
	MemLimit int64
}

func (n *Node) serveAdmit(s stream) error {
	request, err := receive[admission.Request](s)
	if err != nil {
		return err
	}
	var told error
	grant, err := n.Engine.Admitter().Admit(s.grpc.Context(), request, func(reason string) { told = send(s, admitAnswer{Queued: reason}) })
	if err != nil {
		return err
	}
	defer grant.Release()
	if err := errors.Join(told, send(s, admitAnswer{MemLimit: grant.MemLimit})); err != nil {
		return err
	}
	<-s.grpc.Context().Done()
	return nil
}

// Admit implements admission.Admitter.
func (c *catalogClient) Admit(ctx context.Context, request admission.Request, queued func(string)) (admission.Grant, error) {
	held, release := context.WithCancel(ctx)
	s, err := openAtCatalog(held, c.node, "Admit", request)
	for err == nil {
		var answer admitAnswer
		if answer, err = receive[admitAnswer](s); err == nil && answer.Queued == "" {
			return admission.Grant{MemLimit: answer.MemLimit, Release: release}, nil
		} else if err == nil {
			queued(answer.Queued)
		}
	}
	if release(); ctx.Err() != nil {
		err = errs.New(errs.Cancelled, "%w", context.Cause(ctx))
	}
	return admission.Grant{}, err
}
