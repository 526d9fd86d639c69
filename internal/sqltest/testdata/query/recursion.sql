# WITH RECURSIVE together with subqueries.
CREATE TABLE staff (id INT, boss INT, pay INT);
INSERT INTO staff VALUES (1, NULL, 90), (2, 1, 60), (3, 1, 70), (4, 2, 40), (5, 4, 30), (6, 3, 50);

# A subquery in the recursive part that no plain join can replace.
WITH RECURSIVE t(pay) AS (SELECT 0 UNION SELECT (SELECT min(pay) FROM staff WHERE pay > t.pay + 15) FROM t WHERE pay IS NOT NULL)
SELECT * FROM t;
----
0
30
50
70
90
NULL

# A recursion for each row of an enclosing query.
SELECT id, (WITH RECURSIVE up(i) AS (SELECT s.boss UNION ALL SELECT boss FROM staff JOIN up ON id = i WHERE pay > s.pay + 10)
  SELECT count(i) FROM up) FROM staff s;
----
1 | 0
2 | 1
3 | 1
4 | 2
5 | 1
6 | 2

# Each row's recursion ends by itself, though its aggregate has a row even for an empty round.
SELECT id, (WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT coalesce(max(n) + 1, -1) FROM t HAVING coalesce(max(n), 0) < s.id)
  SELECT sum(n) FROM t) FROM staff s WHERE id < 4;
----
1 | 1
2 | 3
3 | 6

# Several operands can be recursive, in any place.
WITH RECURSIVE t(n) AS ((SELECT 1 UNION SELECT n + 1 FROM t WHERE n < 3 UNION SELECT 20 UNION SELECT n * 10 FROM t WHERE n < 3))
SELECT * FROM t;
----
1
10
2
20
3

WITH RECURSIVE t(n) AS (SELECT n FROM t UNION ALL SELECT n + 1 FROM t) SELECT * FROM t;
---- error
needs an operand to start from

WITH RECURSIVE t(id, path) AS (
  SELECT id, [id] FROM staff WHERE boss IS NULL
  UNION ALL SELECT s.id, path || [s.id] FROM staff s JOIN t ON s.boss = t.id WHERE NOT array_contains(path, s.id))
SELECT * FROM t;
----
1 | [1]
2 | [1,2]
3 | [1,3]
4 | [1,2,4]
5 | [1,2,4,5]
6 | [1,3,6]
