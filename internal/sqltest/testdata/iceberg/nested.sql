CREATE TABLE t (id INT NOT NULL, s STRUCT<a:INT, b:STRING>, l ARRAY<STRUCT<x:INT>>, m MAP<STRING, STRUCT<v:FLOAT>>, n ARRAY<INT>) STORED AS ICEBERG;
INSERT INTO t SELECT 1, named_struct('a', 1, 'b', 'old'), array(named_struct('x', 2)), map('k', named_struct('v', CAST(0.5 AS FLOAT))), array(7);
INSERT INTO t (id) VALUES (2);

# A field that is dropped and added again does not get its old values back.
ALTER TABLE t DROP COLUMN s.b;
ALTER TABLE t ADD COLUMNS (s.b STRING, l.item.y DATE, m.value.w INT COMMENT 'new');
ALTER TABLE t ADD COLUMN IF NOT EXISTS s.b INT;
ALTER TABLE t RENAME COLUMN s.a TO first_one;
ALTER TABLE t RENAME COLUMN l.element.x TO z;
ALTER TABLE t CHANGE COLUMN m.value.v wide DOUBLE;
ALTER TABLE t CHANGE COLUMN n.item item BIGINT;
ALTER TABLE t ALTER COLUMN s.b SET COMMENT 'again';
SELECT id, s, l, m, n, typeof(n) FROM t;
----
1 | {"first_one":1,"b":null} | [{"z":2,"y":null}] | {"k":{"wide":0.5,"w":null}} | [7] | ARRAY<BIGINT>
2 | NULL | NULL | NULL | NULL | ARRAY<BIGINT>

DESCRIBE t.s;
----
first_one | int | ''
b | string | again

# A struct stays NULL or not when none of the fields that a file has are left.
ALTER TABLE t DROP COLUMN s.first_one;
ALTER TABLE t DROP COLUMN l.item.z;
SELECT id, s, l FROM t;
----
1 | {"b":null} | [{"y":null}]
2 | NULL | NULL

ALTER TABLE t DROP COLUMN s.b;
---- error
no fields left

ALTER TABLE t ADD COLUMN s.b INT;
---- error
two columns named b

ALTER TABLE t ADD COLUMN l.q INT;
---- error
only the fields of a STRUCT

ALTER TABLE t DROP COLUMN m.value;
---- error
only the fields of a STRUCT

ALTER TABLE t CHANGE COLUMN n.item other BIGINT;
---- error
only the fields of a STRUCT

ALTER TABLE t CHANGE COLUMN m.key key STRING;
---- error
keys of a MAP cannot be changed

ALTER TABLE t RENAME COLUMN s.nope TO x;
---- error
no field s.nope

ALTER TABLE t ADD COLUMN s.c INT DEFAULT 1;
---- error
cannot have a DEFAULT

CREATE TABLE hive (s STRUCT<a:INT, b:INT>) STORED AS PARQUET;
ALTER TABLE hive ADD COLUMN s.c INT;
---- error
only in an Iceberg table

ALTER TABLE hive DROP COLUMN s.a;
---- error
only in an Iceberg table

# Either form makes a column optional, but not one of the primary key.
CREATE TABLE required (k INT NOT NULL, a INT NOT NULL, b INT NOT NULL, PRIMARY KEY (k)) STORED AS ICEBERG;
ALTER TABLE required ALTER COLUMN a DROP NOT NULL;
ALTER TABLE required CHANGE b b INT NULL;
INSERT INTO required (k) VALUES (1);
SELECT * FROM required;
----
1 | NULL | NULL

ALTER TABLE required ALTER COLUMN k DROP NOT NULL;
---- error
must be NOT NULL

# Partitions by a field of a struct, which may itself be NULL.
CREATE TABLE p (a INT, s STRUCT<a:INT, d:DATE>) PARTITIONED BY SPEC (s.a, year(s.d)) STORED AS ICEBERG;
CREATE TABLE twin LIKE p;
INSERT INTO twin SELECT 1, named_struct('a', 5, 'd', DATE '2024-01-01') UNION ALL SELECT 2, named_struct('a', 6, 'd', DATE '2024-01-01') UNION ALL SELECT 3, NULL;
ALTER TABLE twin DROP PARTITION (s.a = 5);
SHOW PARTITIONS twin;
----
{"s.a":"6","s.d_year":"54"} | 1 | 1
{"s.a":null,"s.d_year":null} | 1 | 1

SELECT a FROM twin WHERE s.a IS NULL;
----
3
