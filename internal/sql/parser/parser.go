// Package parser turns SQL text into a syntax tree, by recursive descent.
//
// It reads Impala's dialect, and standard SQL where the two do not clash. The first error is kept
// and ends the input, so the grammar's functions need no error results: their loops run out, and
// what they return is thrown away.
package parser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/suggest"
	"github.com/oribi-sql/oribi/internal/types"
)

// The limits of a statement.
const (
	MaxStatementBytes = 16 << 20
	MaxDepth          = 1000  // levels of expressions, queries, joins or types
	MaxWidth          = 10000 // items of one list, other than the rows of VALUES
)

// Parse parses one statement, which may end in a semicolon.
func Parse(sql string) (ast.Statement, error) { return parseAll(sql, (*parser).statement) }

// ParseQuery parses a query, such as the stored text of a view.
func ParseQuery(sql string) (*ast.Query, error) { return parseAll(sql, (*parser).query) }

// ParseType parses a type, such as ARRAY<DECIMAL(9,2)>.
func ParseType(text string) (types.Type, error) { return parseAll(text, (*parser).dataType) }

// ParseExpr parses an expression, such as the stored default of a column.
func ParseExpr(text string) (ast.Expr, error) { return parseAll(text, (*parser).expr) }

func parseAll[T any](src string, parse func(*parser) T) (T, error) {
	var none T
	if len(src) > MaxStatementBytes {
		return none, errs.Query("the statement has %d bytes; the limit is %d", len(src), MaxStatementBytes)
	}
	p := &parser{src: src}
	p.advance()
	result := parse(p)
	for p.tok.isSyntax(";") {
		p.advance()
	}
	if p.tok.kind != endToken {
		p.expected("the end of the statement")
	}
	if p.err != nil {
		return none, p.err
	}
	return result, nil
}

// Split cuts a script at its semicolons. It returns the complete statements, without those that are
// empty, and the text after the last semicolon unless that is only spaces and comments.
func Split(script string) (statements []string, rest string) {
	start, empty := 0, true
	for t := scan(script, &token{}); t.kind != endToken; t = scan(script, &t) {
		if !t.isSyntax(";") {
			empty = false
			continue
		}
		if !empty {
			statements = append(statements, strings.TrimSpace(script[start:t.start]))
		}
		start, empty = t.end, true
	}
	if empty {
		return statements, ""
	}
	return statements, strings.TrimLeft(script[start:], " \t\r\n")
}

type parser struct {
	src           string
	tok, previous token
	err           error

	// tried and triedBefore are the keywords that could have stood in place of tok and of previous.
	tried, triedBefore []string

	depth   int // of the recursion
	tallest int // the height of the tallest expression since this was last reset
	// tightBars gives || its standard precedence; sawMixedBars notes that this would matter.
	tightBars, sawMixedBars bool
	bare                    *bareNames
}

func (p *parser) advance() {
	if p.err != nil {
		return
	}
	p.previous = p.tok
	p.tok = scan(p.src, &p.previous)
	p.tried, p.triedBefore = p.triedBefore[:0], p.tried
	if p.tok.kind == unfinishedToken {
		p.failAt(p.pos(), "this %s is never closed", p.tok.text)
	}
}

func (p *parser) pos() ast.Pos { return ast.Pos(p.tok.start) }

// peek returns the token after the current one.
func (p *parser) peek() *token {
	t := scan(p.src, &p.tok)
	return &t
}

// at reports whether the current token is the given keyword or symbol.
func (p *parser) at(text string) bool {
	if p.tok.isSyntax(text) {
		return true
	}
	p.tried = append(p.tried, text)
	return false
}

// atPair is at for two tokens in a row.
func (p *parser) atPair(first, second string) bool { return p.at(first) && p.peek().isSyntax(second) }

// accept consumes the current token if it is one of the given keywords or symbols.
func (p *parser) accept(choices ...string) bool {
	if slices.ContainsFunc(choices, p.at) {
		p.advance()
		return true
	}
	return false
}

// acceptPhrase consumes a phrase if its first word is there, which commits to the rest.
func (p *parser) acceptPhrase(first string, rest ...string) bool {
	if !p.accept(first) {
		return false
	}
	p.expect(rest...)
	return true
}

// acceptPair consumes two tokens only if both are there.
func (p *parser) acceptPair(first, second string) bool {
	return p.atPair(first, second) && p.acceptPhrase(first, second)
}

// expect consumes a sequence of keywords or symbols.
func (p *parser) expect(sequence ...string) {
	for _, text := range sequence {
		if !p.accept(text) {
			p.expected(strings.ToUpper(text))
		}
	}
}

func (p *parser) failAt(pos ast.Pos, format string, args ...any) {
	if p.err == nil {
		p.err = &ast.Error{SQL: p.src, Pos: pos, Err: errs.Query(format, args...)}
	}
	p.tok = token{start: len(p.src), end: len(p.src)}
}

// expected fails at the current token, or at the one before if that looks like a misspelt keyword
// that was taken for an alias.
func (p *parser) expected(what string) {
	if p.err != nil {
		return
	}
	hint := keywordHint(p.tok, p.tried)
	if earlier := keywordHint(p.previous, p.triedBefore); hint == "" && earlier != "" && p.tok.kind != endToken {
		p.failAt(ast.Pos(p.previous.start), "syntax error at %s%s", p.quote(p.previous), earlier)
	}
	p.failAt(p.pos(), "syntax error: expected %s, found %s%s", what, p.quote(p.tok), hint)
}

// expectedKeyword fails, listing the keywords that were tried at the current token.
func (p *parser) expectedKeyword() {
	slices.Sort(p.tried)
	p.tried = slices.Compact(p.tried)
	choices := strings.ToUpper(strings.Join(p.tried, ", "))
	if last := strings.LastIndex(choices, ", "); last >= 0 {
		choices = choices[:last] + " or " + choices[last+len(", "):]
	}
	p.expected(choices)
}

func keywordHint(t token, keywords []string) string {
	const longestKeyword = 20
	if t.kind != wordToken || reserved[t.text] || len(t.text) > longestKeyword {
		return ""
	}
	if nearest := suggest.Nearest(t.text, keywords); nearest != "" && nearest != t.text {
		return "; did you mean " + strings.ToUpper(nearest) + "?"
	}
	return ""
}

func (p *parser) quote(t token) string {
	const longest = 40
	switch text := p.src[t.start:t.end]; {
	case t.kind == endToken:
		return "the end of the statement"
	case len(text) > longest:
		return strconv.Quote(strings.ToValidUTF8(text[:longest], "") + "...")
	default:
		return strconv.Quote(text)
	}
}

// descend counts one level of recursion, which the caller ends with ascend.
func (p *parser) descend() {
	p.depth++
	p.checkDepth(p.depth)
}

func (p *parser) ascend() { p.depth-- }

func (p *parser) checkDepth(depth int) {
	// The statement and its query block stand above the deepest expression.
	const enclosing = 2
	if depth > MaxDepth+enclosing {
		p.failAt(p.pos(), "the statement is nested too deeply; the limit is %d levels", MaxDepth)
	}
}

func (p *parser) checkWidth(width int) {
	if width > MaxWidth {
		p.failAt(p.pos(), "the list is too long; the limit is %d items", MaxWidth)
	}
}

// commaList parses one or more items.
func commaList[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		p.checkWidth(len(items) + 1)
		items = append(items, item())
	}
	return items
}

// parenList parses one or more items in parentheses.
func parenList[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := commaList(p, item)
	p.expect(")")
	return items
}

// parenListOrEmpty is parenList that also accepts (), for which it returns an empty list that is not nil.
func parenListOrEmpty[T any](p *parser, item func() T) []T {
	if p.acceptPair("(", ")") {
		return []T{}
	}
	return parenList(p, item)
}

func (t *token) isName() bool {
	return t.kind == quotedToken || t.kind == wordToken && !reserved[t.text]
}

func (p *parser) name() string {
	if p.tok.kind == wordToken && reserved[p.tok.text] {
		p.failAt(p.pos(), "syntax error: expected a name, found the keyword %s; as a name it needs backticks",
			strings.ToUpper(p.tok.text))
	}
	return p.anyName()
}

// anyName parses a name where even a reserved word could be nothing else.
func (p *parser) anyName() string {
	name := p.tok.text
	if p.tok.kind != wordToken && p.tok.kind != quotedToken || name == "" {
		p.expected("a name")
	}
	p.advance()
	return name
}

func (p *parser) ident() ast.Ident { return ast.Ident{Pos: p.pos(), Name: p.name()} }

// path parses a dotted name, and stops before .* if that follows.
func (p *parser) path() ast.Path {
	path := ast.Path{p.name()}
	for p.tok.isSyntax(".") && !p.peek().isSyntax("*") {
		p.advance()
		path = append(path, p.anyName())
		p.checkDepth(len(path))
	}
	return path
}

func (p *parser) tableName() ast.TableName {
	n := ast.TableName{Pos: p.pos(), Name: p.name()}
	if p.accept(".") {
		n.Database, n.Name = n.Name, p.anyName()
	}
	return n
}

func (p *parser) stringValue() string {
	text := p.tok.text
	if p.tok.kind != stringToken {
		p.expected("a quoted string")
	}
	p.advance()
	return text
}

// stringAfter parses a phrase and the string after it, if the phrase's first word is there.
func (p *parser) stringAfter(first string, rest ...string) *string {
	if !p.acceptPhrase(first, rest...) {
		return nil
	}
	return new(p.stringValue())
}

func (p *parser) integer() int64 {
	n, err := strconv.ParseInt(p.tok.text, 10, 64)
	if p.tok.kind != numberToken || err != nil {
		p.expected("a whole number")
	}
	p.advance()
	return n
}

// integerIn parses a number that must lie between low and high.
func (p *parser) integerIn(what string, low, high int) int {
	pos, n := p.pos(), p.integer()
	if n < int64(low) || n > int64(high) {
		p.failAt(pos, "%s must be between %d and %d, not %d", what, low, high, n)
	}
	return int(n)
}

// hints returns the hints before the current token, in comments or in the older [brackets].
func (p *parser) hints() []ast.Hint {
	var hints []ast.Hint
	for hint := range strings.SplitSeq(p.tok.hints, ",") {
		name, _, _ := strings.Cut(hint, "(")
		if name = strings.ToLower(strings.TrimSpace(name)); name != "" {
			hints = append(hints, ast.Hint(name))
		}
	}
	if p.tok.isSyntax("[") && p.peek().kind == wordToken {
		p.advance()
		hints = append(hints, commaList(p, func() ast.Hint {
			name := p.name()
			if p.tok.isSyntax("(") {
				parenList(p, p.expr)
			}
			return ast.Hint(name)
		})...)
		p.expect("]")
	}
	return hints
}
