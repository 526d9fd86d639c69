package function_test

import (
	"strings"
	"testing"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/options"
)

// expect checks a value, or after "error: " a part of the message.
func expect(t *testing.T, settings options.Options, sql, want string) {
	t.Helper()
	got, _, err := evaluate(settings, sql)
	message, wantsError := strings.CutPrefix(want, "error: ")
	switch {
	case errs.ClassOf(err) == errs.Bug, wantsError != (err != nil), wantsError && !strings.Contains(err.Error(), message), !wantsError && got != want:
		t.Errorf("%s = %q (%v), want %q", sql, got, err, want)
	}
}

func TestDefaultsAndImpalasWay(t *testing.T) {
	impala := options.Default()
	impala.StrictMode, impala.UTF8Mode = false, false
	for _, c := range []struct{ sql, byDefault, asImpala string }{
		{"9223372036854775807 + 1", "error: 9223372036854775808 is out of range for BIGINT", "-9223372036854775808"},
		{"min_bigint() DIV -1", "error: out of range", "-9223372036854775808"},
		{"negative(min_tinyint())", "error: 128 is out of range for TINYINT", "-128"},
		{"cast(300 AS TINYINT)", "error: 300 is out of range", "44"},
		{"try_cast(300 AS TINYINT)", "NULL", "NULL"},
		{"cast('1x' AS INT)", `error: "1x" is not a valid INT`, "NULL"},
		{"try_cast('2023-02-29' AS DATE)", "NULL", "NULL"},
		{"cast(12345 AS VARCHAR(3))", "error: does not fit", "123"},
		{"cast(DATE '0999-01-01' AS TIMESTAMP)", "error: outside the years", "NULL"},
		{"DATE '9999-12-31' + INTERVAL 1 DAY", "error: outside the years", "NULL"},
		{"to_timestamp('2024', 'yyyy-MM-dd')", "error: is not a TIMESTAMP of the format", "NULL"},
		{"from_utc_timestamp('2024-01-01', 'Mars/Olympus')", "error: is not a time zone", "2024-01-01 00:00:00"},
		{"to_utc_timestamp('2024-10-27 02:30:00', 'Europe/Berlin')", "error: skip or repeat", "NULL"},
		{"to_utc_timestamp('2024-10-27 03:30:00', 'Europe/Berlin')", "2024-10-27 02:30:00", "2024-10-27 02:30:00"},
		{"cast(1e-20 AS DOUBLE) + 0.0", "1e-20", "0.0000000000000000"},
		{"cast('2024-01-01T10:00:00+02:00' AS TIMESTAMP)", "2024-01-01 08:00:00", "2024-01-01 10:00:00"},
		{"floor(9007199254740993)", "9007199254740993", "9007199254740992"},
		{"round(9007199254740995, -1)", "9007199254741000", "9007199254741000"},
		{"unhex('abc')", "error: hexadecimal", ""},
		{"length('né')", "2", "3"},
		{"upper('né')", "NÉ", "Né"},
		{"concat(cast('é' AS CHAR(3)), '|')", "é  |", "é |"},
		{"lpad('é', 3, 'ñ')", "ññé", "\xc3é"},
		{"instr('ééa', 'a', -1)", "3", "5"},
	} {
		expect(t, options.Default(), c.sql, c.byDefault)
		expect(t, impala, c.sql, c.asImpala)
	}
}

func TestEdges(t *testing.T) {
	for sql, want := range map[string]string{
		"CASE WHEN 1 = 2 THEN 1.0 / 0 ELSE 2 END":                         "2.000000",
		"coalesce(1, cast('x' AS INT))":                                   "1",
		"1 = 2 AND cast('x' AS INT) = 1":                                  "false",
		"1 + DATE '2024-02-28' - (DATE '2024-01-03' - DATE '2024-01-01')": "2024-02-27",
		"1.0 / 0": "error: divided by zero",
		"DATE '2024-01-31' < '2024-01-31 00:00:01'":       "true",
		"DATE '2024-02-29' + INTERVAL 1 MONTH":            "2024-03-29",
		"cast(cast(1.1 AS DOUBLE) AS DECIMAL(38,30))":     "1.100000000000000000000000000000",
		"cast(-0.5 AS TIMESTAMP)":                         "1969-12-31 23:59:59.500000000",
		"hour(TIMESTAMP '1500-01-01 07:00:00')":           "7",
		"cast(array('1', NULL) AS ARRAY<INT>)":            "[1,null]",
		"try_cast(map('k', 'x') AS MAP<STRING, INT>)":     `{"k":null}`,
		"split('abc', '')":                                `["a","b","c"]`,
		"repeat('ab', 1000000000)":                        "error: limit of 1 GB",
		"substring(1)":                                    "error: cannot take (TINYINT); it takes (STRING, BIGINT[, BIGINT])",
		"lenght('a')":                                     "error: did you mean length",
		"extract(HOUR FROM DATE '2024-01-01')":            "error: a DATE has no HOUR",
		`cast(DATE '2024-05-17' AS STRING FORMAT "DD\'")`: "17'",
	} {
		expect(t, options.Default(), sql, want)
	}
}

func TestTypes(t *testing.T) {
	for sql, want := range map[string]string{
		"127 + 1": "SMALLINT", "1 / 2": "DOUBLE", "1e3": "SMALLINT", "0.050": "DECIMAL(3,3)", "1e39": "DOUBLE", "9223372036854775808": "DECIMAL(19,0)",
		"1.5 + 10.25": "DECIMAL(5,2)", "1.5 * 10.25": "DECIMAL(7,3)", "1.5 / 10.25": "DECIMAL(9,6)", "10.25 % 1.5": "DECIMAL(3,2)",
		"cast(1 AS DECIMAL(38,10)) * cast(1 AS DECIMAL(38,10))":   "DECIMAL(38,6)",
		"coalesce(cast('a' AS CHAR(5)), cast('b' AS VARCHAR(2)))": "STRING", "if(true, DATE '2024-01-01', now())": "TIMESTAMP",
	} {
		if _, got, err := evaluate(options.Default(), sql); err != nil || got.String() != want {
			t.Errorf("%s has type %s (%v), want %s", sql, got, err, want)
		}
	}
}
