package match

// The automaton is a DFA built lazily from the program of regexp/syntax.
//
// A state is the list of NFA threads that are alive, best first. An edge is
// computed the first time it is taken and remembers, for each thread of its
// target, which thread of its source that came from and which group boundaries
// it passed. A search runs forward over a flat table of edges; to find the
// groups it then follows those links backward from the match. Most edges move no
// thread and pass no boundary, and leave no trace to follow.

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/oribi-sql/oribi/internal/interrupt"
)

// cacheBudget bounds the table entries and threads kept. When it is spent, the
// automaton forgets its states and builds them anew.
const cacheBudget = 1 << 18

// An entry of the table is the offset of the target's row, shifted left by
// flagBits, with these flags. Zero is an edge not yet computed.
const (
	known   = 1 << iota
	matched // a match ends before this character
	dead    // no thread survives
	onward  // neither matched nor dead
	still   // every thread keeps its place and passes no boundary
	quiet   // onward and still

	flagBits = 6
)

// passBytes is how much text may be passed between two checks of the signal.
const passBytes = 1 << 20

// laterStart separates threads by where their match started.
const laterStart = ^uint32(0)

// newThread is the origin of a thread that starts at this character.
const newThread = -1

type state struct {
	threads  []uint32
	previous rune // stands for the character before, as far as assertions can tell
	seeding  bool // a match may still start here
}

type link struct {
	origin     int
	boundaries []uint32
}

type edge struct {
	links []link // parallel to the target's threads
	match link
}

type step struct {
	position int
	edge     *edge
}

type automaton struct {
	program    *syntax.Prog
	signal     *interrupt.Signal
	anchored   bool
	prefix     []byte // of every match
	assertions bool   // the program asks about the previous character, beyond whether there is one

	// Characters that no instruction tells apart form a class. The last class is the end of the
	// text. The first stands for any byte beyond ASCII, and has no edges: such a character is decoded first.
	classStarts []rune
	byteClass   [256]uint8
	classes     int

	states []state
	rows   map[string]int32
	starts map[rune]int32
	first  int32 // the row for the start of the text, or -1
	table  []int32
	edges  []*edge
	spent  int

	trail   []step
	visited []bool
}

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{program: program, anchored: program.StartCond()&syntax.EmptyBeginText != 0, visited: make([]bool, len(program.Inst))}
	prefix, _ := program.Prefix()
	a.prefix = []byte(prefix)
	starts := []rune{-1, 0, '\n', '\n' + 1}
	for _, inst := range program.Inst {
		switch {
		case inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^(syntax.EmptyBeginText|syntax.EmptyEndText) != 0:
			a.assertions = true
			starts = append(starts, '0', '9'+1, 'A', 'Z'+1, '_', '_'+1, 'a', 'z'+1)
		case len(inst.Rune) == 1:
			r := inst.Rune[0]
			starts = append(starts, r, r+1)
			for other := unicode.SimpleFold(r); other != r && syntax.Flags(inst.Arg)&syntax.FoldCase != 0; other = unicode.SimpleFold(other) {
				starts = append(starts, other, other+1)
			}
		default:
			for i, r := range inst.Rune {
				starts = append(starts, r+rune(i%2))
			}
		}
	}
	slices.Sort(starts)
	a.classStarts = slices.Compact(starts)
	a.classes = len(a.classStarts) + 1
	for c := range rune(utf8.RuneSelf) {
		a.byteClass[c] = uint8(a.classOf(c))
	}
	a.forget()
	return a
}

func (a *automaton) forget() {
	a.states, a.table, a.edges, a.spent, a.first = nil, nil, nil, 0, -1
	a.rows, a.starts = map[string]int32{}, map[rune]int32{}
}

func (a *automaton) classOf(r rune) int {
	i, found := slices.BinarySearch(a.classStarts, r)
	if !found {
		i--
	}
	return i
}

// context returns the character that stands for r as a previous character.
func (a *automaton) context(r rune) rune {
	switch {
	case a.assertions && r == '\n':
		return '\n'
	case a.assertions && syntax.IsWordChar(r):
		return 'a'
	}
	return ' '
}

// row returns the offset of a state's edges, adding the state if it is new.
func (a *automaton) row(s state) int32 {
	key := []byte{byte(s.previous), 0}
	if s.seeding {
		key[1] = 1
	}
	for _, pc := range s.threads {
		key = binary.LittleEndian.AppendUint32(key, pc)
	}
	row, ok := a.rows[string(key)]
	if !ok {
		row = int32(len(a.table))
		a.rows[string(key)], a.states = row, append(a.states, s)
		a.table, a.edges = append(a.table, make([]int32, a.classes)...), append(a.edges, make([]*edge, a.classes)...)
		a.spent += a.classes
	}
	return row
}

func (a *automaton) startRow(text []byte, from int) int32 {
	if from == 0 {
		if a.first < 0 {
			a.first = a.row(state{previous: -1, seeding: true})
		}
		return a.first
	}
	previous := a.context(rune(text[from-1]))
	row, ok := a.starts[previous]
	if !ok {
		row = a.row(state{previous: previous, seeding: true})
		a.starts[previous] = row
	}
	return row
}

// build computes the edge that leaves a row on a class, and returns its place in the table.
func (a *automaton) build(row int32, class int) int {
	source := a.states[int(row)/a.classes]
	if a.spent > cacheBudget {
		a.forget()
		row = a.row(source)
	}
	r := rune(-1)
	if class < len(a.classStarts) {
		r = a.classStarts[class]
	}
	target, e, flags := a.advance(source, r)
	targetRow := a.row(target)
	if flags == known {
		flags |= onward | quiet
	}
	flags |= still
	for i, l := range e.links {
		if l.origin != i || len(l.boundaries) > 0 {
			flags &^= still | quiet
		}
	}
	at := int(row) + class
	a.table[at], a.edges[at] = targetRow<<flagBits|flags, e
	a.spent += 1 + len(e.links)
	return at
}

// advance moves every thread of a state over r, which is -1 at the end of the text.
func (a *automaton) advance(source state, r rune) (target state, e *edge, flags int32) {
	e, flags = &edge{}, known
	holds := syntax.EmptyOpContext(source.previous, r)
	clear(a.visited)
	var follow func(pc uint32, l link)
	follow = func(pc uint32, l link) {
		if a.visited[pc] {
			return
		}
		a.visited[pc] = true
		switch inst := &a.program.Inst[pc]; inst.Op {
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			follow(inst.Out, l)
			follow(inst.Arg, l)
		case syntax.InstNop:
			follow(inst.Out, l)
		case syntax.InstCapture:
			follow(inst.Out, link{l.origin, append(slices.Clip(l.boundaries), inst.Arg)})
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				follow(inst.Out, l)
			}
		case syntax.InstMatch:
			e.match, flags = l, flags|matched
		default:
			if r >= 0 && inst.MatchRune(r) {
				target.threads, e.links = append(target.threads, inst.Out), append(e.links, l)
			}
		}
	}
	separate := func() {
		if n := len(target.threads); n > 0 && target.threads[n-1] != laterStart {
			target.threads, e.links = append(target.threads, laterStart), append(e.links, link{origin: n})
		}
	}
	for i, pc := range source.threads {
		if pc != laterStart {
			follow(pc, link{origin: i})
		} else if flags&matched != 0 {
			break // a match that starts further left wins
		} else {
			separate()
		}
	}
	if source.seeding && flags&matched == 0 {
		separate()
		follow(uint32(a.program.Start), link{origin: newThread})
	}
	if n := len(target.threads) - 1; n >= 0 && target.threads[n] == laterStart {
		target.threads, e.links = target.threads[:n], e.links[:n]
	}
	target.previous, target.seeding = a.context(r), source.seeding && flags&matched == 0 && !a.anchored
	if r < 0 || len(target.threads) == 0 && !target.seeding {
		flags |= dead
	}
	return target, e, flags
}

// pass follows edges for as long as they have a flag.
//
// Each step waits for the one before, so only a load and a shift lie between one row and the next.
func (a *automaton) pass(text []byte, start int32, position int, flag int32) (int32, int) {
	table, classes, row := a.table, &a.byteClass, uint32(start)
	for uint(position) < uint(len(text)) {
		entry := table[classes[text[position]]:][row]
		if entry&flag == 0 {
			break
		}
		next := uint32(entry) >> flagBits
		if position++; next != row {
			row = next
			continue
		}
		// While the state stays the same, these loads do not wait for each other.
		for edges := table[row:]; uint(position) < uint(len(text)); position++ {
			if edges[classes[text[position]]] != entry {
				break
			}
		}
	}
	return int32(row), position
}

// search reports whether a match starts at from or later. If groups is not
// nil, it receives the boundaries of the leftmost-longest one.
func (a *automaton) search(text []byte, from int, groups []int) bool {
	if a.anchored && from > 0 {
		return false
	}
	if len(a.prefix) > 0 {
		skipped := bytes.Index(text[from:], a.prefix)
		if skipped < 0 {
			return false
		}
		from += skipped
	}
	row, trail, lastMatch := a.startRow(text, from), a.trail[:0], -1
	passable := int32(quiet)
	if groups == nil {
		passable = onward
	}
	for position := from; ; {
		a.signal.Check()
		row, position = a.pass(text[:min(len(text), position+passBytes)], row, position, passable)
		class, size := a.classes-1, 1
		if position < len(text) {
			if class = int(a.byteClass[text[position]]); class == 0 {
				var r rune
				r, size = utf8.DecodeRune(text[position:])
				class = a.classOf(r)
			}
		}
		at := int(row) + class
		if a.table[at] == 0 {
			at = a.build(row, class)
		}
		entry := a.table[at]
		if entry&matched != 0 {
			if groups == nil {
				return true
			}
			lastMatch = len(trail)
			// Of a run of matches that only grow, the last will do.
			for entry&(still|dead) == still && entry>>flagBits == row && position+1 < len(text) && size == 1 && int(a.byteClass[text[position+1]]) == class {
				position++
			}
		}
		if groups != nil {
			trail = append(trail, step{position, a.edges[at]})
		}
		if entry&dead != 0 {
			break
		}
		row, position = entry>>flagBits, position+size
	}
	if a.trail = trail; lastMatch >= 0 {
		traceBack(trail[:lastMatch+1], groups)
	}
	return lastMatch >= 0
}

// traceBack follows the thread that matched at the last step back to its start.
func traceBack(trail []step, groups []int) {
	for i := range groups {
		groups[i] = -1
	}
	i := len(trail) - 1
	groups[1] = trail[i].position
	for l := &trail[i].edge.match; ; l = &trail[i].edge.links[l.origin] {
		for _, boundary := range l.boundaries {
			if groups[boundary] < 0 { // of a repeated group, the last round counts
				groups[boundary] = trail[i].position
			}
		}
		if l.origin == newThread {
			groups[0] = trail[i].position
			return
		}
		i--
	}
}
