CREATE TABLE t (id INT, s STRING, p INT) PARTITIONED BY SPEC (p) STORED AS ICEBERG;
INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 1), (3, 'c', 2), (4, 'd', NULL);
ALTER TABLE t CREATE TAG first;
CREATE TABLE changes (id INT, s STRING);
INSERT INTO changes VALUES (1, 'x'), (1, 'y'), (3, NULL), (5, 'e');
DELETE a FROM t a JOIN changes c ON a.id = c.id WHERE c.s IS NOT NULL;
UPDATE t SET p = 1, s = (SELECT max(s) FROM changes) WHERE p IS NULL;
SELECT * FROM t;
----
2 | b | 1
3 | c | 2
4 | y | 1

INSERT INTO t VALUES (1, 'a', 1);
UPDATE t SET s = c.s FROM t, changes c WHERE t.id = c.id;
---- error
matches more than one row

# A case's values are computed only for its own rows.
MERGE INTO t USING (SELECT * FROM changes WHERE id > 1) c ON t.id = c.id
WHEN MATCHED AND c.s IS NULL THEN DELETE
WHEN MATCHED THEN UPDATE SET p = CAST(t.s AS INT)
WHEN NOT MATCHED THEN INSERT (id, s) VALUES (c.id, c.s)
WHEN NOT MATCHED BY SOURCE AND t.id < 3 THEN UPDATE SET s = upper(t.s);
SELECT * FROM t;
----
1 | A | 1
2 | B | 1
4 | y | 1
5 | e | NULL

SELECT count(*) FROM t FOR SYSTEM_VERSION AS OF 'first' WHERE s = 'c';
----
1

OPTIMIZE TABLE t;
ALTER TABLE t EXECUTE expire_snapshots(now() + INTERVAL 1 DAY);
SELECT (SELECT count(*) FROM default.t.snapshots), (SELECT count(*) FROM default.t.`files`), (SELECT sum(id) FROM t FOR SYSTEM_VERSION AS OF 'first');
----
2 | 2 | 10

INSERT OVERWRITE t VALUES (9, 'z', 1);
SELECT id FROM t;
----
5
9

ALTER TABLE t SET PARTITION SPEC (BUCKET(2, id));
INSERT OVERWRITE t VALUES (9, 'z', 1);
---- error
earlier partition spec

ALTER TABLE t DROP PARTITION (p IS NULL);
ALTER TABLE t DROP COLUMN p;
DELETE FROM t WHERE id = 5;
INSERT INTO t VALUES (10, 'q');
UPDATE t SET s = 'w' WHERE id = 9;
SELECT * FROM t;
----
10 | q
9 | w

# Copy-on-write leaves no delete files, and keeps the lineage of the rows that it copies.
CREATE TABLE cow (id INT NOT NULL, s STRING, tags ARRAY<STRING>, PRIMARY KEY (id) NOT ENFORCED) STORED AS ICEBERG
TBLPROPERTIES ('format-version'='3', 'write.merge.mode'='copy-on-write', 'iceberg.catalog'='hadoop.tables');
INSERT INTO cow SELECT id, 'old', split('a,b', ',') FROM (VALUES (1 AS id), (2), (3)) v ORDER BY id LIMIT 3;
DELETE FROM cow WHERE id = 1;
UPSERT INTO cow (id, s) VALUES (3, 'new'), (4, 'new');
SELECT id, s, tags, if(id < 4, _row_id, NULL), _last_updated_sequence_number FROM cow;
----
2 | old | ["a","b"] | 1 | 1
3 | new | ["a","b"] | 2 | 3
4 | new | NULL | NULL | 3

SELECT count(*) FROM default.cow.delete_files;
----
0

UPSERT INTO cow (id, s) VALUES (7, 'one'), (7, 'two');
---- error
same primary key

INSERT INTO cow (s) VALUES ('no key');
---- error
id cannot be NULL

CREATE TABLE first_version (i INT) STORED AS ICEBERG TBLPROPERTIES ('format-version'='1', 'history.expire.min-snapshots-to-keep'='2');
INSERT INTO first_version VALUES (1), (2), (3);
DELETE FROM first_version WHERE i = 2;
UPDATE first_version SET i = 4 WHERE i = 3;
ALTER TABLE first_version EXECUTE expire_snapshots(now() + INTERVAL 1 DAY);
SELECT (SELECT count(*) FROM default.first_version.snapshots), sum(i) FROM first_version;
----
2 | 5

ALTER TABLE first_version EXECUTE rollback('2000-01-01');
---- error
no such snapshot

DELETE FROM changes;
---- error
work on Iceberg tables

# A statement that looks at one field of a struct still keeps the others.
CREATE TABLE wide STORED AS ICEBERG TBLPROPERTIES ('write.delete.mode'='copy-on-write')
AS SELECT id, named_struct('a', id, 'b', s, 'c', s, 'd', id) AS st FROM changes WHERE s IS NOT NULL;
DELETE FROM wide WHERE st.a = 1;
UPDATE wide SET id = 6 WHERE st.d = 5;
SELECT id, st FROM wide;
----
6 | {"a":5,"b":"e","c":"e","d":5}

# Compaction does not count as a change to rows that were written before version 3.
CREATE TABLE upgraded (i INT) STORED AS ICEBERG;
INSERT INTO upgraded VALUES (1);
INSERT INTO upgraded VALUES (2);
ALTER TABLE upgraded SET TBLPROPERTIES ('format-version'='3');
OPTIMIZE TABLE upgraded;
SELECT i, _row_id IS NOT NULL, _last_updated_sequence_number FROM upgraded;
----
1 | true | 1
2 | true | 2
