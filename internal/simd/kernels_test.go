package simd

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

// The generator hands out all 32 vector registers, and a processor that has them runs such a loop unnoticed.
func TestAVX2LoopsUseNoRegisterOfAVX512(t *testing.T) {
	source, err := os.ReadFile("kernels_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	newer, inAVX2, checked := regexp.MustCompile(`\b([XY](1[6-9]|[23][0-9])|Z[0-9]+|K[0-7])\b`), false, 0
	for line := range strings.Lines(string(source)) {
		if strings.HasSuffix(line, ":\n") {
			inAVX2 = strings.HasPrefix(line, fmt.Sprintf("level%d_", avx2))
		} else if inAVX2 {
			if checked++; newer.MatchString(line) {
				t.Errorf("an AVX2 loop has %s", line)
			}
		}
	}
	if checked == 0 {
		t.Error("found no AVX2 loop")
	}
}
