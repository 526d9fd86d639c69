package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// iceberg times a workload on its Parquet files, on the same files as Iceberg tables, and on those
// after a twentieth of one table's rows are deleted. The tables are folders of links, so that their
// metadata and delete files stay out of the workload's own folder.
func iceberg(o options) (err error) {
	plain, err := openWorkload(o)
	if err != nil {
		return err
	} else if !slices.Contains(plain.tables, o.thinned) {
		return fmt.Errorf("%s has no table %s", plain.name, o.thinned)
	}
	linked := *plain
	if linked.dir, err = os.MkdirTemp("", "race-iceberg"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(linked.dir)) }()
	linked.name += "_iceberg"
	if err := linkTables(plain, linked.dir); err != nil {
		return err
	}
	onParquet, err := plain.attachOribi(o)
	if err != nil {
		return err
	}
	onIceberg, err := linked.attachOribi(o)
	if err != nil {
		return err
	}
	defer func() {
		_, dropErr := onParquet.query("DROP DATABASE " + linked.name + " CASCADE")
		err = errors.Join(err, dropErr)
	}()
	for _, t := range plain.tables {
		if _, err := onIceberg.query("ALTER TABLE `" + t + "` CONVERT TO ICEBERG"); err != nil {
			return err
		}
	}

	want, parquetMS, err := timeAll(onParquet, plain.queries, o.runs)
	if err != nil {
		return err
	}
	got, icebergMS, err := timeAll(onIceberg, plain.queries, o.runs)
	for i := 0; i < len(want) && err == nil; i++ {
		err = compare(plain.queries[i].sql, want[i], got[i])
	}
	if err != nil {
		return err
	}
	if _, err := onIceberg.query("DELETE FROM `" + o.thinned + "` WHERE pmod(murmur_hash(FILE__POSITION), 20) = 0"); err != nil {
		return err
	}
	share, err := onIceberg.query(fmt.Sprintf("SELECT round(100 - 100 * count(*) / (SELECT count(*) FROM %s.`%s`), 1) FROM `%[2]s`", plain.name, o.thinned))
	if err != nil {
		return err
	}
	_, thinnedMS, err := timeAll(onIceberg, plain.queries, o.runs)
	if err == nil {
		fmt.Printf("%s %s: Parquet %.0f ms; Iceberg %.0f ms, %.2fx; with %s%% of %s deleted %.0f ms, %.2fx\n",
			plain.name, o.mode, parquetMS, icebergMS, icebergMS/parquetMS, share[0][0], o.thinned, thinnedMS, thinnedMS/parquetMS)
	}
	return err
}

func linkTables(w *workload, dir string) error {
	for _, t := range w.tables {
		files, err := os.ReadDir(filepath.Join(w.dir, t))
		err = errors.Join(err, os.Mkdir(filepath.Join(dir, t), 0o700))
		for _, f := range files {
			err = errors.Join(err, os.Symlink(filepath.Join(w.dir, t, f.Name()), filepath.Join(dir, t, f.Name())))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// timeAll returns the answer to each query, and the sum of their median times after a warm-up.
func timeAll(oribi engine, queries []namedQuery, runs int) (answers [][][]string, totalMS float64, err error) {
	answers = make([][][]string, len(queries))
	for i, q := range queries {
		times := make([]float64, runs+1)
		for run := range times {
			if answers[i], times[run], err = timed(oribi, forImpala(q.sql)); err != nil {
				return nil, 0, fmt.Errorf("%s: %w", q.name, err)
			}
		}
		totalMS += median(times[1:])
	}
	return answers, totalMS, nil
}
