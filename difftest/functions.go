package main

import "fmt"

// A spelling is one function in both dialects, as formats of its arguments. Without a second one, they agree.
type spelling struct {
	args        []kind
	oribi, duck string
}

// nullIfAny is for DuckDB's functions that skip NULL arguments.
func nullIfAny(name string) string {
	return "if(%[1]s is null or %[2]s is null, null, " + name + "(%[1]s, %[2]s))"
}

// functions has some for each kind of result. Results of the kind double stay exact in sums.
var functions = [...][]spelling{
	integer: {
		{[]kind{text}, "instr(%s, 'e')", ""},
		{[]kind{text}, "ascii(%s)", ""},
		{[]kind{text}, "try_cast(%s as int)", ""},
		{[]kind{text}, "size(split(%s, 'e'))", "len(string_split(%s, 'e'))"},
		{[]kind{integer}, "try_cast(%s as tinyint)", ""},
		{[]kind{integer}, "(- %s)", "(- cast(%s as bigint))"},
		{[]kind{integer}, "cast(sign(%s) as int)", ""},
		{[]kind{integer}, "pmod(%s, 7)", "((%s %% 7 + 7) %% 7)"},
		{[]kind{integer, integer}, "(%s %% nullif(%s, 0))", "(cast(%s as bigint) %% nullif(%s, 0))"},
		{[]kind{integer, integer}, "(%s div nullif(%s, 0))", "(cast(%s as bigint) // nullif(%s, 0))"},
		{[]kind{integer, integer}, "least(%s, %s)", nullIfAny("least")},
		{[]kind{integer, integer}, "(%s & %s)", ""},
		{[]kind{integer, integer}, "(%s ^ %s)", "xor(%s, %s)"},
		{[]kind{integer, integer, integer}, "case %s when 1 then %s when 2 then 7 else %s end", ""},
		{[]kind{integer, integer, integer}, "[%s, %s][pmod(%s, 3)]", "[%s, %s][(%s %% 3 + 3) %% 3 + 1]"},
		{[]kind{integer, integer}, "([%s, 1] || [] || [2, %s])[3]", "([%s, 1] || [] || [2, %s])[4]"},
		{[]kind{text, integer}, "named_struct('x', %s, 'y', %s).y", "({'x': %s, 'y': %s}).y"},
		{[]kind{money}, "cast(floor(%s) as bigint)", ""},
		{[]kind{money}, "cast(ceil(%s) as bigint)", ""},
		{[]kind{double}, "cast(%s as bigint)", "cast(trunc(%s) as bigint)"},
		{[]kind{date, date}, "datediff(%s, %s)", "(%s - %s)"},
		{[]kind{date}, "dayofweek(%s)", "(dayofweek(%s) + 1)"},
		{[]kind{date}, "weekofyear(%s)", ""},
		{[]kind{date}, "extract(quarter from %s)", ""},
		{[]kind{timestamp}, "dayofyear(%s)", ""},
		{[]kind{timestamp}, "extract(isoyear from %s)", "cast(extract(isoyear from %s) as int)"},
		{[]kind{timestamp}, "hour(%s)", ""},
		{[]kind{timestamp}, "unix_timestamp(%s)", "cast(epoch(%s) as bigint)"},
	},
	text: {
		{[]kind{text}, "left(%s, 2)", ""},
		{[]kind{text}, "right(%s, 13)", ""},
		{[]kind{text}, "lpad(%s, 14, 'xy')", ""},
		{[]kind{text}, "repeat(%s, 2)", ""},
		{[]kind{text}, "replace(%s, 'e', '')", ""},
		{[]kind{text}, "translate(%s, 'abe', 'é1')", ""},
		{[]kind{text}, "split_part(%s, ' ', 2)", ""},
		{[]kind{text}, "regexp_replace(%s, '[ae]+', '-')", "regexp_replace(%s, '[ae]+', '-', 'g')"},
		{[]kind{text}, "regexp_extract(%s, '([b-t]+)e', 1)", ""},
		{[]kind{text}, "cast(cast(%s as varchar(2)) as string)", "left(%s, 2)"},
		{[]kind{text}, "cast(cast(%s as char(3)) as string)", "rpad(%s, 3, ' ')"},
		{[]kind{text, text}, "concat_ws('-', %s, %s)", ""},
		{[]kind{text, text}, "greatest(%s, %s)", nullIfAny("greatest")},
		{[]kind{boolean, text, text}, "if(%s, %s, %s)", ""},
		{[]kind{integer}, "decode(%s, 1, 'a', 2, 'b', null, '', 'ab')", "case %[1]s when 1 then 'a' when 2 then 'b' else if(%[1]s is null, '', 'ab') end"},
		{[]kind{date}, "cast(%s as string)", ""},
		{[]kind{date}, "monthname(%s)", ""},
		{[]kind{timestamp}, "from_timestamp(%s, 'yyyy/MM HH')", "strftime(%s, '%%Y/%%m %%H')"},
	},
	money: {
		{[]kind{money}, "abs(%s)", ""},
		{[]kind{money}, "(- %s)", ""},
		{[]kind{money}, "(%s %% 1.25)", ""},
		{[]kind{money}, "cast(truncate(%s, 1) as decimal(30,2))", "cast(trunc(%s, 1) as decimal(30,2))"},
		{[]kind{money}, "cast(%s / -4 as decimal(30,2))", "cast(cast(%s as decimal(34,2)) * -0.25 as decimal(30,2))"},
		{[]kind{integer}, "cast(%s as decimal(30,2))", ""},
		{[]kind{double}, "cast(%s as decimal(30,2))", ""},
		{[]kind{money, money}, "greatest(%s, %s)", nullIfAny("greatest")},
	},
	double: {
		{[]kind{double}, "floor(%s)", ""},
		{[]kind{double}, "round(%s)", ""},
		{[]kind{double}, "abs(%s)", ""},
		{[]kind{double}, "(%s * -2)", ""},
	},
	date: {
		{[]kind{date, integer}, "(%s + %s %% 400)", "(%s + cast(%s %% 400 as int))"},
		{[]kind{date}, "last_day(%s)", ""},
		{[]kind{date}, "date_trunc('month', %s)", "cast(date_trunc('month', %s) as date)"},
		{[]kind{date}, "date_trunc('week', %s)", "cast(date_trunc('week', %s) as date)"},
		{[]kind{date}, "(%s - interval 1 year)", "cast(%s - interval 1 year as date)"},
	},
	timestamp: {
		{[]kind{date}, "cast(%s as timestamp)", ""},
		{[]kind{timestamp}, "date_trunc('hour', %s)", "cast(date_trunc('hour', %s) as timestamp)"},
		{[]kind{timestamp}, "date_trunc('quarter', %s)", "cast(date_trunc('quarter', %s) as timestamp)"},
		{[]kind{timestamp, integer}, "(%s + interval (%s %% 100) minutes)", ""},
	},
	boolean: {
		{[]kind{text}, "%s ilike '%%B%%'", ""},
		{[]kind{text}, "%s regexp '^(a|tw).*[bs]$'", "regexp_matches(%s, '^(a|tw).*[bs]$')"},
		{[]kind{text, text}, "starts_with(%s, %s)", ""},
		{[]kind{integer}, "%s in (0, 2, 3, 5, 8, 13, 21, 34, 55, 89, 128, 40000, 2147483648)", ""},
		{[]kind{integer}, "%s in (1.5, 2.0, 3)", ""},
		{[]kind{integer}, "%s > 1.5", ""},
		{[]kind{integer}, "%s <= -0.5", ""},
		{[]kind{integer}, "%s between 0.5 and 3.0", ""},
		{[]kind{integer}, "%s < 3000000000", ""},
		{[]kind{money}, "%s >= 1.495", ""},
		{[]kind{money}, "%s <> 1.501", ""},
		{[]kind{integer, money}, "%s = %s", ""},
		{[]kind{integer, money}, "%s < %s", ""},
		{[]kind{integer, double}, "%s = %s", ""},
		{[]kind{integer, wide}, "%s >= %s", ""},
		{[]kind{date, timestamp}, "%s = %s", ""},
		{[]kind{date, timestamp}, "%s < %s", ""},
		{[]kind{date}, "%s >= '2024-02-29 00:00:01'", "%s >= timestamp '2024-02-29 00:00:01'"},
		{[]kind{date}, "year(%s) = 2024", ""},
		{[]kind{timestamp}, "%s <= '2024-02-29'", ""},
		{[]kind{timestamp}, "cast(%s as date) = '2024-02-29'", ""},
		{[]kind{integer, text, integer, text}, "(%s, %s) <= (%s, %s)", "%[1]s < %[3]s or %[1]s = %[3]s and %[2]s <= %[4]s"},
		{[]kind{integer, integer}, "(%s, %s) not in ((1, 1), (2, null))", "not (%[1]s = 1 and %[2]s = 1 or %[1]s = 2 and null)"},
	},
	wide: {
		{[]kind{integer}, "cast(%s as decimal(38,0))", ""},
		{[]kind{wide}, "abs(%s)", ""},
		{[]kind{wide}, "cast(%s %% 1000 as decimal(38,0))", ""},
	},
}

// call applies one of functions.
func (g *generator) call(s scope, k kind) string {
	f := pick(g.tape, functions[k]...)
	args := make([]any, len(f.args))
	for i, arg := range f.args {
		args[i] = g.value(s, arg, 0)
	}
	sql := fmt.Sprintf(f.oribi, args...)
	if f.duck != "" {
		sql = either(sql, fmt.Sprintf(f.duck, args...))
	}
	if k == boolean {
		return "(" + sql + ")"
	}
	return sql
}
