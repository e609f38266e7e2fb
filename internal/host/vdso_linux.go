package host

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// VDSO returns a copy of the running kernel's vDSO for processes of a word size, or nil.
func VDSO(wordSize int) []byte {
	if wordSize == strconv.IntSize/8 {
		return readVDSO("self")
	}
	if wordSize == 4 {
		return narrowVDSO()
	}
	return nil
}

func readVDSO(pid string) []byte {
	m, ok := findMapping(pid, func(m procMapping) bool { return m.name == "[vdso]" })
	if !ok {
		return nil
	}
	memory, err := os.Open("/proc/" + pid + "/mem")
	if err != nil {
		return nil
	}
	defer memory.Close()
	image := make([]byte, m.end-m.start)
	if _, err := memory.ReadAt(image, int64(m.start)); err != nil {
		return nil
	}
	return image
}

// narrowVDSO has the kernel load an empty 32-bit program, and reads the vDSO of that
// process, which is stopped before its first instruction. Every system call of a
// 32-bit program passes through it, and the kernel offers it in no other way.
func narrowVDSO() []byte {
	fd, err := unix.MemfdCreate("empty", unix.MFD_CLOEXEC)
	if err != nil {
		return nil
	}
	program := os.NewFile(uintptr(fd), "empty")
	defer program.Close()
	if writeEmptyProgram(program) != nil {
		return nil
	}

	runtime.LockOSThread() // a traced process belongs to the thread that started it
	defer runtime.UnlockOSThread()
	traced := &syscall.ProcAttr{Sys: &syscall.SysProcAttr{Ptrace: true}}
	pid, err := syscall.ForkExec(fmt.Sprintf("/proc/self/fd/%d", fd), []string{"empty"}, traced)
	if err != nil || !awaitChild(pid).Stopped() {
		return nil
	}
	defer func() {
		_ = unix.Kill(pid, unix.SIGKILL)
		awaitChild(pid)
	}()
	return readVDSO(strconv.Itoa(pid))
}

// writeEmptyProgram writes the least that the kernel loads as a 32-bit program.
func writeEmptyProgram(w io.Writer) error {
	const base, headerSize, segmentSize, eabi5 = 0x10000, 52, 32, 5 << 24
	header := elf.Header32{
		Ident:     [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', 1, 1, 1},
		Type:      uint16(elf.ET_EXEC),
		Machine:   uint16(elf.EM_386),
		Version:   1,
		Entry:     base,
		Phoff:     headerSize,
		Ehsize:    headerSize,
		Phentsize: segmentSize,
		Phnum:     1,
	}
	if runtime.GOARCH == "arm64" {
		header.Machine = uint16(elf.EM_ARM)
		header.Flags = eabi5
	}
	segment := elf.Prog32{
		Type:   uint32(elf.PT_LOAD),
		Vaddr:  base,
		Filesz: headerSize,
		Memsz:  headerSize,
		Flags:  uint32(elf.PF_R),
		Align:  base,
	}
	if err := binary.Write(w, binary.LittleEndian, header); err != nil {
		return err
	}
	return binary.Write(w, binary.LittleEndian, segment)
}

// awaitChild waits until a child stops or ends.
func awaitChild(pid int) (status unix.WaitStatus) {
	for {
		if _, err := unix.Wait4(pid, &status, 0, nil); err != unix.EINTR {
			return status
		}
	}
}
