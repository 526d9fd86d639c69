CREATE VIEW n AS SELECT * FROM (VALUES
(1, [10, 20], ['a'], map('k', struct(7 AS x, [1, 2] AS l))),
(2, [30], ['b', 'c'], NULL),
(3, NULL, NULL, NULL)) v(id, nums, words, m);

SELECT id, pos, item FROM n, n.nums;
----
1 | 0 | 10
1 | 1 | 20
2 | 0 | 30

SELECT id, item FROM n LEFT JOIN n.nums ON item > 10;
----
1 | 20
2 | 30
3 | NULL

SELECT id FROM n LEFT ANTI JOIN n.nums;
----
3

# Each row is joined with its own elements only.
SELECT id, item FROM n FULL JOIN n.nums ON item = id * 10;
----
1 | 10
2 | NULL
3 | NULL
NULL | 20
NULL | 30

SELECT key, x, item FROM n.m, m.value.l;
----
k | 7 | 1
k | 7 | 2

SELECT id, total, size FROM n, (SELECT sum(item) total, count(*) size FROM n.nums) v;
----
1 | 30 | 2
2 | 30 | 1
3 | NULL | 0

SELECT id FROM n WHERE EXISTS (SELECT * FROM n.words WHERE item = 'c');
----
2

SELECT id, unnest(nums), unnest(words) FROM n;
----
1 | 10 | a
1 | 20 | NULL
2 | 30 | b
2 | NULL | c

SELECT v, w, i FROM n, UNNEST(nums, words) WITH ORDINALITY z(v, w, i) WHERE id = 2;
----
30 | b | 1
NULL | c | 2

SELECT id, p, w FROM n LATERAL VIEW OUTER posexplode(words) e AS p, w;
----
1 | 0 | a
2 | 0 | b
2 | 1 | c
3 | NULL | NULL

SELECT m['k'].l, struct(id, 'x' AS s).s, struct(id, 'x').col1 FROM n WHERE id = 1;
----
[1,2] | x | 1

SELECT id, least FROM n, (SELECT min(item) least FROM n.nums WHERE item > 10 * n.id) v;
----
1 | 20
2 | 30
3 | NULL

# Summaries of a row's own collection: with NULL elements, without elements, and of NULL.
CREATE TABLE own STORED AS PARQUET AS
SELECT 1 id, [3, 1, NULL, 2] l UNION ALL SELECT 2, [2] UNION ALL SELECT 3, array_distinct([CAST(NULL AS INT)]) UNION ALL SELECT 4, NULL;
SELECT id, n, total, top, joined FROM own,
  (SELECT count(*) n, sum(v) total, max(pos) top, group_concat(CAST(v AS STRING), '+') joined
   FROM (SELECT item * 10 v, pos FROM own.l) e WHERE v > own.id * 10 - 1) s;
----
1 | 3 | 60 | 3 | 30+10+20
2 | 1 | 20 | 0 | 20
3 | 0 | NULL | NULL | NULL
4 | 0 | NULL | NULL | NULL

SELECT id, 3 IN (SELECT item FROM own.l), 5 NOT IN (SELECT item FROM own.l), EXISTS (SELECT 1 FROM own.l WHERE item = id) FROM own WHERE id != 3;
----
1 | true | NULL | true
2 | false | true | true
4 | false | true | false

SELECT id FROM own LEFT ANTI JOIN own.l ON item > 2;
----
2
3
4

# Rows with equal collections each get their own first elements.
SELECT id, item FROM (SELECT id, l FROM own UNION ALL SELECT id, l FROM own WHERE id = 1) o,
  (SELECT item FROM o.l WHERE item IS NOT NULL ORDER BY item DESC LIMIT 2) v;
----
1 | 2
1 | 2
1 | 3
1 | 3
2 | 2

# Paths can start at a table that is not in FROM.
SELECT nums.item, words.item FROM UNNEST(n.nums, n.words);
----
10 | a
20 | NULL
30 | b
NULL | c
