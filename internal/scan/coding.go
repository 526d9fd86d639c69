package scan

import (
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A Coding is one sorted dictionary for a column of strings in many splits. Readers that are given it
// in their Request yield codes, which group, join and sort as fast as integers do.
type Coding interface {
	// Release lets the cache drop the dictionary. No vector that uses it may be left.
	Release()
}

// A CodingRequest asks a Cache for a Coding.
type CodingRequest struct {
	Splits []Split
	Column int
	// Rows estimates how many rows of the column the scan will yield.
	Rows int64
	// Encode makes a dictionary for the given parts of a column, and returns each part as its codes.
	// The results go into kept. It returns nil if there are too many distinct strings.
	Encode func(parts []*vector.Vector, kept *vector.Arena, scratch *memory.Tracker) ([]*vector.Vector, error)
}

// A Wrapper is a Split that builds on another, whose stored columns have the same positions.
type Wrapper interface{ Unwrap() Split }
