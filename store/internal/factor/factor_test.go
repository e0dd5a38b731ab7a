package factor_test

import (
	"testing"
	"time"

	"agentboard/store/internal/factor"
)

func TestPasswordMatchesOnlyItsOwnHash(t *testing.T) {
	const composed, decomposed = "cr\u00e8me br\u00fbl\u00e9e", "cre\u0300me bru\u0302le\u0301e"
	hash, err := factor.HashPassword(t.Context(), composed)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		password, hash string
		want           bool
	}{
		{decomposed, hash, true},
		{"creme brulee", hash, false},
		{"", "", false},
	} {
		if got, err := factor.PasswordMatches(t.Context(), test.password, test.hash); got != test.want || err != nil {
			t.Errorf("%q against %q: got %v, %v", test.password, test.hash, got, err)
		}
	}
}

func TestCodeCountsForOneStepEitherSide(t *testing.T) {
	// RFC 6238's first test vector, cut to six digits: its step is 1.
	const secret, code = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ", "287 082"
	for second, want := range map[int64]bool{29: true, 59: true, 89: true, 90: false} {
		if step, ok := factor.CodeStep(secret, code, time.Unix(second, 0)); ok != want || (ok && step != 1) {
			t.Errorf("at second %d: got step %d, %v", second, step, ok)
		}
	}
}
