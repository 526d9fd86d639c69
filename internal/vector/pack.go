package vector

import (
	"math"
	"unsafe"

	"github.com/oribi-sql/oribi/internal/errs"
)

// Pack lays strings end to end, as other programs want them: string i is data[offsets[i]:offsets[i+1]].
// Those that nulls marks, if it is not nil, come out empty.
func Pack(a *Arena, strs []Str, nulls []bool) (offsets []int32, data []byte) {
	total := 0
	for i := range strs {
		total += strs[i].Len()
	}
	if total > math.MaxInt32 {
		errs.Abort(errs.Resources("the strings of one column have more than 2 GB in one batch"))
	}
	offsets, data = Make[int32](a, len(strs)+1), a.Bytes(total+MaxInline)
	base, end := unsafe.Pointer(unsafe.SliceData(data)), 0
	for i := range strs {
		offsets[i] = int32(end)
		if nulls != nil && nulls[i] {
			continue
		}
		if s := &strs[i]; s.Len() > MaxInline {
			long := *s
			long.moveTo(unsafe.Add(base, end))
		} else { // The next string overwrites the padding.
			*(*[MaxInline]byte)(unsafe.Add(base, end)) = *(*[MaxInline]byte)(unsafe.Add(unsafe.Pointer(s), 4))
		}
		end += strs[i].Len()
	}
	offsets[len(strs)] = int32(end)
	return offsets, data[:end]
}
