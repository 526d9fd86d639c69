package window

import (
	"github.com/oribi-sql/oribi/internal/interrupt"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/vector"
)

// frames returns where each row's frame starts, and where it ends, which is never before that.
func (s *sorted) frames(c *call) (starts, ends []int32) {
	starts = s.bound(c.Frame.Rows, c.Frame.Start, c.start, 0)
	ends = vector.Copy(s.arena, s.bound(c.Frame.Rows, c.Frame.End, c.end, 1))
	for i, start := range interrupt.All(s.arena.Signal(), starts) {
		ends[i] = max(ends[i], start)
	}
	return starts, ends
}

// bound returns one end of each row's frame. past is 0 for the start, and 1 for the end, which lies
// past the frame's last row.
func (s *sorted) bound(rows bool, b plan.Bound, value, past int) []int32 {
	a := s.arena
	if b.Kind == plan.Unbounded || b.Kind == plan.CurrentRow && !rows {
		stretches := &s.partitions
		if b.Kind == plan.CurrentRow {
			stretches = s.peerGroups()
		}
		if past == 1 {
			return stretches.end(a)
		}
		return stretches.start(a)
	}
	first, end, bounds := s.partitions.start(a), s.partitions.end(a), vector.Make[int32](a, s.rows.Len)
	if rows {
		distance := int(min(max(b.Rows, -int64(len(bounds))-1), int64(len(bounds)))) + past
		for row := range interrupt.All(s.arena.Signal(), bounds) {
			bounds[row] = int32(min(max(row+distance, int(first[row])), int(end[row])))
		}
		return bounds
	}
	order, key := s.program.Orders[s.program.partitionKeys], s.rows.Columns[s.program.partitionKeys]
	limits := s.rows.Columns[value]
	at := 0
	for row := range interrupt.All(s.arena.Signal(), bounds) {
		if limits.IsNull(row) && !key.IsNull(row) { // the distance leads out of the type's range
			bounds[row] = [...]int32{first[row], end[row]}[past]
			continue
		}
		// The bound mostly moves forward, but adding months to the end of a month can move it back.
		for at = max(at, int(first[row])); at > int(first[row]) && order.Compare(key, at-1, limits, row) >= past; {
			at--
		}
		for at < int(end[row]) && order.Compare(key, at, limits, row) < past {
			if at++; at%interrupt.Step == 0 {
				a.Signal().Check()
			}
		}
		bounds[row] = int32(at)
	}
	return bounds
}
