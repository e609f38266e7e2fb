package perftest

// Cabinet returns a cabinet of one file, whose blocks are given.
func Cabinet(method uint16, size int, blocks []byte) []byte {
	const filesAt, blocksAt = 44, 62
	return Pack([]byte("MSCF"), uint32(0), uint32(blocksAt+len(blocks)), uint32(0), uint32(filesAt), uint32(0), []byte{3, 1, 1, 0, 1, 0}, make([]byte, 6),
		uint32(blocksAt), uint16((size+0x7fff)>>15), method, uint32(size), make([]byte, 12), []byte("a\x00"), blocks)
}
