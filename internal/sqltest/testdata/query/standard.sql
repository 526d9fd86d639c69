# Forms of standard SQL that Impala lacks.
CREATE TABLE t (id INT, k INT, price DECIMAL(5,2), s STRING);
INSERT INTO t VALUES (1, 0, 1.50, 'x'), (2, 2, 3.00, '7'), (3, 2, 5.00, '8'), (4, 5, NULL, 'y'), (5, NULL, 2.00, NULL);

# FILTER and PIVOT keep rows from arguments that would fail on them.
SELECT sum(price / k) FILTER (WHERE k > 0), count(DISTINCT CAST(s AS INT)) FILTER (WHERE k = 2),
  group_concat(s ORDER BY CAST(s AS INT) DESC) FILTER (WHERE k = 2) FROM t;
----
4.0000000000000 | 2 | 8, 7

SELECT DISTINCT max(CAST(s AS INT)) FILTER (WHERE k = 2) OVER () FROM t;
----
8

SELECT two FROM t PIVOT (sum(CAST(s AS INT)) FOR k IN (2 AS two)) p;
----
15

SELECT k, any_value(s ORDER BY id DESC), any_value(price ORDER BY id) FROM t GROUP BY ROLLUP (k);
----
0 | x | 1.50
2 | 8 | 3.00
5 | y | NULL
NULL | NULL | 2.00
NULL | y | 1.50

SELECT id, sum(id) OVER (ORDER BY k GROUPS 1 PRECEDING), count(*) OVER (ORDER BY k DESC GROUPS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) FROM t;
----
1 | 1 | 0
2 | 6 | 1
3 | 6 | 1
4 | 9 | 3
5 | 9 | 3

SELECT k FROM t ORDER BY k FETCH FIRST 2 ROWS WITH TIES;
----
0
2
2

SELECT k FROM t ORDER BY k OFFSET 1 ROW FETCH NEXT ROW WITH TIES;
----
2
2

SELECT id FROM t ORDER BY id LIMIT ALL OFFSET 4;
----
5

# The second ON belongs to the first JOIN.
SELECT a.id, b.id, c.id FROM t a LEFT JOIN t b JOIN t c ON c.id = b.k ON b.id = a.k;
----
1 | NULL | NULL
2 | 2 | 2
3 | 2 | 2
4 | NULL | NULL
5 | NULL | NULL

SELECT id FROM t WHERE (k, price) = (SELECT max(k), max(price) FROM t u WHERE u.k = t.k);
----
1
3

SELECT id FROM t WHERE (id, k) = (SELECT id, k FROM t);
---- error
more than one row

SELECT id = (SELECT 1, 2) FROM t;
---- error
cannot compare 1 value with 2 values

SELECT k FROM t EXCEPT ALL SELECT 2 EXCEPT ALL SELECT 0 EXCEPT ALL SELECT NULL;
----
2
5

SELECT k FROM t INTERSECT ALL SELECT k FROM t WHERE id > 1 INTERSECT ALL SELECT k FROM t WHERE id < 4;
----
2
2

SELECT DATE '2024-11-30' + INTERVAL 1 QUARTER, DATE '2024-01-01' - k * INTERVAL '2' DAY,
  extract(DOW FROM DATE '2023-01-01'), extract(ISODOW FROM DATE '2023-01-01'), extract(ISOYEAR FROM DATE '2023-01-01') FROM t WHERE id = 4;
----
2025-02-28 | 2023-12-22 | 0 | 7 | 2022

SELECT TIMESTAMP '2024-05-17 10:30', CAST('2024-05-17 10:30 +02:00' AS TIMESTAMP WITHOUT TIME ZONE), '2024-05-17 10:30:15 UTC'::TIMESTAMP,
  TRY_CAST('2024-05-17 10' AS TIMESTAMP), DATE '2024-05-17' < '2024-05-17 10:30';
----
2024-05-17 10:30:00 | 2024-05-17 08:30:00 | 2024-05-17 10:30:15 | NULL | true

SELECT TRY_CAST(s || '/5/2024' AS DATE FORMAT 'DD/MM/YYYY') FROM t WHERE id < 3;
----
2024-05-07
NULL

# CASE and BETWEEN test one value of their operand.
SELECT count(CASE floor(rand() * 3) WHEN 0 THEN 'a' WHEN 1 THEN 'b' WHEN 2 THEN 'c' END) FROM t a, t b, t c;
----
125

SELECT count(*) FROM t a, t b, t c WHERE rand() BETWEEN 0.5 AND 0.5;
----
0

# As in Impala, functions give STRING for CHAR and VARCHAR, so none pads a value further.
SELECT typeof(least(c, c)), typeof(nullif(c, c)), concat(coalesce(c, CAST('b' AS CHAR(4))), '.') FROM (SELECT CAST('a' AS CHAR(2)) c) v;
----
STRING | STRING | a .

# GROUP BY and ORDER BY can repeat an item that has a subquery.
SELECT if(id IN (SELECT k FROM t), 'used', 'free'), count(*) FROM t GROUP BY if(id IN (SELECT k FROM t), 'used', 'free');
----
free | 3
used | 2

SELECT DISTINCT (SELECT max(id) FROM t u WHERE u.k = t.k) FROM t ORDER BY (SELECT max(id) FROM t u WHERE u.k = t.k) DESC;
----
NULL
4
3
1
