package disasm

import (
	"fmt"
	"strings"
)

// mendVector corrects the library's text for AVX and AVX-512. It fails where that is wrong beyond repair.
func (e *x86Encoding) mendVector(d *decoded) bool {
	isConversion := strings.HasPrefix(d.mnemonic, "vcvt")
	switch {
	case isConversion && strings.Contains(d.operands, "{1to"):
		return false // The count is right only if source and result are of one size.
	case isConversion && e.vectorSize == 16 && e.scheme == evex && !strings.Contains(d.operands, "sae") &&
		strings.Contains(d.operands, "%ymm"):
		return false
	case isConversion || strings.HasPrefix(d.mnemonic, "vfpclassp"):
		e.mendSourceSize(d)
	case strings.HasPrefix(d.mnemonic, "vpmovm2") || strings.HasPrefix(d.mnemonic, "vpbroadcastm"):
		result, _, _ := strings.Cut(d.operands, "{") // The source is taken for a mask on the result.
		d.operands = fmt.Sprintf("%%k%d,%s", e.rm(), result)
	}
	return true
}

// mendSourceSize sets the letter for the size of a vector in memory, which the library always gives as x.
// It is needed only where the result's register does not tell.
func (e *x86Encoding) mendSourceSize(d *decoded) {
	stem, hasLetter := strings.CutSuffix(d.mnemonic, "x")
	if !hasLetter || e.mod() == 3 || strings.Contains(stem, "ph") {
		return
	}
	d.mnemonic = stem
	narrows := !strings.HasSuffix(stem, "qq") && e.vectorSize < 64
	if narrows || strings.HasPrefix(stem, "vfpclass") {
		d.mnemonic += map[int]string{16: "x", 32: "y", 64: "z"}[e.vectorSize]
	}
}

var (
	integerComparisons = [...]string{"eq", "lt", "le", "", "neq", "nlt", "nle"}
	floatComparisons   = [...]string{
		"eq", "lt", "le", "unord", "neq", "nlt", "nle", "ord",
		"eq_uq", "nge", "ngt", "false", "neq_oq", "ge", "gt", "true",
		"eq_os", "lt_oq", "le_oq", "unord_s", "neq_us", "nlt_uq", "nle_uq", "ord_s",
		"eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq", "gt_oq", "true_us",
	}
	quadwordChoices = [...]string{0x00: "lqlq", 0x01: "hqlq", 0x10: "lqhq", 0x11: "hqhq"}
)

// foldImmediate moves into the mnemonic a byte that chooses the operation: vpcmpb $0 is vpcmpeqb.
func (e *x86Encoding) foldImmediate(d *decoded) {
	var choices []string
	var head, tail string // of the mnemonic, around the choice
	switch {
	case !strings.HasPrefix(d.operands, "$"):
		return
	case strings.HasSuffix(d.mnemonic, "pclmulqdq"):
		choices = quadwordChoices[:]
		head, tail = strings.TrimSuffix(d.mnemonic, "qdq"), "dq"
	case strings.HasPrefix(d.mnemonic, "vpcmp") && e.scheme == evex:
		choices = integerComparisons[:]
		head, tail = "vpcmp", strings.TrimPrefix(d.mnemonic, "vpcmp")
	case strings.HasPrefix(d.mnemonic, "vcmp"):
		choices = floatComparisons[:]
		head, tail = "vcmp", strings.TrimPrefix(d.mnemonic, "vcmp")
	}
	if choice := int(uint8(e.immediate)); choice < len(choices) && choices[choice] != "" {
		d.mnemonic = head + choices[choice] + tail
		_, d.operands, _ = strings.Cut(d.operands, ",")
	}
}
