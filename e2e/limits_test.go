//go:build linux && amd64

package e2e

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/testenv"
)

func TestInputPastTheLimitsIsRefusedUnderCaps(t *testing.T) {
	l := newLab(t, "gcc", "gzip", "xz", "objcopy")
	// The command sets aside 224 MB that it may never touch. Each input stands for gigabytes, or has no end.
	capped := func(input, args string) string {
		return l.sh("(%s || true) | (ulimit -d 700000 -t 20; stackloom %s 2>&1 || echo status $?)", input, args)
	}
	l.sh(`gcc -O2 -g -gz inlines.c -o app; objcopy --strip-all app bare
		head -c 20M /dev/zero | gzip -9 >part.gz; head -c 20M /dev/zero | xz -0 >part.xz
		for i in $(seq 200); do cat part.gz >>bomb.gz; cat part.xz >>bomb.xz; done
		objcopy --add-section .gnu_debugdata=bomb.xz bare`)
	l.contains(capped("true", "report bomb.gz"), "bomb.gz: ", "status 1")
	const endlessName = `printf '{"type":"thread","name":"'; tr '\0' a </dev/zero`
	l.contains(capped(endlessName, "report -"), "standard input: ", "4 MiB", "status 1")
	l.contains(capped(`tr '\0' 1 </dev/zero`, "symbolize -e app"), "longer than 2 MB", "status 1")
	l.contains(capped("true", "symbolize -e bare 0x1040"), "bare: ", "more than the limit")

	data := testenv.Read(t, l.path("app"))
	file, _ := elf.Parse(data)
	const sizeAt = 8 // in the header of a compressed section
	binary.LittleEndian.PutUint64(file.Raw(file.Section(".debug_info"))[sizeAt:], 30<<30)
	testenv.Write(t, l.path("app"), data)
	l.contains(capped("true", fmt.Sprintf("symbolize -e app %#x", file.Entry)), "over the limit", "_start")
}
