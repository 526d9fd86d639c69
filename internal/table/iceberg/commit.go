package iceberg

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/oribi-sql/oribi/internal/table"
	"github.com/oribi-sql/oribi/internal/table/iceberg/catalogs"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/version"
)

// A commit is validated by comparing two states, the one that the statement read and the newest,
// and not by walking the history between them, which may have been expired or rolled back.

const (
	filesPerManifest     = 4000
	defaultManifestBytes = 8 << 20
	defaultMinToMerge    = 100
)

// Commit adds a snapshot, unless nothing changes. sameRows says that files changed but no row did.
func (tx *Tx) Commit(sameRows bool) (*spec.Metadata, error) {
	snapshotID := 1 + rand.Int64N(math.MaxInt64)
	added, err := tx.writeManifests(tx.table.Meta, snapshotID, tx.added)
	if err != nil {
		return nil, err
	}
	return tx.Alter(func(current, next *spec.Metadata) error {
		if len(tx.added)+len(tx.deleted)+len(tx.removed) == 0 {
			if tx.Creates {
				return nil
			}
			return errNoChange
		}
		if read := tx.table.Meta; current.Version != read.Version || current.SchemaID != read.SchemaID {
			return tx.conflict("changed the columns or the format version")
		}
		if current.Refs[tx.table.Branch].Type == spec.Tag {
			return tx.conflict("put a tag in the place of the branch")
		}
		now, err := loadContents(tx.ctx, tx.store, current, current.Head(tx.table.Branch))
		if err != nil {
			return err
		}
		gone, err := tx.validate(now)
		if err != nil {
			return err
		}
		deletes, replaced, err := tx.writeDeletes(now)
		if err != nil {
			return err
		}
		for _, f := range replaced {
			gone[f.Key()] = f
		}
		addedDeletes, err := tx.writeManifests(current, snapshotID, deletes)
		if err != nil {
			return err
		}
		carried, err := tx.carryOver(now, snapshotID, gone)
		if err != nil {
			return err
		}
		list := slices.Concat(added, addedDeletes, carried)
		slices.SortStableFunc(list, func(a, b spec.Manifest) int { return cmp.Compare(a.ManifestContent(), b.ManifestContent()) })
		summary := summarize(current.Head(tx.table.Branch), slices.Concat(tx.added, deletes), slices.Collect(maps.Values(gone)))
		summary["operation"] = tx.operation(sameRows)
		snapshot := &spec.Snapshot{ID: snapshotID, Summary: summary, ManifestList: tx.newPath(catalogs.MetadataFolder(current), manifestListSuffix)}
		return next.AddSnapshot(tx.ctx, tx.store, tx.table.Branch, snapshot, list)
	})
}

func (tx *Tx) operation(sameRows bool) string {
	switch {
	case sameRows:
		return "replace"
	case len(tx.deleted)+len(tx.removed) == 0:
		return "append"
	case len(tx.added) == 0:
		return "delete"
	}
	return "overwrite"
}

func keysOf(files ...[]*spec.File) map[spec.FileKey]*spec.File {
	keys := map[spec.FileKey]*spec.File{}
	for _, f := range slices.Concat(files...) {
		keys[f.Key()] = f
	}
	return keys
}

// validate refuses a change that does not hold for the newest state. It returns the files that
// leave: the removed data files, and the delete files that then apply to nothing.
func (tx *Tx) validate(now *contents) (gone map[spec.FileKey]*spec.File, err error) {
	gone = keysOf(slices.Collect(maps.Keys(tx.removed)))
	if len(tx.removed)+len(tx.deleted) == 0 && tx.clashes == nil {
		return gone, nil
	}
	live, err := now.dataFiles(tx.ctx)
	if err != nil {
		return nil, err
	}
	if head, read := now.meta.Head(tx.table.Branch), tx.table.Snapshot; head == nil || read == nil || head.ID != read.ID {
		if err := tx.compare(now, keysOf(live)); err != nil {
			return nil, err
		}
	}
	if len(gone) > 0 && len(now.deletes.all) > 0 {
		unused := keysOf(now.deletes.all)
		for _, f := range live {
			if gone[f.Key()] == nil {
				for key := range keysOf(now.deletes.of(f)) {
					delete(unused, key)
				}
			}
		}
		maps.Copy(gone, unused)
	}
	return gone, nil
}

func (tx *Tx) compare(now *contents, live map[spec.FileKey]*spec.File) error {
	read, err := tx.table.load(tx.ctx, tx.store)
	if err != nil {
		return err
	}
	for _, f := range slices.AppendSeq(slices.Collect(maps.Keys(tx.removed)), maps.Keys(tx.deleted)) {
		if live[f.Key()] == nil {
			return tx.conflict("rewrote or removed some of the same files")
		}
		positionsThen, equalityThen := read.deletes.of(f)
		positionsNow, equalityNow := now.deletes.of(f)
		if !tx.removed[f] { // writeDeletes compares those row by row.
			positionsThen, positionsNow = nil, nil
		}
		if !maps.EqualFunc(keysOf(positionsThen, equalityThen), keysOf(positionsNow, equalityNow), func(_, _ *spec.File) bool { return true }) {
			return tx.conflict("deleted rows from some of the same files")
		}
	}
	if tx.clashes == nil {
		return nil
	}
	seen, err := read.dataFiles(tx.ctx)
	if err != nil {
		return err
	}
	known := keysOf(seen)
	for key, f := range live {
		if known[key] == nil && tx.clashes(f) {
			return tx.conflict("added rows to the same part")
		}
	}
	return nil
}

func byPartition(a, b *spec.File) int {
	return cmp.Or(cmp.Compare(a.SpecID, b.SpecID), slices.CompareFunc(a.Partition, b.Partition, types.Value.Compare))
}

// writeManifests lists files of one content. Those of a partition go together, so that manifests can be pruned.
func (tx *Tx) writeManifests(m *spec.Metadata, snapshotID int64, files []*spec.File) ([]spec.Manifest, error) {
	slices.SortStableFunc(files, byPartition)
	var groups [][]*spec.File
	for i, f := range files {
		if i == 0 || f.SpecID != files[i-1].SpecID || len(groups[len(groups)-1]) == filesPerManifest {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], f)
	}
	written := make([]spec.Manifest, len(groups))
	return written, table.InParallel(len(groups), func(i int) (err error) {
		written[i], err = m.WriteManifest(tx.ctx, tx.store, tx.newPath(catalogs.MetadataFolder(m), manifestSuffix), snapshotID, groups[i])
		return err
	})
}

// carryOver returns the manifests of the newest state without the files that are gone. Small ones
// are merged once they are many.
func (tx *Tx) carryOver(now *contents, snapshotID int64, gone map[spec.FileKey]*spec.File) (list []spec.Manifest, err error) {
	isSmall := func(m spec.Manifest) bool {
		return m.Length() < now.meta.Number(spec.TargetManifestBytes, defaultManifestBytes)/2 && m.AddedDataFiles()+m.ExistingDataFiles() < filesPerManifest/2
	}
	merges := !now.meta.Says(spec.MergeManifests, "false") &&
		int64(len(slices.DeleteFunc(slices.Clone(now.manifests), func(m spec.Manifest) bool { return !isSmall(m) }))) >= now.meta.Number(spec.MinManifestsToMerge, defaultMinToMerge)
	if _, err := now.read(tx.ctx, func(m spec.Manifest) bool { return len(gone) > 0 || merges && isSmall(m) }); err != nil {
		return nil, err
	}
	leaves := func(f *spec.File) bool { return f.Status != spec.Deleted && gone[f.Key()] != nil }
	rewritten := map[bool][]*spec.File{} // by whether they are deletes
	for i, m := range slices.Backward(now.manifests) {
		switch {
		case !m.HasAddedFiles() && !m.HasExistingFiles():
		case merges && isSmall(m) || len(gone) > 0 && slices.ContainsFunc(now.entries[i].Files, leaves):
			for _, f := range now.entries[i].Files {
				entry := *f
				if entry.Status = spec.Existing; leaves(f) {
					entry.Status = spec.Deleted
				}
				if f.Status != spec.Deleted {
					rewritten[m.HoldsDeletes()] = append(rewritten[m.HoldsDeletes()], &entry)
				}
			}
		default:
			list = append(list, m)
		}
	}
	slices.Reverse(list)
	for _, deletes := range []bool{false, true} {
		written, err := tx.writeManifests(now.meta, snapshotID, rewritten[deletes])
		if err != nil {
			return nil, err
		}
		list = append(list, written...)
	}
	return list, nil
}

// summarize counts what a commit does, under the names that other engines read.
func summarize(parent *spec.Snapshot, added, removed []*spec.File) map[string]string {
	count := func(files []*spec.File) map[string]int64 {
		counts := map[string]int64{}
		for _, f := range files {
			rows, kind := [...]string{"records", "position-deletes", "equality-deletes"}[f.Content], [...]string{"data-files", "delete-files", "delete-files"}[f.Content]
			counts[rows], counts[kind], counts["files-size"] = counts[rows]+f.Rows, counts[kind]+1, counts["files-size"]+cmp.Or(f.Length, f.Bytes)
		}
		return counts
	}
	summary, plus, minus := map[string]string{"engine-name": "oribi", "engine-version": version.Text}, count(added), count(removed)
	for _, name := range []string{"records", "data-files", "delete-files", "position-deletes", "equality-deletes", "files-size"} {
		if plus[name] > 0 {
			summary["added-"+name] = strconv.FormatInt(plus[name], 10)
		}
		if verb := "removed-"; minus[name] > 0 {
			if name == "records" || strings.HasPrefix(name, "data") {
				verb = "deleted-"
			}
			summary[verb+name] = strconv.FormatInt(minus[name], 10)
		}
		before := "0"
		if parent != nil {
			before = parent.Summary["total-"+name]
		}
		if total, err := strconv.ParseInt(before, 10, 64); err == nil {
			summary["total-"+name] = strconv.FormatInt(total+plus[name]-minus[name], 10)
		}
	}
	return summary
}
