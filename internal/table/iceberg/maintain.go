package iceberg

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table"
	"github.com/oribi-sql/oribi/internal/table/iceberg/catalogs"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
)

const (
	// foreignGrace is how long another engine's write is taken to be possibly still running.
	foreignGrace   = 24 * time.Hour
	maxFolderDepth = 64
)

// Reachable returns the paths of the files that a table's snapshots need.
func Reachable(ctx context.Context, store *storage.Store, m *spec.Metadata) (map[string]bool, error) {
	paths := map[string]bool{}
	for _, stats := range slices.Concat(m.Statistics, m.PartitionStatistics) {
		paths[stats.Path] = true
	}
	for _, s := range m.Snapshots {
		manifests, err := spec.Manifests(ctx, store, s)
		if err != nil {
			return nil, err
		}
		paths[s.ManifestList] = true
		for _, manifest := range manifests {
			if paths[manifest.FilePath()] {
				continue
			}
			entries, err := m.Entries(ctx, store, manifest)
			if err != nil {
				return nil, err
			}
			paths[manifest.FilePath()] = true
			for _, f := range entries.Files {
				if f.Status != spec.Deleted {
					paths[f.Path] = true
				}
			}
		}
	}
	return paths, nil
}

// removeUnneeded deletes those of some files that the table's newest state does not need, and returns how many.
func (tx *Tx) removeUnneeded(candidates []string) (int, error) {
	_, m, err := tx.newest()
	if err != nil {
		return 0, err
	}
	needed, err := Reachable(tx.ctx, tx.store, m)
	if err != nil {
		return 0, err
	}
	// Going by names alone, a file is safe however its folder is spelled: by another scheme, or through a link.
	names := map[string]bool{catalogs.VersionHint: true, storage.Base(m.File): true}
	for path := range needed {
		names[storage.Base(path)] = true
	}
	for _, earlier := range m.MetadataLog {
		names[storage.Base(earlier.File)] = true
	}
	candidates = slices.DeleteFunc(candidates, func(path string) bool { return names[storage.Base(path)] })
	return len(candidates), table.InParallelOn(m.Location, len(candidates), func(i int) error {
		if err := tx.store.Remove(tx.ctx, candidates[i]); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

func (tx *Tx) checkOwnsFiles() error {
	if tx.table.Meta.Says(spec.GarbageCollection, "false") {
		return errs.Query("%s has '%s'='false', so its files may be shared and are never deleted", tx.table.Title, spec.GarbageCollection)
	}
	return nil
}

// ExpireSnapshots forgets the snapshots from before a time that no branch or tag retains, and deletes the files that only they needed.
func (tx *Tx) ExpireSnapshots(beforeMillis int64) (expired int, err error) {
	if err := tx.checkOwnsFiles(); err != nil {
		return 0, err
	}
	var candidates map[string]bool
	if _, err := tx.Alter(func(current, next *spec.Metadata) (err error) {
		kept := retain(next, beforeMillis)
		next.RemoveSnapshots(func(id int64) bool { return !kept[id] })
		if expired = len(current.Snapshots) - len(next.Snapshots); expired == 0 && len(current.Refs) == len(next.Refs) {
			return errNoChange
		}
		candidates, err = Reachable(tx.ctx, tx.store, current)
		return err
	}); err != nil || expired == 0 {
		return 0, err
	}
	_, err = tx.removeUnneeded(slices.Collect(maps.Keys(candidates)))
	return expired, err
}

// retain drops the references that have outlived their age, and returns the snapshots to keep.
func retain(m *spec.Metadata, beforeMillis int64) map[int64]bool {
	kept, now := map[int64]bool{}, time.Now().UnixMilli()
	for _, s := range m.Snapshots {
		kept[s.ID] = s.Time >= beforeMillis
	}
	for name, ref := range m.Refs {
		head, maxAge, atLeast := m.Snapshot(ref.SnapshotID), ref.MaxAge, ref.MinSnapshots
		if maxAge == 0 {
			maxAge = m.Number(spec.MaxRefAge, 0)
		}
		if name != spec.MainBranch && maxAge > 0 && now-head.Time > maxAge {
			delete(m.Refs, name)
			continue
		}
		if atLeast == 0 && ref.Type == spec.Branch {
			atLeast = m.Number(spec.MinSnapshotsToKeep, 1)
		}
		for s := range m.Ancestry(head) {
			if atLeast--; s != head && atLeast < 0 && now-s.Time >= ref.MaxSnapshotAge {
				break
			}
			kept[s.ID] = true
		}
	}
	return kept
}

// RemoveOrphans deletes the files in the table's folder from before a time that it does not refer to.
//
// The order matters: files are listed, then running writes, then the state is loaded. A listed
// file's write is thus either still seen running, or has ended before the state is read.
func (tx *Tx) RemoveOrphans(beforeMillis int64) (int, error) {
	if err := tx.checkOwnsFiles(); err != nil {
		return 0, err
	}
	files, err := tx.listOwnFolder(tx.table.Meta.Location, 0)
	if err != nil {
		return 0, err
	}
	children, err := tx.store.List(tx.ctx, catalogs.MetadataFolder(tx.table.Meta))
	if err != nil {
		return 0, err
	}
	var running, candidates []string
	for _, child := range children {
		if id, ok := catalog.StagingID(child.Name()); ok {
			running = append(running, txID(id))
		}
	}
	for _, f := range files {
		limit, name := beforeMillis, f.Name()
		if !strings.HasPrefix(name, ownPrefix) {
			limit = min(limit, time.Now().Add(-foreignGrace).UnixMilli())
		}
		if f.Modified > 0 && f.Modified < limit && !slices.ContainsFunc(running, func(id string) bool { return strings.Contains(name, id) }) {
			candidates = append(candidates, f.Path)
		}
	}
	return tx.removeUnneeded(candidates)
}

// listOwnFolder leaves out hidden files, and the folder of another Iceberg table.
func (tx *Tx) listOwnFolder(dir string, depth int) (files []storage.FileInfo, err error) {
	if depth > maxFolderDepth {
		return nil, errs.Data("%s: folders are nested more than %d deep", dir, maxFolderDepth)
	}
	children, err := tx.store.List(tx.ctx, dir)
	if err != nil || depth > 0 && slices.ContainsFunc(children, func(f storage.FileInfo) bool { return f.IsDir && f.Name() == "metadata" }) {
		return nil, err
	}
	for _, child := range children {
		switch name := child.Name(); {
		case (name[0] == '.' || name[0] == '_') && !strings.Contains(name, "="):
		case child.IsDir:
			below, err := tx.listOwnFolder(child.Path, depth+1)
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		default:
			files = append(files, child)
		}
	}
	return files, nil
}

// ForgetMissingFiles commits a snapshot without the data files that no longer exist, and returns how many.
func (tx *Tx) ForgetMissingFiles() (int, error) {
	files, err := tx.table.Files(tx.ctx, tx.store)
	if err != nil {
		return 0, err
	}
	isMissing := make([]bool, len(files))
	if err := table.InParallelOn(tx.table.Meta.Location, len(files), func(i int) error {
		_, err := tx.store.Stat(tx.ctx, files[i].Path)
		switch isMissing[i] = errors.Is(err, fs.ErrNotExist); {
		case !isMissing[i]:
			return err
		case files[i].Content != spec.Data:
			return errs.Data("the delete file %s is missing, and without it deleted rows would come back; restore it, or roll the table back", files[i].Path)
		}
		return nil
	}); err != nil {
		return 0, err
	}
	for i, f := range files {
		if isMissing[i] {
			tx.removed[f] = true
		}
	}
	_, err = tx.Commit(false)
	return len(tx.removed), err
}

// SetStatistics records a sketch of the distinct values of each of some columns in the Tx's snapshot.
func (tx *Tx) SetStatistics(ids []int, sketches []*spec.Sketch) error {
	measured := tx.table.Snapshot
	stats, err := spec.WriteSketches(tx.ctx, tx.store, tx.newPath(catalogs.MetadataFolder(tx.table.Meta), ".stats"), measured, ids, sketches)
	if err != nil {
		return err
	}
	_, err = tx.Alter(func(_, next *spec.Metadata) error {
		if next.Snapshot(measured.ID) == nil {
			return errNoChange
		}
		next.Statistics = append(slices.DeleteFunc(next.Statistics, func(s *spec.Statistics) bool { return s.SnapshotID == measured.ID }), stats)
		return nil
	})
	return err
}
