//go:build linux && amd64

package e2e

import "testing"

func TestAWindowsProgramUnderWine(t *testing.T) {
	l := newPerfLab(t, "wine", "wineserver", "clang-22", "lld-link-22")
	const wine = "export WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='; " +
		"trap 'wineserver -k || true; wineserver -w' EXIT; "
	l.sh(`printf 'LIBRARY kernel32.dll\nEXPORTS\nExitProcess\nGetTickCount\n' >kernel32.def`)
	l.sh("llvm-dlltool -m i386:x86-64 -d kernel32.def -l kernel32.lib")
	l.sh("clang --target=x86_64-pc-windows-msvc -O2 -g -gcodeview -funwind-tables -c game.c -o game.obj")
	l.sh(wine + "wineboot >/dev/null 2>&1; wineserver -w")
	expectWholeStacks := func() {
		l.expect(l.stacks("--exclude-binary kallsyms"), `;(frame|step|grows|chained|saves|leaf|__chkstk)$`,
			`^game.exe;RtlUserThreadStart;BaseThreadInitThunk;entry;frame`+
				`(;step(;grows(;__chkstk|;chained(;saves(;leaf)?)?)?)?)?$`)
	}
	for _, flags := range []string{"", "/filealign:4096 /pdbpagesize:16384"} {
		l.sh("lld-link /debug /entry:entry /subsystem:console /nodefaultlib %s game.obj kernel32.lib", flags)
		const record = perfRecord + " -N -F 9999 --call-graph dwarf,4096 wine game.exe >/dev/null 2>&1"
		l.sh(wine + "wine cmd /c exit >/dev/null 2>&1; " + record)
		expectWholeStacks()
	}
	l.sh(wine + "wine cmd /c exit >/dev/null 2>&1; " + ownRecord + "wine game.exe >/dev/null 2>&1")
	expectWholeStacks()
}
