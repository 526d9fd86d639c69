# The second byte of 億 in GBK is a bar, which is no delimiter there.
CREATE TABLE gbk (s STRING, i INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'
  WITH SERDEPROPERTIES ('serialization.encoding'='GBK') LOCATION '$DIR/gbk';
INSERT INTO gbk VALUES ('中億', 1);
SELECT s, i, length(s) FROM gbk;
----
中億 | 1 | 2

CREATE EXTERNAL TABLE as_bytes (line STRING) LOCATION '$DIR/gbk';
SELECT hex(line) FROM as_bytes;
----
D6D0837C7C31

INSERT INTO gbk VALUES ('a😀', 2);
---- error
which the table's encoding gbk lacks

ALTER TABLE gbk SET SERDEPROPERTIES ('serialization.encoding'='UTF-16');
---- error
an encoding that extends ASCII

@write $DIR/json/a.json
{"b": "YWJj"}

CREATE EXTERNAL TABLE j (b BINARY) STORED AS JSONFILE LOCATION '$DIR/json';
SELECT CAST(b AS STRING) FROM j;
----
abc

ALTER TABLE j SET SERDEPROPERTIES ('json.binary.format'='rawstring');
INSERT INTO j VALUES (CAST('not Base64!' AS BINARY));
SELECT CAST(b AS STRING) FROM j;
----
YWJj
not Base64!

@write $DIR/flat/a.txt
1

@write $DIR/flat/old/b.txt
2

CREATE EXTERNAL TABLE flat (i INT) LOCATION '$DIR/flat' TBLPROPERTIES ('impala.disable.recursive.listing'='true');
SELECT * FROM flat;
----
1

TRUNCATE flat;
ALTER TABLE flat UNSET TBLPROPERTIES ('impala.disable.recursive.listing');
SELECT * FROM flat;
----
2
