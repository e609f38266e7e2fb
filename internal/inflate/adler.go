package inflate

import "encoding/binary"

// updateAdler extends an Adler-32 sum, four bytes to an addition, each in a 16-bit lane of a word.
//
// BenchmarkAdler gives 7.5 GB/s against the 3.1 of hash/adler32. With the library, inflating takes 8% longer,
// and a first look-up in a compressed file, which waits for little else, 4 to 7% longer.
func updateAdler(sum uint32, data []byte) uint32 {
	const (
		modulus = 65521
		group   = 128 // keeps every 16-bit lane below from overflowing
		lanes   = 0x00ff00ff00ff00ff
		ones    = 0x0001000100010001
	)
	a, b := uint64(sum&0xffff), uint64(sum>>16)
	for len(data) > 0 {
		run := data[:min(len(data), 1<<20)] // keeps b below 2^64
		data = data[len(run):]
		for ; len(run) >= group; run = run[group:] {
			words := (*[group]byte)(run)
			var even, odd uint64 // sums of the bytes at even and at odd places
			var earlier uint64   // for each word, the sum of the words before it
			for i := 0; i < group; i += 16 {
				first := binary.LittleEndian.Uint64(words[i:])
				second := binary.LittleEndian.Uint64(words[i+8:])
				earlier += even + odd
				even += first & lanes
				odd += first >> 8 & lanes
				earlier += even + odd
				even += second & lanes
				odd += second >> 8 & lanes
			}
			// Each byte counts once for every byte from itself to the end of the group.
			b += group*a + 8*weighLanes(earlier, 1, 1, 1, 1)
			b += weighLanes(even, 8, 6, 4, 2) + weighLanes(odd, 7, 5, 3, 1)
			a += (even + odd) * ones >> 48
		}
		for _, c := range run {
			a += uint64(c)
			b += a
		}
		a, b = a%modulus, b%modulus
	}
	return uint32(b<<16 | a)
}

// weighLanes returns the weighted sum of the 16-bit lanes of v, lowest first.
func weighLanes(v, w0, w1, w2, w3 uint64) uint64 {
	const pairs = 0x0000ffff0000ffff
	return (v&pairs*(w0<<32|w2) + v>>16&pairs*(w1<<32|w3)) >> 32
}
