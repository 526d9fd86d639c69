package spec

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/apache/iceberg-go"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table/iceberg/primitive"
)

// A Manifest is an entry of a manifest list.
type Manifest struct{ iceberg.ManifestFile }

// HoldsDeletes reports whether the manifest lists delete files, and not data files.
func (m Manifest) HoldsDeletes() bool { return m.ManifestContent() == iceberg.ManifestContentDeletes }

// PartitionStats describes the values of each of a spec's fields over all files.
func (m Manifest) PartitionStats(partitionTypes []primitive.Type) []scan.Stats {
	stats, summaries := make([]scan.Stats, len(partitionTypes)), m.Partitions()
	for i := range min(len(stats), len(summaries)) {
		stats[i] = bounds(partitionTypes[i], valueOr(summaries[i].LowerBound, nil), valueOr(summaries[i].UpperBound, nil))
		stats[i].NoNulls = !summaries[i].ContainsNull
	}
	return stats
}

// Entries is the contents of a manifest.
type Entries struct {
	Files []*File // those that are Deleted too

	firstRowID int64    // that the files inherited from, or -1
	columns    sync.Map // statsKey to []scan.Stats
}

type statsKey struct {
	id int
	t  primitive.Type
}

// Stats returns File.Stats for each file. It is remembered, which makes pruning a pass over one slice.
func (e *Entries) Stats(id int, t primitive.Type) []scan.Stats {
	if known, ok := e.columns.Load(statsKey{id, t}); ok {
		return known.([]scan.Stats)
	}
	stats := make([]scan.Stats, len(e.Files))
	for i, f := range e.Files {
		stats[i] = f.Stats(id, t)
	}
	e.columns.Store(statsKey{id, t}, stats)
	return stats
}

var (
	manifestLists columnar.FooterCache[[]Manifest]
	manifests     columnar.FooterCache[*Entries]
)

// Manifests returns those of a snapshot, which may be nil.
func Manifests(ctx context.Context, store *storage.Store, s *Snapshot) ([]Manifest, error) {
	if s == nil {
		return nil, nil
	} else if s.ManifestList == "" || s.KeyID != "" {
		return nil, errs.Query("snapshot %d is encrypted or has no manifest list, which is not supported", s.ID)
	}
	return Cached(ctx, store, &manifestLists, s.ManifestList, func(file storage.File) ([]Manifest, int, error) {
		listed, err := iceberg.ReadManifestList(bufio.NewReader(storage.Contents(file)))
		if err != nil {
			return nil, 0, errs.Data("not a valid manifest list: %w", err)
		}
		list := make([]Manifest, len(listed))
		for i, m := range listed {
			list[i] = Manifest{m}
		}
		const bytesPerManifest = 500
		return list, bytesPerManifest * len(list), nil
	})
}

// Entries reads a manifest of the table.
func (m *Metadata) Entries(ctx context.Context, store *storage.Store, manifest Manifest) (*Entries, error) {
	s := m.Spec(int(manifest.PartitionSpecID()))
	if s == nil {
		return nil, errs.Data("%s has partition spec %d, which the table lacks", manifest.FilePath(), manifest.PartitionSpecID())
	}
	firstRowID := valueOr(manifest.FirstRowID(), -1)
	parse := func(file storage.File) (*Entries, int, error) {
		listed, err := iceberg.ReadManifest(manifest.ManifestFile, bufio.NewReader(storage.Contents(file)), false)
		if err != nil {
			return nil, 0, errs.Data("not a valid manifest: %w", err)
		}
		const bytesPerFile, bytesPerMetric = 600, 150
		e, partitionTypes, size := &Entries{Files: make([]*File, len(listed)), firstRowID: firstRowID}, m.PartitionTypes(s), 0
		for i, entry := range listed {
			if e.Files[i], err = fileOf(entry, s, partitionTypes); err != nil {
				return nil, 0, err
			}
			e.Files[i].Format, size = strings.ToUpper(e.Files[i].Format), size+bytesPerFile+bytesPerMetric*len(e.Files[i].Values)
		}
		return e, size, nil
	}
	e, err := Cached(ctx, store, &manifests, manifest.FilePath(), parse)
	if err == nil && e.firstRowID != firstRowID { // The table was upgraded, which numbered the rows of old manifests.
		return Cached(ctx, store, new(columnar.FooterCache[*Entries]), manifest.FilePath(), parse)
	}
	return e, err
}

// AddSnapshot writes the manifest list of s, gives s its numbers, and makes it the current snapshot.
func (m *Metadata) AddSnapshot(ctx context.Context, store *storage.Store, branch string, s *Snapshot, list []Manifest) (err error) {
	if parent := m.Head(branch); parent != nil {
		s.Parent = &parent.ID
	}
	if s.Time, s.SchemaID = m.LastUpdated, new(m.SchemaID); m.Version > 1 {
		m.LastSequence++
		s.Sequence = m.LastSequence
	}
	var out bytes.Buffer
	var w *iceberg.ManifestListWriter
	switch m.Version {
	case 1:
		w, err = iceberg.NewManifestListWriterV1(&out, s.ID, s.Parent)
	case 2:
		w, err = iceberg.NewManifestListWriterV2(&out, s.ID, s.Sequence, s.Parent)
	default:
		s.FirstRowID = new(valueOr(m.NextRowID, 0))
		w, err = iceberg.NewManifestListWriterV3(&out, s.ID, s.Sequence, *s.FirstRowID, s.Parent)
	}
	if err != nil {
		return err
	}
	files := make([]iceberg.ManifestFile, len(list))
	for i, manifest := range list {
		files[i] = manifest.ManifestFile
	}
	if err := errors.Join(w.AddManifests(files), w.Close()); err != nil {
		return err
	}
	if s.FirstRowID != nil {
		m.NextRowID, s.AddedRows = new(*w.NextRowID()), new(*w.NextRowID()-*s.FirstRowID)
	}
	m.Snapshots = append(m.Snapshots, s)
	m.SetHead(branch, s.ID)
	return store.WriteFile(ctx, s.ManifestList, out.Bytes())
}
