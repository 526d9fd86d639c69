CREATE TABLE t (id INT, st STRUCT<a:INT, b:STRING>, gone STRING) STORED AS ICEBERG TBLPROPERTIES ('format-version'='3');
INSERT INTO t SELECT 1, named_struct('a', 2, 'b', 'x'), 'old';
ALTER TABLE t CREATE TAG before;
ALTER TABLE t CHANGE st renamed STRUCT<c:INT, a:BIGINT>;
ALTER TABLE t DROP COLUMN gone;
ALTER TABLE t ADD COLUMNS (gone STRING, flag INT NOT NULL DEFAULT 7);
ALTER TABLE t ALTER COLUMN flag SET DEFAULT 8;
INSERT INTO t (id) VALUES (2);
SELECT id, renamed.a, renamed.c, gone, flag FROM t;
----
1 | 2 | NULL | NULL | 7
2 | NULL | NULL | NULL | 8

SELECT st.b, gone FROM t FOR SYSTEM_VERSION AS OF 'before';
----
x | old

ALTER TABLE t CHANGE id id STRING;
---- error
INT cannot become STRING

CREATE TABLE kinds (u UUID, tm TIME, f FIXED(2), n TIMESTAMP_NS, ts TIMESTAMP) PARTITIONED BY SPEC (u, tm, f, n)
STORED AS ICEBERG TBLPROPERTIES ('format-version'='3');
INSERT INTO kinds (u, tm, f, n) VALUES ('F79C3E09-677C-4BBD-A479-3F349CB785E7', '22:31:08.5', CAST('hi' AS BINARY), '1969-12-31 00:00:00.000000001');
OPTIMIZE TABLE kinds;
SELECT u, tm, CAST(f AS STRING), n FROM kinds WHERE u = 'f79c3e09-677c-4bbd-a479-3f349cb785e7' AND tm > '22:00:00';
----
f79c3e09-677c-4bbd-a479-3f349cb785e7 | 22:31:08.5 | hi | 1969-12-31 00:00:00.000000001

INSERT INTO kinds (u) VALUES ('nonsense');
---- error
is not a UUID

INSERT INTO kinds (ts) VALUES ('2020-01-01 00:00:00.000000001');
---- error
has nanoseconds

# The files of a converted table have no field ids, and do not hold the partition columns.
CREATE TABLE hive (i INT, s STRING) PARTITIONED BY (p STRING) STORED AS PARQUET LOCATION '$DIR/hive';
INSERT INTO hive PARTITION (p) VALUES (1, 'a', 'x/y'), (2, 'b', NULL), (3, 'c', NULL);
ALTER TABLE hive CHANGE i j INT;
ALTER TABLE hive CONVERT TO ICEBERG;
ALTER TABLE hive RENAME COLUMN j TO k;
ALTER TABLE hive DROP COLUMN s;
ALTER TABLE hive ADD COLUMN s STRING;
DELETE FROM hive WHERE k = 3;
ALTER TABLE hive RENAME TO converted;
SELECT * FROM '$DIR/hive';
----
1 | x/y | NULL
2 | NULL | NULL

SHOW PARTITIONS converted;
----
{"p":"x/y"} | 1 | 1
{"p":null} | 1 | 2

COPY (SELECT 'q' AS p, 5 AS k) TO '$DIR/incoming/a.parquet';
LOAD DATA INPATH '$DIR/incoming' INTO TABLE converted;
COMPUTE STATS converted;
SELECT k FROM converted WHERE p = 'q';
----
5

SELECT * FROM '$DIR/incoming';
---- error
no file matches

# A table that is dropped and made again in the same place has the same metadata file names.
CREATE TABLE place (i INT) PARTITIONED BY SPEC (BUCKET(2, i)) STORED AS ICEBERG LOCATION '$DIR/place' TBLPROPERTIES ('iceberg.catalog'='hadoop.tables');
INSERT INTO place VALUES (1);
SHOW CREATE TABLE place;
----
CREATE TABLE `default`.place (\n  i INT\n)\nPARTITIONED BY SPEC (\n  BUCKET(2, i)\n)\nSTORED AS ICEBERG\nLOCATION '$DIR/place'\nTBLPROPERTIES ('format-version'='2', 'iceberg.catalog'='hadoop.tables')

SELECT * FROM '$DIR/place';
----
1

DROP TABLE place;
CREATE TABLE place STORED AS ICEBERG LOCATION '$DIR/place' TBLPROPERTIES ('iceberg.catalog'='hadoop.tables') AS SELECT 'x' AS s;
INSERT INTO place VALUES ('y');
CREATE EXTERNAL TABLE attached STORED AS ICEBERG LOCATION '$DIR/place';
INSERT INTO attached VALUES ('z');
SELECT * FROM place;
----
x
y
z

CREATE TABLE listed STORED AS ICEBERG TBLPROPERTIES ('iceberg.catalog'='hadoop.catalog', 'iceberg.catalog_location'='$DIR/lake', 'iceberg.table_identifier'='a.b.c') AS SELECT 1 AS i;
SELECT * FROM '$DIR/lake/a/b/c/metadata/v1.metadata.json';
----
1

CREATE TABLE failed STORED AS ICEBERG AS SELECT CAST(s AS INT) AS i FROM place;
---- error
INT

SHOW TABLES LIKE 'failed';
----

# A spec may have any number of DECIMALs, alike or not.
CREATE TABLE prices (a DECIMAL(5,2), b DECIMAL(5,2), c DECIMAL(38,0)) PARTITIONED BY SPEC (a, truncate(10, b), c) STORED AS ICEBERG;
INSERT INTO prices VALUES (-999.99, 1.28, -99999999999999999999999999999999999999), (0, NULL, 128);
DELETE FROM prices WHERE c = 128;
SELECT * FROM prices WHERE a < 0 AND b > 1;
----
-999.99 | 1.28 | -99999999999999999999999999999999999999

CREATE TABLE aliased (i INT) PARTITIONED BY (p INT) STORED AS PARQUET LOCATION '$DIR/aliased';
INSERT INTO aliased VALUES (1, 1);
ALTER TABLE aliased ADD PARTITION (p=2) LOCATION '$DIR/aliased/p=1';
ALTER TABLE aliased CONVERT TO ICEBERG;
---- error
is in two partitions
