package hive

import (
	"context"
	"slices"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table/hudi"
)

// CurrentFiles returns the files that hold a partition's rows now.
func CurrentFiles(ctx context.Context, store *storage.Store, snapshot *hudi.Snapshot, def *catalog.Table, p *catalog.Partition) ([]storage.FileInfo, error) {
	if p.Layout.Format != catalog.Hudi && def.Layout.Format != catalog.Hudi {
		return PartitionFiles(ctx, store, def, p)
	}
	if covered, err := snapshot.Covers(ctx, store, rootOf(def, p)); err != nil {
		return nil, err
	} else if !covered {
		return nil, errs.Data("%s is a Hudi table, but there is no .hoodie folder at or above %s", def.FullName(), rootOf(def, p))
	}
	files, err := ListFiles(ctx, store, def.Directory(p))
	if err != nil {
		return nil, err
	}
	return snapshot.Latest(files)
}

// expandCurrent is expand without the files of Hudi tables that queries do not see. A file that is named by itself stays.
func expandCurrent(ctx context.Context, store *storage.Store, pattern string) ([]storage.FileInfo, error) {
	files, err := expand(ctx, store, pattern)
	if err != nil || !slices.ContainsFunc(files, hudi.IsBaseFile) || !storage.IsPattern(pattern) && storage.Base(pattern) == files[0].Name() {
		return files, err
	}
	var snapshot hudi.Snapshot
	inTable := false
	for _, file := range files {
		if hudi.IsBaseFile(file) {
			covered, err := snapshot.Covers(ctx, store, storage.Dir(file.Path))
			if inTable = inTable || covered; err != nil {
				return nil, err
			}
		}
	}
	if !inTable {
		return files, nil
	}
	if files, err = expand(ctx, store, pattern); err != nil {
		return nil, err
	}
	if files, err = snapshot.Latest(files); err == nil && len(files) == 0 {
		return nil, errs.Query("'%s' holds no committed file of its Hudi table", pattern)
	}
	return files, err
}
