// Package scan is the contract between the executor and whatever holds rows: tables, file formats
// and the column cache.
//
// The executor filters as it reads. It asks first for the columns that its predicates need, and
// for the others only in the rows that are left, so a reader does no work until it is asked.
package scan

import (
	"context"

	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A Split is a part of a table that one worker reads: a row group, a stripe, or a range of lines.
// Its methods may be called from several goroutines. A large table has thousands and a query may
// take milliseconds, so listing them and opening a cached one must cost about a microsecond each.
type Split interface {
	// Key identifies the split's contents as they are read: the file's version, the part of it, and
	// every setting that changes the values. It is what caches and statistics are kept under.
	Key() string
	// Rows returns the number of rows, or a guess if exact is false.
	Rows() (n int64, exact bool)
	// Stats returns what is known of a column without reading it.
	Stats(column int) Stats
	Open(ctx context.Context, request *Request, mem *memory.Tracker) (Reader, error)
}

// A Request says what to read from the splits of one scan.
type Request struct {
	// Columns are positions in the schema of whoever made the split. There may be none.
	Columns []int
	// Constraints is nil or parallel to Columns, with nil for an unconstrained column. A reader may
	// leave out rows that break one. It need not: the executor applies the predicates anyway.
	Constraints []*Constraint
	Counters    *Counters
	// Codings are for the cache, to which wrappers pass them on.
	Codings []Coding
}

// A Reader steps through a split in runs of rows.
type Reader interface {
	// Next moves to the next run and returns its length: at most limit, and 0 only at the end.
	Next(limit int) (int, error)
	// Column returns entry i of Request.Columns for the given rows of the run, which rise, or for
	// all of them if rows is nil. It is called at most once for each column and run, in any order.
	// The vector is valid until the next call of Next and as long as a is.
	Column(a *vector.Arena, i int, rows []int32) (*vector.Vector, error)
	// Position returns where the run starts in its file, counted in rows. A format whose splits
	// cannot know that counts from the start of the split.
	Position() int64
	Close()
}

// Stats describes one column of a split. Its zero value knows nothing.
type Stats struct {
	// Bounded is set if every value other than NULL lies from Min to Max. A floating-point column
	// that may hold NaN is not bounded unless MayHaveNaN is set as well.
	Bounded    bool
	MayHaveNaN bool
	Min, Max   types.Value
	NoNulls    bool
	AllNulls   bool
	Distinct   int64 // 0 if unknown
}

// A Cache keeps decoded columns between queries.
type Cache interface {
	// Wrap returns a split that serves the same rows through the cache. A pinned one is evicted last.
	Wrap(split Split, pinned bool) Split
	// Coding returns nil until the same column of the same splits has been asked for often enough
	// to pay for one. Splits are those that Wrap gave, or Wrappers of them.
	Coding(request CodingRequest) (Coding, error)
}
