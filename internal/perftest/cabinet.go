package perftest

// Cabinet returns a cabinet of one file, whose blocks are given.
func Cabinet(method uint16, size int, blocks []byte) []byte {
	const filesAt, blocksAt = 44, 62
	const blockSize = 32 << 10
	const reserved, folders, files = uint32(0), uint16(1), uint16(1)
	version := []byte{3, 1}
	header := Pack([]byte("MSCF"), reserved, uint32(blocksAt+len(blocks)), reserved, uint32(filesAt), reserved)
	header = Pack(header, version, folders, files, make([]byte, 6))
	folder := Pack(uint32(blocksAt), uint16((size+blockSize-1)/blockSize), method)
	file := Pack(uint32(size), make([]byte, 12), []byte("a\x00"))
	return Pack(header, folder, file, blocks)
}
