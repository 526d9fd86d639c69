# Each quarter of a file holds one quadrant of a grid, however the types and ranges of the columns differ.
CREATE TABLE steps AS SELECT n FROM (VALUES (0 AS n), (1), (2), (3)) v;
CREATE VIEW grid AS SELECT CAST(x.n * 1000000000000 AS BIGINT) AS x, concat('a long shared prefix ', CAST(y.n AS STRING)) AS y, p.n AS p
  FROM steps x, steps y, steps p WHERE p.n < 2;
CREATE TABLE hive PARTITIONED BY (p) SORT BY ZORDER (x, y) STORED AS PARQUET AS SELECT * FROM grid;
SELECT FILE__POSITION DIV 4, min(x), max(x), right(min(y), 1), right(max(y), 1), count(*) FROM hive GROUP BY 1;
----
0 | 0 | 1000000000000 | 0 | 1 | 8
1 | 0 | 1000000000000 | 2 | 3 | 8
2 | 2000000000000 | 3000000000000 | 0 | 1 | 8
3 | 2000000000000 | 3000000000000 | 2 | 3 | 8

CREATE TABLE ice PARTITIONED BY SPEC (p) STORED AS ICEBERG AS SELECT * FROM grid;
ALTER TABLE ice SORT BY ZORDER (x, y);
OPTIMIZE TABLE ice;
SELECT count(*) FROM (SELECT FILE__POSITION, x, y, p FROM ice INTERSECT SELECT FILE__POSITION, x, y, p FROM hive) same;
----
32

INSERT INTO ice VALUES (NULL, NULL, 5);
ALTER TABLE ice SORT BY (x, y);
OPTIMIZE TABLE ice;
SELECT max(x), count(DISTINCT y) FROM ice WHERE FILE__POSITION < 4;
----
0 | 4
