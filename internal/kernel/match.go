package kernel

import (
	"bytes"

	"github.com/oribi-sql/oribi/internal/match"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A Pattern is a compiled LIKE pattern or regular expression.
type Pattern struct {
	Match func(text []byte) bool
	Hints match.Hints
}

// Matches makes a Func that tests its first argument against the pattern that compile finds in the
// others. A constant pattern first discards in bulk the texts that lack its literals.
func Matches(compile func(f *Frame) *Pattern) Func {
	byRow := Bools(func(f *Frame) bool {
		pattern := compile(f)
		return pattern != nil && pattern.Match(f.Text(0))
	})
	return func(f *Frame, args []*vector.Vector) *vector.Vector {
		if !f.Settled(args) {
			return byRow(f, args)
		}
		candidates := vector.Make[bool](f.Arena, f.Len)
		if skipped := f.Skipped(); skipped != nil {
			simd.Not(candidates, skipped)
		} else {
			simd.Fill(candidates, true)
		}
		if pattern := compile(f); pattern != nil {
			pattern.filter(f.Arena, candidates, f.args[0].strs)
		}
		return vector.Of(f.Arena, candidates)
	}
}

// filter clears the candidates whose text does not match.
func (p *Pattern) filter(a *vector.Arena, candidates []bool, texts []vector.Str) {
	const inView = 4
	prefix := p.Hints.Prefix
	if len(prefix) > 0 {
		start := prefix[:min(len(prefix), inView)]
		want, compared := a.Str(start).Head>>32, uint64(1)<<(8*len(start))-1
		starts := vector.Make[bool](a, len(texts))
		for i := range texts {
			head := texts[i].Head
			starts[i] = (head>>32^want)&compared|(uint64(uint32(head))-uint64(len(prefix)))>>63 == 0
		}
		simd.And(candidates, candidates, starts)
	}
	literals := p.Hints.Contains
	if len(literals) > 0 {
		simd.KeepContaining(candidates, memory.Cast[[2]uint64](texts), literals[0])
		literals = literals[1:]
	}
	if p.Hints.Complete && len(literals) == 0 && len(prefix) <= inView {
		return
	}
	// The texts that are left are put side by side, as skipping the others is hard to predict.
	rows := vector.Positions(a, candidates)
	left, kept := vector.Make[vector.Str](a, len(rows)), vector.Make[bool](a, len(rows))
	simd.Lookup(left, texts, rows)
	simd.Fill(kept, true)
	for _, literal := range literals {
		simd.KeepContaining(kept, memory.Cast[[2]uint64](left), literal)
	}
	clear(candidates)
	for _, i := range vector.Positions(a, kept) {
		a.Signal().Check()
		if text := left[i].Bytes(); p.Hints.Complete {
			candidates[rows[i]] = bytes.HasPrefix(text, prefix)
		} else {
			candidates[rows[i]] = p.Match(text)
		}
	}
}
