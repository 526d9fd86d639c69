package hive

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table"
)

// An Addition is a file to move into a partition. Without a Path it only says that the partition is written.
type Addition struct {
	Partition *catalog.Partition
	Path      string

	draft storage.Draft // if set, it is published at Path, and nothing moves
}

// discard removes the drafts that were not published.
func discard(files []Addition) {
	if !slices.ContainsFunc(files, func(file Addition) bool { return file.draft != nil }) {
		return
	}
	_ = table.InParallelOn(files[0].Path, len(files), func(i int) error {
		if files[i].draft != nil {
			files[i].draft.Discard()
		}
		return nil
	})
}

// rootOf returns the table's folder, or the partition's if that lies outside it.
func rootOf(def *catalog.Table, p *catalog.Partition) string {
	if dir := def.Directory(p); !Within(def.Location, dir) {
		return dir
	}
	return def.Location
}

// Load moves files into one partition, all or none. With overwrite, they replace its files.
func (ts *Tables) Load(ctx context.Context, def *catalog.Table, files []Addition, overwrite bool) error {
	store := ts.catalog.Store
	if len(files) > 0 {
		if drafter := store.Drafter(def.Directory(files[0].Partition)); drafter != nil {
			return ts.loadDrafts(ctx, drafter, def, files, overwrite)
		}
	}
	err := commit(ctx, ts.catalog, def, files, overwrite, false)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	// The files are on another disk, so copies go in first. A crash can then leave both, but never neither.
	staging, err := ts.catalog.NewStaging(ctx, rootOf(def, files[0].Partition))
	if err != nil {
		return err
	}
	defer staging.Close()
	copies := slices.Clone(files)
	for i, file := range files {
		copies[i].Path = storage.Join(staging.Dir, strconv.Itoa(i), storage.Base(file.Path))
		if err := copyFile(ctx, store, file.Path, copies[i].Path); err != nil {
			return err
		}
	}
	if err := commit(ctx, ts.catalog, def, copies, overwrite, false); err != nil {
		return err
	}
	return removeOriginals(ctx, store, files)
}

// loadDrafts copies, as nothing can be moved on a store without rename.
func (ts *Tables) loadDrafts(ctx context.Context, drafter storage.Drafter, def *catalog.Table, files []Addition, overwrite bool) error {
	copies, id := slices.Clone(files), strings.ToLower(rand.Text())
	defer discard(copies)
	// A draft has its name before the catalog is locked, so that name must be one that no other file can take.
	if err := table.InParallel(len(files), func(i int) (err error) {
		c := &copies[i]
		c.Path = storage.Join(def.Directory(c.Partition), fmt.Sprintf("%.8s-%05d-%s", id, i, storage.Base(c.Path)))
		if c.draft, err = drafter.Draft(ctx, c.Path); err != nil {
			return err
		}
		return errors.Join(ts.catalog.Store.Copy(ctx, c.draft, files[i].Path), c.draft.Close())
	}); err != nil {
		return err
	}
	if err := commit(ctx, ts.catalog, def, copies, overwrite, false); err != nil {
		return err
	}
	return removeOriginals(ctx, ts.catalog.Store, files)
}

func removeOriginals(ctx context.Context, store *storage.Store, files []Addition) error {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	if err := store.Delete(context.WithoutCancel(ctx), paths); err != nil {
		return fmt.Errorf("the files were loaded, but their originals remain: %w", err)
	}
	return nil
}

func copyFile(ctx context.Context, store *storage.Store, from, to string) error {
	target, err := store.Create(ctx, to)
	if err != nil {
		return err
	}
	return errors.Join(store.Copy(ctx, target, from), target.Close())
}

func commit(ctx context.Context, c *catalog.Catalog, def *catalog.Table, files []Addition, overwrite, creates bool) error {
	return c.Update(ctx, func(tx *catalog.Tx) error {
		current, err := c.Find(ctx, def.Database, def.Name)
		if err != nil {
			return err
		}
		change := catalog.Change{Old: current, New: current}
		switch {
		case creates && current == nil:
			if _, err := c.Database(ctx, def.Database); err != nil {
				return err
			}
			change.New = def
		case creates || !def.SameShape(current) || def.Location != current.Location:
			return errChanged(def)
		}
		if err := tx.KeepFolder(def.Location); err != nil {
			return err
		}
		var written []*catalog.Partition
		filled := map[string]bool{} // by partition: whether a draft makes its folder exist
		for _, file := range files {
			p := file.Partition
			if _, seen := filled[p.Name]; !seen {
				written = append(written, p)
			}
			filled[p.Name] = filled[p.Name] || file.draft != nil
		}
		change.Written = catalog.PartitionNames(written)
		for _, p := range written {
			if err := addPartition(&change, p); err != nil {
				return err
			}
			if !filled[p.Name] || p.Location != "" { // A location that a user gave may be a file.
				if err := tx.KeepFolder(change.New.Directory(p)); err != nil {
					return err
				}
			}
		}
		if overwrite {
			if err := RemoveFiles(ctx, c, tx, change.New, written...); err != nil {
				return err
			}
		}
		names := map[string]bool{}
		for _, file := range files {
			if file.draft != nil {
				tx.Publish(file.Path, file.draft)
			} else if file.Path != "" {
				target, err := freeName(ctx, c.Store, def.Directory(file.Partition), storage.Base(file.Path), names)
				if err != nil {
					return err
				}
				tx.Move(file.Path, target)
			}
		}
		return tx.Commit(change)
	})
}

func errChanged(def *catalog.Table) error {
	return errs.New(errs.Retryable, "table %s was changed by another statement, so nothing was written; run this one again", def.FullName())
}

// addPartition adds p to the table if it is new.
func addPartition(change *catalog.Change, p *catalog.Partition) error {
	t := change.New
	current := t.Partition(p.Name)
	if current == nil {
		if current = t.NewPartition(p.Name); p.Name != "" {
			change.Put = append(change.Put, current)
		}
	}
	if !current.Layout.Equal(p.Layout) || current.Location != p.Location {
		return errChanged(t)
	}
	return nil
}

// RemoveFiles adds the removal of the data files of some partitions to a transaction. Their folders stay.
func RemoveFiles(ctx context.Context, c *catalog.Catalog, tx *catalog.Tx, def *catalog.Table, partitions ...*catalog.Partition) error {
	files := make([][]storage.FileInfo, len(partitions))
	if err := table.InParallelOn(def.Location, len(partitions), func(i int) (err error) {
		files[i], err = PartitionFiles(ctx, c.Store, def, partitions[i])
		return err
	}); err != nil {
		return err
	}
	removed := map[string]bool{} // Partitions may share files.
	for i, p := range partitions {
		if err := checkSubfolders(ctx, c, def, def.Directory(p), files[i], partitions); err != nil {
			return err
		}
		for _, file := range files[i] {
			if removed[file.Path] {
				continue
			}
			removed[file.Path] = true
			if err := tx.RemoveFile(file.Path, rootOf(def, p)); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkSubfolders refuses to remove files from below dir that belong to another table, or to a partition that is not emptied.
func checkSubfolders(ctx context.Context, c *catalog.Catalog, def *catalog.Table, dir string, files []storage.FileInfo, emptied []*catalog.Partition) error {
	files = slices.DeleteFunc(slices.Clone(files), func(f storage.FileInfo) bool { return !inSubfolder(dir, f) })
	if len(files) == 0 {
		return nil
	}
	names, err := c.LocatedIn(ctx, dir)
	if err != nil {
		return err
	}
	owners := []*catalog.Table{def}
	for _, name := range names {
		database, name, _ := strings.Cut(name, ".")
		if other, err := c.Find(ctx, database, name); err != nil {
			return err
		} else if other != nil && other.FullName() != def.FullName() {
			owners = append(owners, other)
		}
	}
	for _, owner := range owners {
		for _, p := range owner.Parts() {
			home := owner.Directory(p)
			if !Within(dir, home) || Within(home, dir) || owner == def && slices.ContainsFunc(emptied, func(e *catalog.Partition) bool { return e.Name == p.Name }) {
				continue
			}
			if slices.ContainsFunc(files, func(f storage.FileInfo) bool { return Within(home, f.Path) }) {
				return errs.Query("emptying %s would delete the files in %s, which belong to %s; give the two folders of their own",
					dir, home, strings.TrimSpace(owner.FullName()+" "+p.Name))
			}
		}
	}
	return nil
}

// freeName returns a path in dir that neither exists nor is in taken, to which it is added.
func freeName(ctx context.Context, store *storage.Store, dir, name string, taken map[string]bool) (string, error) {
	for copies := 0; ; copies++ {
		path := storage.Join(dir, name)
		if copies > 0 {
			path = storage.Join(dir, fmt.Sprintf("copy%d_%s", copies, name))
		}
		if _, err := store.Stat(ctx, path); errors.Is(err, fs.ErrNotExist) && !taken[path] {
			taken[path] = true
			return path, nil
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
}

// CheckReadable opens files as a partition would, so that one of another format is refused before it is moved.
func CheckReadable(ctx context.Context, env *table.Env, def *catalog.Table, p *catalog.Partition, files []storage.FileInfo) error {
	b, err := bind(def, p, env.Options)
	for i := 0; i < len(files) && err == nil; i++ {
		if files[i].Size > 0 {
			_, err = b.format.Reader.Splits(ctx, env.Store, files[i], b.layout)
		}
	}
	return err
}
