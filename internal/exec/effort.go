package exec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// An Effort is what an operator did besides giving rows. It is plain data, and adds up over runs and nodes.
type Effort struct {
	Spilled int64 // bytes
	Spans   []Span
	Listing Listing
	Scan    ScanEffort
}

// A Listing is how many partitions or files of its table a scan had to look into. It is the same on all nodes.
type Listing struct {
	Unit      string
	Kept, All int
}

// A Span is from when an operator first started on one node to when it last ended there.
type Span struct {
	Node     string // empty for this one
	From, To time.Time
}

// A ScanEffort is what a scan read, and what it was spared.
type ScanEffort struct {
	Splits, Pruned, PrunedRows int64
	PagesSkipped               int64
	RowsRead, BytesRead        int64
	CacheHits, CacheMisses     int64 // column chunks
	RuntimeFilters             int
	Codings                    int // columns of strings that came as codes of one dictionary
	// FilteredSplits is the part of Pruned that is owed to runtime filters. They also dropped FilteredRows of RowsRead.
	FilteredSplits, FilteredRows int64
}

func (s *ScanEffort) add(t ScanEffort) {
	*s = ScanEffort{s.Splits + t.Splits, s.Pruned + t.Pruned, s.PrunedRows + t.PrunedRows, s.PagesSkipped + t.PagesSkipped,
		s.RowsRead + t.RowsRead, s.BytesRead + t.BytesRead, s.CacheHits + t.CacheHits, s.CacheMisses + t.CacheMisses,
		max(s.RuntimeFilters, t.RuntimeFilters), max(s.Codings, t.Codings), s.FilteredSplits + t.FilteredSplits, s.FilteredRows + t.FilteredRows}
}

// ran notes one run of the operator, between two readings of the workers' clock.
func (e *Effort) ran(from, to time.Duration, spilled int64) {
	if e.Spilled += spilled; len(e.Spans) == 0 {
		e.Spans = []Span{{From: started.Add(from)}}
	}
	e.Spans[0].To = started.Add(to)
}

func (e *Effort) include(node string, other Effort) {
	e.Spilled, e.Listing = e.Spilled+other.Spilled, cmp.Or(e.Listing, other.Listing)
	e.Scan.add(other.Scan)
	for _, span := range other.Spans {
		// An exchange runs twice on a node: once to send, and once to receive.
		if at := slices.IndexFunc(e.Spans, func(s Span) bool { return s.Node == node }); at < 0 {
			e.Spans = append(e.Spans, Span{node, span.From, span.To})
		} else {
			e.Spans[at] = Span{node, slices.MinFunc([]time.Time{e.Spans[at].From, span.From}, time.Time.Compare),
				slices.MaxFunc([]time.Time{e.Spans[at].To, span.To}, time.Time.Compare)}
		}
	}
}

// String leaves out what did not happen.
func (e *Effort) String() string {
	var parts []string
	note := func(happened bool, format string, args ...any) {
		if happened {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	s := e.Scan
	note(e.Spilled > 0, "spilled=%s", byteCount(e.Spilled))
	note(e.Listing.All > 0, "%s=%d/%d", e.Listing.Unit, e.Listing.Kept, e.Listing.All)
	note(s.Splits > 0, "splits=%d rows-read=%d", s.Splits, s.RowsRead)
	note(s.Pruned > 0, "pruned=%d (%d rows)", s.Pruned, s.PrunedRows)
	note(s.PagesSkipped > 0, "pages-skipped=%d", s.PagesSkipped)
	note(s.RuntimeFilters > 0, "runtime-filters=%d (saved %d splits, %d rows)", s.RuntimeFilters, s.FilteredSplits, s.FilteredRows)
	note(s.CacheHits+s.CacheMisses > 0, "cache-hits=%d/%d", s.CacheHits, s.CacheHits+s.CacheMisses)
	note(s.Codings > 0, "dictionaries=%d", s.Codings)
	note(s.BytesRead > 0, "read=%s", byteCount(s.BytesRead))
	return strings.Join(parts, " ")
}
