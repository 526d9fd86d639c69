CREATE DATABASE lib;
CREATE FUNCTION lib.half(x DOUBLE) RETURNS DOUBLE RETURN x / 2;
CREATE FUNCTION lib.fourth(x DOUBLE) RETURNS DOUBLE RETURN half(half(x));
CREATE FUNCTION plus(a INT, b INT) RETURNS INT AS a + b;
CREATE FUNCTION plus(a STRING, b STRING) RETURNS STRING RETURN concat(a, b);
CREATE FUNCTION gross(net DECIMAL(9,2)) RETURNS DECIMAL(9,2) RETURN net * 1.19;
CREATE FUNCTION ratio(a DECIMAL(9,2), b DECIMAL(9,2)) RETURNS DECIMAL(9,2) RETURN CASE WHEN b != 0 THEN a / b END;
CREATE FUNCTION second_of(items ARRAY<INT>) RETURNS INT RETURN element_at(items, 2);
CREATE FUNCTION kind(x BIGINT) RETURNS STRING RETURN typeof(x);
CREATE TABLE t (a INT, b INT);
INSERT INTO t VALUES (1, 2), (3, 0), (NULL, 5);

# A body sees its parameters in their declared types, and never the caller's columns.
SELECT plus(b, a), plus('a', 'b'), lib.fourth(a), gross(9.99), kind(1), second_of(array(a, b)), ratio(3, if(b = 0, 0, 4)) FROM t;
----
3 | ab | 0.25 | 11.89 | BIGINT | 2 | 0.75
3 | ab | 0.75 | 11.89 | BIGINT | 0 | NULL
NULL | ab | NULL | 11.89 | BIGINT | 5 | 0.75

SELECT plus(a, 1), lib.half(sum(b)), plus((SELECT max(a) FROM t), 1) FROM t GROUP BY plus(a, 1) HAVING plus(a, 1) > 0;
----
2 | 1 | 4
4 | 0 | 4

CREATE VIEW v AS SELECT plus(a, b) AS n FROM t;
USE lib;
SELECT half(max(n)) FROM default.v;
----
1.5

USE default;
SELECT half(1);
---- error
there is no function called half

SELECT plus(2147483647, a) FROM t;
---- error
2147483648

SELECT plus(1, 'a');
---- error
default.plus cannot take (TINYINT, STRING); it takes (INT, INT) or (STRING, STRING)

SELECT gross(1.234);
---- error
might lose digits as DECIMAL(9,2)

SELECT plus(DISTINCT a, b) FROM t;
---- error
default.plus is not an aggregate or analytic function

CREATE FUNCTION nothing(x DOUBLE) RETURNS DOUBLE RETURN x - x;
SELECT nothing(rand());
---- error
default.nothing uses x more than once

SELECT lib.half(rand()) < 0.5;
----
true

SHOW FUNCTIONS LIKE 'plus|pi';
----
plus | SQL | plus(INT, INT) | INT
plus | SQL | plus(STRING, STRING) | STRING
pi | BUILTIN | '' | ''

SHOW CREATE FUNCTION plus;
----
CREATE FUNCTION `default`.plus(a INT, b INT)\nRETURNS INT\nRETURN a + b;\nCREATE FUNCTION `default`.plus(a STRING, b STRING)\nRETURNS STRING\nRETURN concat(a, b)

CREATE FUNCTION plus(x INT, y INT) RETURNS BIGINT RETURN 0;
---- error
the function default.plus(INT, INT) already exists

CREATE FUNCTION IF NOT EXISTS plus(x INT, y INT) RETURNS BIGINT RETURN 0;
SELECT plus(1, 2);
----
3

CREATE OR REPLACE FUNCTION plus(x INT, y INT) RETURNS BIGINT RETURN 0;
REFRESH FUNCTIONS default;
SELECT plus(1, 2), max(n) FROM v;
----
0 | 0

CREATE FUNCTION factorial2(n BIGINT) RETURNS BIGINT RETURN if(n = 0, 1, n * factorial2(n - 1));
---- error
the function default.factorial2(BIGINT) is defined in terms of itself

CREATE OR REPLACE FUNCTION lib.half(x DOUBLE) RETURNS DOUBLE RETURN fourth(x) * 2;
---- error
the function lib.half(DOUBLE) is defined in terms of itself

CREATE FUNCTION f(x INT) RETURNS INT RETURN y;
---- error
in the function default.f

CREATE FUNCTION f(x INT) RETURNS BIGINT RETURN sum(x);
---- error
not allowed in the body of a function

CREATE FUNCTION f() RETURNS INT RETURN (SELECT max(a) FROM t);
---- error
the body of a function

CREATE FUNCTION f(x INT) RETURNS INT RETURN x / 2;
---- error
might lose digits as INT

CREATE FUNCTION f(INT) RETURNS INT RETURN 1;
---- error
parameter 1 needs a name of its own

CREATE FUNCTION upper(s STRING) RETURNS STRING RETURN s;
---- error
upper is a built-in function

CREATE FUNCTION lib.upper(s STRING) RETURNS STRING RETURN concat(upper(s), '!');
SELECT lib.upper('a'), upper('a');
----
A! | A

CREATE FUNCTION nowhere.f() RETURNS INT RETURN 1;
---- error
nowhere

CREATE FUNCTION f(INT, DOUBLE PRECISION...) RETURNS INT LOCATION '/udfs/libf.so' SYMBOL='F' PREPARE_FN='P';
---- error
/udfs/libf.so is native code for Impala, which cannot be loaded; port its source

CREATE FUNCTION f(INT..., INT) RETURNS INT LOCATION '$DIR/f.wasm' SYMBOL='f';
---- error
only the last parameter can end in ...

CREATE FUNCTION f(ARRAY<INT>) RETURNS INT LOCATION '$DIR/f.wasm' SYMBOL='f';
---- error
only a function in SQL can take or return ARRAY<INT>

CREATE AGGREGATE FUNCTION f(INT) RETURNS INT LOCATION '$DIR/f.wasm' UPDATE_FN='add';
---- error
the function needs MERGE_FN='...'

CREATE FUNCTION f(INT) RETURNS INT LOCATION '$DIR/f.wasm' SYMBOL='f';
---- error
cannot read the code of the function default.f

DROP FUNCTION plus;
---- error
name the overload of default.plus to drop by its types: (INT, INT) or (STRING, STRING)

DROP FUNCTION plus(INT, INT);
DROP FUNCTION IF EXISTS plus(INT, INT);
DROP FUNCTION IF EXISTS nowhere.f();
DROP FUNCTION plus;
SELECT * FROM v;
---- error
there is no function called plus

DROP DATABASE lib;
---- error
database lib has 3 function(s); drop them first, or add CASCADE

DROP DATABASE lib CASCADE;
CREATE DATABASE lib;
SELECT lib.half(1);
---- error
there is no function called lib.half

CREATE FUNCTION lib.thrice(x INT) RETURNS BIGINT RETURN 3 * x;
USE default;
SET FALLBACK_DB_FOR_FUNCTIONS=lib;
SELECT thrice(2);
----
6
