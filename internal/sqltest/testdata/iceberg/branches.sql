CREATE TABLE t (i INT) STORED AS ICEBERG;
CREATE TABLE other STORED AS ICEBERG AS SELECT 7 AS i;
INSERT INTO t VALUES (1), (2);
ALTER TABLE t CREATE TAG before_audit;

# The first change starts the branch. A table without it is read as it is.
SET ICEBERG_BRANCH=audit;
INSERT INTO t SELECT i FROM other;
DELETE FROM t WHERE i = 1;
SELECT * FROM t;
----
2
7

SET ICEBERG_BRANCH='';
SELECT (SELECT sum(i) FROM t), (SELECT sum(i) FROM t FOR SYSTEM_TIME AS OF '2999-01-01'), (SELECT sum(i) FROM t FOR SYSTEM_VERSION AS OF 'audit');
----
3 | 3 | 9

# Maintenance keeps what only the branch needs.
ALTER TABLE t EXECUTE REMOVE_ORPHAN_FILES('2999-01-01');
ALTER TABLE t EXECUTE FAST_FORWARD('main', 'audit');
SELECT * FROM t;
----
2
7

INSERT INTO t VALUES (8);
ALTER TABLE t EXECUTE FAST_FORWARD('main', 'audit');
---- error
main does not lead up to audit

ALTER TABLE t EXECUTE FAST_FORWARD('before_audit', 'main');
---- error
has no branch "before_audit"

SET ICEBERG_BRANCH=audit;
TRUNCATE t;
ALTER TABLE t EXECUTE EXPIRE_SNAPSHOTS('2999-01-01');
SELECT (SELECT count(*) FROM t), (SELECT sum(i) FROM t FOR SYSTEM_VERSION AS OF 'main');
----
0 | 17

SET ICEBERG_BRANCH=before_audit;
INSERT INTO t VALUES (9);
---- error
is a tag, not a branch
