package parquet

import (
	"context"

	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/storage"
)

// Footprint implements scan.Remote.
func (s *split) Footprint(_ context.Context, columns []int) *scan.Footprint {
	if storage.IsLocal(s.file.info.Path) {
		return nil
	}
	f := &scan.Footprint{File: s.file.info}
	if chunks := s.group.Columns; len(chunks) > 0 {
		f.Middle = chunks[len(chunks)/2].Meta.start()
	}
	for _, column := range columns {
		if column < len(s.columns) && s.columns[column].Err == nil {
			s.addChunks(f, s.columns[column].Binding)
		}
	}
	return f
}

func (s *split) addChunks(f *scan.Footprint, b *binding) {
	switch {
	case b == nil || b.node == nil:
	case b.sqlType.IsNested():
		for _, child := range b.children {
			s.addChunks(f, child)
		}
		s.addChunks(f, b.witness)
	default:
		chunk := &s.group.Columns[b.node.column]
		f.Parts = append(f.Parts, s.rows.Share(s.group.Rows, storage.Range{Offset: chunk.Meta.start(), Length: chunk.Meta.CompressedSize + chunkSlack}),
			storage.Range{Offset: chunk.ColumnIndexOffset, Length: int64(chunk.ColumnIndexLength)},
			storage.Range{Offset: chunk.OffsetIndexOffset, Length: int64(chunk.OffsetIndexLength)})
	}
}
