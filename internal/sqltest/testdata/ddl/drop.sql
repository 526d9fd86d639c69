@write $DIR/mine/data.txt
1

# Files that were there before the table are never its to delete.
CREATE TABLE a (i INT) LOCATION '$DIR/mine';
DROP TABLE a;
CREATE EXTERNAL TABLE a (i INT) LOCATION 'file://$DIR/mine';
DROP TABLE a PURGE;
CREATE EXTERNAL TABLE a (i INT) LOCATION '$DIR/mine';
SELECT * FROM a;
----
1

CREATE TABLE b LOCATION '$DIR/mine' AS SELECT 2 AS i;
---- error
is not empty

# Nor are the files that an external table reads.
CREATE TABLE owner AS SELECT 3 AS i;
CREATE EXTERNAL TABLE borrower (i INT) LOCATION '$DIR/oribi/warehouse/owner';
DROP TABLE owner;
SELECT * FROM borrower;
----
3

# A new table of the old name starts empty.
CREATE TABLE owner (i INT);
SELECT count(*) FROM owner;
----
0

CREATE TABLE gone STORED AS PARQUET AS SELECT 4 AS i;
DROP TABLE gone;
SELECT * FROM '$DIR/oribi/warehouse/gone';
---- error
no file matches

CREATE TABLE before AS SELECT 5 AS i;
ALTER TABLE before RENAME TO after;
CREATE TABLE before AS SELECT 6 AS i;
DROP TABLE before;
SELECT * FROM after;
----
5

CREATE EXTERNAL TABLE typo (i INT) LOCATION '$DIR/mien';
SELECT * FROM typo;
---- error
does not exist: $DIR/mien

CREATE TABLE parts (i INT) PARTITIONED BY (p INT);
ALTER TABLE parts ADD PARTITION (p=1) LOCATION '$DIR/mine' PARTITION (p=2) LOCATION '$DIR/mien';
SELECT * FROM parts;
---- error
does not exist: $DIR/mien

ALTER TABLE parts DROP PARTITION (p > 0);
SELECT * FROM a;
----
1

# Emptying a folder never takes the files of a table or a partition that lies below it.
CREATE EXTERNAL TABLE outer_one (i INT) LOCATION '$DIR/nest';
CREATE TABLE inner_one (i INT) PARTITIONED BY (p INT) LOCATION '$DIR/nest/inner';
INSERT INTO inner_one VALUES (1, 1);
TRUNCATE outer_one;
---- error
which belong to default.inner_one p=1

ALTER TABLE inner_one ADD PARTITION (p=2) LOCATION '$DIR/nest/inner';
INSERT OVERWRITE inner_one PARTITION (p=2) VALUES (2);
---- error
which belong to default.inner_one p=1

SELECT i FROM inner_one WHERE p = 1;
----
1

TRUNCATE inner_one;
INSERT OVERWRITE outer_one VALUES (3);
SELECT (SELECT count(*) FROM inner_one), i FROM outer_one;
----
0 | 3
