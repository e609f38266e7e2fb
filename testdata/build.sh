#!/usr/bin/env bash
# Rebuilds the committed fixtures from src/. Needs x86-64 Linux, root, the tools that .ci/run
# installs, and qemu-user, gdb-multiarch, xxd, gcc-12-aarch64-linux-gnu and gcc-12-arm-linux-gnueabihf.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
bin=$here/bin
work=/tmp/stackloom-fixtures # recordings hold this path, so it is a fixed and plain one
mkdir "$work"
trap 'rm -rf "$work"' EXIT
cp "$here"/src/* "$work"
cd "$work"
PATH=/usr/lib/llvm-22/bin:$PATH

bare=(-O2 -nostdlib -static -fno-stack-protector "-ffile-prefix-map=$work=/src" '-Wl,--build-id' '-Wl,-z,noexecstack')

# answers NAME [OBJECT]: what llvm-symbolizer says of each instruction.
answers() {
  llvm-objdump -d --no-show-raw-insn "$bin/$1" | awk '/^ *[0-9a-f]+:/ && !/nop|int3/ { sub(":", "", $1); print "0x" $1 }' |
    llvm-symbolizer --no-demangle --addresses --obj="${2:-$bin/$1}" >"$bin/$1.answers"
}

# shapes NAME COMPILER FLAGS...
shapes() {
  "$2" "${bare[@]}" -g -fno-exceptions -Wl,-e,entry -Wl,-z,noseparate-code "${@:3}" shapes.cc other.cc -o "$bin/shapes-$1"
  answers "shapes-$1"
}

build_symbols() {
  for version in 2 3 4 5; do shapes "gcc$version" g++ "-gdwarf-$version"; done
  shapes gcc64 g++ -gdwarf64
  shapes lto g++ -flto
  shapes zlib g++ -gz=zlib
  shapes zlib-gnu g++ -gz=zlib-gnu
  answers shapes-zlib-gnu "$bin/shapes-gcc5" # the same code; LLVM no longer reads this form
  shapes zstd g++ -Wl,--compress-debug-sections=zstd
  shapes clang4 clang++ -gdwarf-4 -fuse-ld=lld
  shapes clang5 clang++ -gdwarf-5 -fuse-ld=lld -ffunction-sections
  shapes clang64 clang++ -gdwarf64 -fuse-ld=lld
  shapes x86 g++ -m32 -fno-pic
  objcopy --only-keep-debug "$bin/shapes-gcc5" "$bin/shapes.debug"
  objcopy --strip-all --add-gnu-debuglink="$bin/shapes.debug" "$bin/shapes-gcc5" "$bin/shapes-stripped"
}

# windows NAME TARGET: a program with both a PDB and DWARF. The answers are from the DWARF.
windows() {
  for unit in shapes other; do
    clang++ "--target=$2-pc-windows-msvc" -O2 -gdwarf -gcodeview -gno-codeview-command-line -gno-column-info -funwind-tables -fno-exceptions \
      -fdebug-compilation-dir=/src -c $unit.cc -o $unit.obj
  done
  link=(lld-link /entry:entry /subsystem:console /nodefaultlib /brepro /opt:noicf /ignore:longsections shapes.obj other.obj)
  "${link[@]}" /debug:dwarf /out:dwarf.exe
  "${link[@]}" /debug:full,nodwarf /pdbaltpath:"C:\\build\\$1.pdb" /pdbsourcepath:/src "/out:$1.exe"
  cp dwarf.exe "$bin/$1.exe"
  answers "$1.exe"
  [[ $1 != win-x64 ]] || cp dwarf.exe "$bin/win-dwarf.exe"
  cp "$1.exe" "$1.pdb" "$bin"
}

build_windows() {
  windows win-x64 x86_64
  windows win-x86 i686
  windows win-arm64 aarch64
  clang++ --target=x86_64-pc-windows-msvc -std=c++20 -w -fno-rtti -c mangled.cc -o mangled.obj
  llvm-nm -j mangled.obj | grep '^?' | grep -v '^??_C@' |
    llvm-undname --no-access-specifier --no-calling-convention --no-return-type --no-member-type >"$bin/mangled.undname"
}

build_unwind() {
  gcc "${bare[@]}" -Wl,-z,noseparate-code frames.S -o "$bin/frames"
  gcc "${bare[@]}" -Wl,-z,noseparate-code doubtful.S -o "$bin/doubtful"
  gcc -shared -nostdlib -Wl,--build-id,-z,noexecstack,-z,noseparate-code,-z,norelro,-e,nominal_entry \
    -Wl,-Ttext-segment=0x400000 library.S -Wl,--no-as-needed -lc -o library.so
  objcopy --only-keep-debug library.so "$bin/library.debug"
  objcopy --strip-debug library.so "$bin/library"
}

# steps NAME QEMU COMPILER FLAGS...: the program, and its state at every instruction.
steps() {
  "$3" "${bare[@]}" -fno-pic -Wl,-z,noseparate-code -Wl,-z,max-page-size=4096 "${@:4}" steps.c -o "$1"
  env -i "$(command -v "qemu-$2")" -g "$work/socket" "./$1" &
  until [[ -S socket ]]; do sleep 0.1; done
  gdb-multiarch -batch -nx -ex 'target remote socket' -x steps.py "$1" >/dev/null
  wait
  rm -f socket
  cp "$1" "$bin/steps-$1"
  gzip -9n <steps.txt >"$bin/steps-$1.gz"
}

build_steps() {
  local arm=(arm-linux-gnueabihf-gcc-12 -funwind-tables) llvm=(clang -fuse-ld=lld -funwind-tables)
  steps x86-64 x86_64 gcc
  steps x86 i386 gcc -m32
  steps arm64 aarch64 aarch64-linux-gnu-gcc-12
  steps arm64-signed aarch64 "${llvm[@]}" --target=aarch64-linux-gnu -fasynchronous-unwind-tables -mbranch-protection=pac-ret
  steps thumb arm "${arm[@]}" -mthumb
  steps thumb-O0 arm "${arm[@]}" -mthumb -O0
  steps thumb-dwarf arm "${arm[0]}" -mthumb -g1
  steps thumb-clang arm "${llvm[@]}" --target=armv7a-linux-gnueabihf -mthumb
  steps arm arm "${arm[@]}" -marm
  steps arm-O0 arm "${arm[@]}" -marm -O0
  steps arm-clang arm "${llvm[@]}" --target=armv7a-linux-gnueabihf -marm
}

# Stack copies hold a process's memory: record with an empty environment, under a neutral host name.
build_demo() {
  gcc "${bare[@]}" -g -Wl,--eh-frame-hdr weave.c -o weave
  unshare --uts sh -c "hostname example && exec env -i $(command -v perf) record -q -N -e cpu-clock:u -F 250 \
    --call-graph dwarf,256 -o weave.data ./weave"
  install -m 644 weave weave.data "$here/../internal/demo"
  install -m 644 weave.c "$here/../internal/demo/weave.c.txt"
  perf script -i weave.data --no-inline >"$bin/weave.perf-script"
}

for part in ${*:-symbols windows unwind steps demo}; do "build_$part"; done
chmod a-x "$bin"/*
if { strings "$bin"/* "$here"/../internal/demo/weave*; zcat "$bin"/*.gz | cut -d'|' -f3 | xxd -r -p | strings; } | grep -E "$here|HOME=|PATH=|/root|/home/"; then
  echo "a fixture holds something of this machine" >&2
  exit 1
fi
