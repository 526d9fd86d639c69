#!/usr/bin/env python3
"""Measures reading and writing files, beside DuckDB in the same run and with the column cache off.

usage: files.py ORIBI TPCH_DIRECTORY [SCRATCH_DIRECTORY]

TPCH_DIRECTORY has a folder lineitem of Parquet files; scale 1 is enough. Files that are made in
SCRATCH_DIRECTORY stay for the next run. It needs pyarrow and DuckDB for Python, and 2 GB of disk.
Each figure is the best of three. Oribi's include starting its process, apart from the last.
"""
import pathlib
import resource
import shutil
import subprocess
import sys
import tempfile
import time

import duckdb
import pyarrow.dataset
import pyarrow.orc

CSV_ROWS = 8_000_000
PARTITIONS = 50_000
QUERIES = {
    "count": "SELECT count(*) FROM {}",
    "filter and sum": """SELECT count(*), round(sum(l_extendedprice * l_discount) / 1000) FROM {}
        WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01' AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24""",
    "group": """SELECT l_returnflag, l_linestatus, sum(l_quantity), round(sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) / 1000), count(*)
        FROM {} WHERE l_shipdate <= DATE '1998-09-02' GROUP BY 1, 2 ORDER BY 1, 2""",
    "every column": """SELECT sum(l_orderkey), sum(l_partkey), sum(l_suppkey), sum(l_linenumber), sum(l_quantity), round(sum(l_extendedprice) / 1000),
        round(sum(l_discount)), round(sum(l_tax)), sum(length(l_returnflag)), sum(length(l_linestatus)), sum(day(l_shipdate)), sum(day(l_commitdate)),
        sum(day(l_receiptdate)), sum(length(l_shipinstruct)), sum(length(l_shipmode)), sum(length(l_comment)) FROM {}""",
}


def processor_time():
    """Returns the seconds that finished child processes have used."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def best(run, before=lambda: None, clock=time.perf_counter):
    """Returns the shortest time of three, and the result."""
    times = []
    for _ in range(3):
        before()
        start = clock()
        result = run()
        times.append(clock() - start)
    return min(times), result


def check_same(got, want):
    def plain(value):
        try:
            return float(value)
        except ValueError:
            return value

    if [[plain(v) for v in row] for row in got] != [[plain(v) for v in row] for row in want]:
        sys.exit(f"the answers differ: {got} and {want}")


def megabytes(path):
    return sum(f.stat().st_size for f in ([path] if path.is_file() else path.rglob("*")) if f.is_file()) / 1e6


class Race:
    def __init__(self, binary, lineitem, work):
        self.binary, self.lineitem, self.work = binary, lineitem, work
        self.parquet = f"'{lineitem}/*.parquet'"
        self.duck = duckdb.connect(config={"enable_external_file_cache": False})
        self.duck.execute("SET enable_progress_bar = false")
        shutil.rmtree(work / "oribi", ignore_errors=True)

    def oribi(self, sql):
        done = subprocess.run([self.binary, "--dir", self.work / "oribi", "-B", "-f", "/dev/stdin"],
                              input="SET DISABLE_DATA_CACHE=true;" + sql + ";", capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stderr)
        return [line.split("\t") for line in done.stdout.splitlines()]

    def csv(self):
        path = self.work / "lineitem.csv"
        if not path.exists():
            self.duck.execute(f"COPY (SELECT l.* FROM range(1000), {self.parquet} l LIMIT {CSV_ROWS}) TO '{path}'")
        print(f"Scanning {megabytes(path):.0f} MB of CSV (target: 1.5x faster than DuckDB)")
        for name, query in QUERIES.items():
            sql = query.format(f"'{path}'")
            ours, got = best(lambda: self.oribi(sql))
            theirs, want = best(lambda: self.duck.execute(sql).fetchall())
            check_same(got, want)
            print(f"  {name:15} Oribi {ours:.2f} s, DuckDB {theirs:.2f} s: {theirs / ours:.1f}x faster")

    def ctas(self):
        table, file = self.work / "written", self.work / "written.parquet"
        ours, _ = best(lambda: self.oribi(f"CREATE TABLE written STORED AS PARQUET LOCATION '{table}' AS SELECT * FROM {self.parquet}"),
                       before=lambda: self.oribi("DROP TABLE IF EXISTS written"))
        theirs, _ = best(lambda: self.duck.execute(f"COPY (SELECT * FROM {self.parquet}) TO '{file}'"), before=lambda: file.unlink(missing_ok=True))
        print("Writing lineitem as Parquet (target: as fast as DuckDB, at most 10% larger)")
        print(f"  time: Oribi {ours:.2f} s, DuckDB {theirs:.2f} s: {theirs / ours:.1f}x faster")
        print(f"  size: Oribi {megabytes(table):.0f} MB, DuckDB {megabytes(file):.0f} MB: {megabytes(table) / megabytes(file) - 1:+.0%}")
        self.oribi("DROP TABLE written")

    def orc(self):
        path = self.work / "lineitem.orc"
        if not path.exists():
            # Dictionaries are chosen as by Hive and Spark.
            with pyarrow.orc.ORCWriter(path, compression="snappy", dictionary_key_size_threshold=0.8) as writer:
                for batch in pyarrow.dataset.dataset(self.lineitem).to_batches():
                    writer.write(pyarrow.Table.from_batches([batch]))
        print("ORC against Parquet, both with Snappy, in processor time (target: at most 1.5x the time)")
        repeats = 20
        for name, query in list(QUERIES.items())[1:]:
            on_orc, got = best(lambda: self.oribi(";".join([query.format(f"'{path}'")] * repeats)), clock=processor_time)
            on_parquet, want = best(lambda: self.oribi(";".join([query.format(self.parquet)] * repeats)), clock=processor_time)
            check_same(got, want)
            print(f"  {name:15} ORC {on_orc / repeats * 1e3:.0f} ms, Parquet {on_parquet / repeats * 1e3:.0f} ms: {on_orc / on_parquet:.2f}x the time")

    def partitions(self):
        root, wanted = self.work / "partitioned", PARTITIONS // 2
        for p in range(0 if root.exists() else PARTITIONS):
            (root / f"p={p}").mkdir(parents=True)
            (root / f"p={p}" / "rows.txt").write_text(f"{p}\n")
        self.oribi(f"CREATE EXTERNAL TABLE parts (n INT) PARTITIONED BY (p INT) LOCATION '{root}'; ALTER TABLE parts RECOVER PARTITIONS")
        more = 200
        one, got = best(lambda: self.oribi(f"SELECT n FROM parts WHERE p = {wanted}"))
        many, _ = best(lambda: self.oribi(";".join(f"SELECT n FROM parts WHERE p = {wanted + i}" for i in range(1 + more))))
        check_same(got, [[wanted]])
        print(f"One partition of {PARTITIONS:,} (target: 20 ms)")
        print(f"  {(many - one) / more * 1e3:.1f} ms in a running engine; {one * 1e3:.0f} ms with starting the process")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        work = pathlib.Path(sys.argv[3] if len(sys.argv) > 3 else scratch).resolve()
        work.mkdir(parents=True, exist_ok=True)
        race = Race(pathlib.Path(sys.argv[1]).resolve(), pathlib.Path(sys.argv[2]).resolve() / "lineitem", work)
        print(f"DuckDB {duckdb.__version__}")
        for measure in (race.csv, race.ctas, race.orc, race.partitions):
            measure()


if __name__ == "__main__":
    main()
