//go:build linux && (amd64 || arm64)

package recorder

import (
	"encoding/binary"

	"golang.org/x/sys/unix"

	"github.com/stackloom/stackloom/recording/perfdata"
	"github.com/stackloom/stackloom/unwind"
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

// extendSample adds inferred callers to the sample that ends out.
func extendSample(out []byte, start int, callers []uint64, stop unwind.Stop) []byte {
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
