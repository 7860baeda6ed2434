package cypher

import "math/bits"

// Slots is a set of variables.
type Slots [MaxVariables / 64]uint64

// With returns the set and variables.
func (s Slots) With(variables ...Variable) Slots {
	for _, v := range variables {
		s[v.Slot/64] |= 1 << (v.Slot % 64)
	}
	return s
}

// Has reports whether a variable is in the set.
func (s Slots) Has(v Variable) bool { return s[v.Slot/64]>>(v.Slot%64)&1 != 0 }

// Or returns the variables of either set.
func (s Slots) Or(other Slots) Slots {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

// Minus returns the variables that are not in other.
func (s Slots) Minus(other Slots) Slots {
	for i := range s {
		s[i] &^= other[i]
	}
	return s
}

// Within reports whether other has all of the set.
func (s Slots) Within(other Slots) bool { return s.Minus(other) == Slots{} }

// Variables lists the set, without names.
func (s Slots) Variables() (variables []Variable) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			variables = append(variables, Variable{Slot: 64*i + bits.TrailingZeros64(word)})
		}
	}
	return variables
}

// before returns the variables that were declared before the given slot.
func (s Slots) before(slot int) Slots {
	for i := range s {
		s[i] &= 1<<max(0, slot-64*i) - 1
	}
	return s
}
