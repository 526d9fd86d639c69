package hive

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table"
)

const (
	// maxFolderDepth stops a walk that a symbolic link leads in a circle.
	maxFolderDepth = 32
)

// isHidden reports whether Hadoop's tools take a name for something other than data.
func isHidden(name string) bool {
	lower := strings.ToLower(name)
	return name[0] == '.' || name[0] == '_' || strings.HasSuffix(lower, ".tmp") || strings.HasSuffix(lower, ".copying") ||
		strings.HasSuffix(lower, "._copying_")
}

// ListFiles returns the data files in a folder and below it, or the file itself. A missing path has none.
func ListFiles(ctx context.Context, store *storage.Store, path string) ([]storage.FileInfo, error) {
	files, err := appendFiles(ctx, store, nil, path, 0)
	if err != nil {
		if info, statErr := store.Stat(ctx, path); statErr == nil && !info.IsDir {
			return []storage.FileInfo{info}, nil
		}
	}
	return files, err
}

// noRecursion is the table property that leaves out the files in subfolders.
const noRecursion = "impala.disable.recursive.listing"

// PartitionFiles returns the data files in a partition's folder.
func PartitionFiles(ctx context.Context, store *storage.Store, def *catalog.Table, p *catalog.Partition) ([]storage.FileInfo, error) {
	dir := def.Directory(p)
	files, err := ListFiles(ctx, store, dir)
	if strings.EqualFold(def.Properties[noRecursion], "true") {
		files = slices.DeleteFunc(files, func(f storage.FileInfo) bool { return inSubfolder(dir, f) })
	}
	return files, err
}

func inSubfolder(dir string, f storage.FileInfo) bool {
	return !Within(f.Path, storage.Join(dir, f.Name())) // false also if dir is the file itself
}

func appendFiles(ctx context.Context, store *storage.Store, files []storage.FileInfo, dir string, depth int) ([]storage.FileInfo, error) {
	if depth > maxFolderDepth {
		return nil, errs.Data("%s: folders are nested more than %d deep", dir, maxFolderDepth)
	}
	children, err := store.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return files, nil
	}
	if err != nil {
		return nil, err
	}
	children = slices.DeleteFunc(children, func(child storage.FileInfo) bool { return isHidden(child.Name()) })
	if !slices.ContainsFunc(children, func(child storage.FileInfo) bool { return child.IsDir }) {
		return append(files, children...), nil
	}
	below := make([][]storage.FileInfo, len(children))
	err = forEachFolder(dir, depth, len(children), func(i int) (err error) {
		if below[i] = children[i : i+1]; children[i].IsDir {
			below[i], err = appendFiles(ctx, store, nil, children[i].Path, depth+1)
		}
		return err
	})
	return append(files, slices.Concat(below...)...), err
}

// forEachFolder lists many at once in the upper levels of a remote tree, which gives enough to keep a store busy.
func forEachFolder(dir string, depth, n int, list func(i int) error) (err error) {
	const parallelLevels = 2
	if depth < parallelLevels && !storage.IsLocal(dir) {
		return table.InParallelOn(dir, n, list)
	}
	for i := 0; i < n && err == nil; i++ {
		err = list(i)
	}
	return err
}

// Within reports whether path is dir or lies below it.
func Within(dir, path string) bool {
	return slices.ContainsFunc(storage.Spellings(dir), func(dir string) bool {
		return strings.HasPrefix(storage.Join(path)+"/", strings.TrimSuffix(storage.Join(dir), "/")+"/")
	})
}

// Discover returns the partitions that have a folder under a table's location but are not in the
// catalog. If strict, a folder whose value does not suit its column is an error, else it is skipped.
func Discover(ctx context.Context, store *storage.Store, t *catalog.Table, strict bool) ([]*catalog.Partition, error) {
	folders := []string{""} // relative to the table
	for _, column := range t.PartitionColumns {
		listed := make([][]storage.FileInfo, len(folders))
		if err := table.InParallelOn(t.Location, len(folders), func(i int) (err error) {
			listed[i], err = store.List(ctx, storage.Join(t.Location, folders[i]))
			return err
		}); err != nil {
			return nil, err
		}
		var below []string
		for i, folder := range folders {
			for _, child := range listed[i] {
				if key, _, found := strings.Cut(child.Name(), "="); found && child.IsDir && strings.EqualFold(unescape(key), column.Name) {
					below = append(below, storage.Join(folder, child.Name()))
				}
			}
		}
		folders = below
	}
	var found []*catalog.Partition
	seen := map[string]string{}
	for _, folder := range folders {
		path := storage.Join(t.Location, folder)
		values, err := PartitionValues(t.PartitionColumns, folder)
		if err != nil && strict {
			return nil, errs.Data("%s: %w; rename the folder, or SET ABORT_ON_ERROR=false to skip it", path, err)
		} else if err != nil {
			continue
		}
		name, _ := PartitionName(t.PartitionColumns, values, false) // It fails only if strict.
		if other, twice := seen[name]; twice && strict {
			return nil, errs.Data("%s and %s are the same partition; move their files into one folder", other, path)
		} else if seen[name] = path; twice || t.Partition(name) != nil {
			continue
		}
		p := t.NewPartition(name)
		if name != folder {
			p.Location = path // spelled another way, such as month=01
		}
		found = append(found, p)
	}
	return found, nil
}
