//go:build linux && (amd64 || arm64)

package recorder

import (
	"encoding/binary"

	"golang.org/x/sys/unix"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording/perfdata"
)

const sizeAt = 6 // in the header of every record

func sizeOf(record []byte) int { return int(binary.LittleEndian.Uint16(record[sizeAt:])) }

// appendSample appends the kernel's sample with the given chains in place of its own, its registers and its stack.
func appendSample(out, raw []byte, kernel, user []uint64, note uint64) []byte {
	const mostFrames = 3000 // of each part, so that the record's size fits its field even after a join
	start := len(out)
	out = append(out, raw[:sampleChainAt+8]...)
	part := func(context int64, addresses []uint64) {
		if len(addresses) > 0 {
			out = appendWords(appendWords(out, uint64(context)), addresses[:min(len(addresses), mostFrames)]...)
		}
	}
	part(unix.PERF_CONTEXT_KERNEL, kernel)
	part(unix.PERF_CONTEXT_USER, user)
	sealSample(out[start:], note)
	return out
}

// appendRawSample is appendSample for a sample that keeps its registers, of which there are so many, and its stack.
// The user chain goes along, so that the stack is known where the binaries are not at hand to unwind it again.
func appendRawSample(out, raw []byte, registers int, kernel, user []uint64, note uint64) []byte {
	const largestRecord = 1<<16 - 8
	le := binary.LittleEndian
	start := len(out)
	out = appendSample(out, raw, kernel, nil, note)
	out = perfdata.AppendSavedChain(out, user)

	rest := raw[sampleChainAt+8+8*le.Uint64(raw[sampleChainAt:]):]
	stackAt := 8
	if hasRegisters := le.Uint64(rest) != 0; hasRegisters {
		stackAt += 8 * registers
	}
	out = append(out, rest[:stackAt]...)
	if size := le.Uint64(rest[stackAt:]); size == 0 {
		out = appendWords(out, 0)
	} else {
		// The kernel fills the record to its limit, so the chain takes its room from the far end of the copy.
		kept := min(size, uint64(largestRecord-(len(out)-start)-16))
		filled := le.Uint64(rest[stackAt+8:][size:])
		out = appendWords(out, kept)
		out = append(out, rest[stackAt+8:][:kept]...)
		out = appendWords(out, min(filled, kept))
	}
	le.PutUint16(out[start+sizeAt:], uint16(len(out)-start))
	return out
}

// extendSample adds inferred callers to the sample that ends out.
func extendSample(out []byte, start int, callers []uint64, stop profile.Stop) []byte {
	note, _ := perfdata.ParseNote(binary.LittleEndian.Uint64(out[start+sampleAddrAt:]))
	note.Stop, note.Inferred = uint8(stop), uint16(len(callers))
	out = appendWords(out, callers...)
	sealSample(out[start:], note.Address())
	return out
}

func appendWords(out []byte, words ...uint64) []byte {
	for _, word := range words {
		out = binary.LittleEndian.AppendUint64(out, word)
	}
	return out
}

func sealSample(sample []byte, note uint64) {
	binary.LittleEndian.PutUint16(sample[sizeAt:], uint16(len(sample)))
	binary.LittleEndian.PutUint64(sample[sampleAddrAt:], note)
	binary.LittleEndian.PutUint64(sample[sampleChainAt:], uint64(len(sample)-sampleChainAt-8)/8)
}
