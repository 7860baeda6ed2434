package sheet

import "testing"

func TestEscapeGuardsFormulasAndLeavesNumbers(t *testing.T) {
	for text, want := range map[string]string{"=1+1": "'=1+1", "@a": "'@a", "-x": "'-x", "-Inf": "'-Inf", "'=1": "''=1", "-1.5e3": "-1.5e3", "'a": "'a"} {
		if got := Escape(text); got != want {
			t.Errorf("Escape(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzUnescapeUndoesEscape(f *testing.F) {
	for _, seed := range []string{"", "'", "''=", "+1", "\t="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := Unescape(Escape(text)); got != text {
			t.Errorf("got %q, want %q", got, text)
		}
	})
}
