package orc

import (
	"context"

	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/storage"
)

// Footprint implements scan.Remote. Only the stripe's own footer tells where its columns are, so it reads that.
func (s *split) Footprint(ctx context.Context, columns []int) *scan.Footprint {
	if storage.IsLocal(s.file.info.Path) {
		return nil
	}
	f := &scan.Footprint{File: s.file.info, Middle: s.stripe.offset + s.stripe.dataLength/2}
	if len(columns) == 0 {
		return f
	}
	r := stripeReader{Source: columnar.NewSource(ctx, s.file.store, s.file.info, statsMemory, nil), file: s.file, stripe: s.stripe}
	defer r.close()
	if r.readFooter() != nil {
		return f
	}
	wanted := map[int64]bool{}
	for _, column := range columns {
		if column < len(s.columns) {
			s.columns[column].Binding.markColumns(wanted)
		}
	}
	for id, section := range r.sections {
		part := storage.Range{Offset: section.offset, Length: section.length}
		switch {
		case !wanted[id.column]:
		case id.kind == streamRowIndex || id.kind == streamDictionary:
			f.Parts = append(f.Parts, part)
		case section.offset >= s.stripe.offset+s.stripe.indexLength:
			f.Parts = append(f.Parts, s.rows.Share(s.stripe.rows, part))
		}
	}
	return f
}

func (b *binding) markColumns(wanted map[int64]bool) {
	if b != nil && b.node != nil {
		wanted[int64(b.node.column)] = true
		for _, child := range b.children {
			child.markColumns(wanted)
		}
	}
}
