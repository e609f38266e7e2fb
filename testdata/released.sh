#!/usr/bin/env bash
# Has a released stackloom write one file of each kind that users keep, which every later one must open whole.
# Usage: released.sh COMMIT FOLDER    as in: released.sh 3edc6f8 v1. Needs x86-64 Linux, root, gcc and perf.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
out=$here/released/$2
work=/tmp/stackloom-fixtures # recordings hold this path, so it is a fixed and plain one
mkdir "$work" "$work/source"
trap 'rm -rf "$work"' EXIT
git -C "$here/.." archive "$1" | tar -x -C "$work/source"
go -C "$work/source" build -buildvcs=false -o "$work/stackloom" ./cmd/stackloom
cd "$work"
cp "$here/src/doze.c" .
gcc -O2 -g -nostdlib -static -fno-stack-protector "-ffile-prefix-map=$work=/src" -Wl,--build-id -Wl,-z,noexecstack \
  -Wl,--eh-frame-hdr doze.c -o doze

# Stack copies hold a process's memory: record with an empty environment, under a neutral host name.
record() {
  unshare --uts sh -c "hostname example && exec env -i PERF_BUILDID_DIR=copies ./stackloom record -e cpu-clock:u $* ./doze"
}
record --off-cpu -o doze.data
record --raw -o raw.data
./stackloom export --timestamps -o timed.pprof doze.data
./stackloom symbols --json doze >symbols.json
# What perf reads in the recordings is the expected answer.
for name in doze raw; do
  perf script -i $name.data -F time,period,event --ns -G >$name.samples
done

if strings doze doze.data raw.data symbols.json <(zcat timed.pprof) | grep -E "$here|HOME=|PATH=|/root|/home/"; then
  echo "a fixture holds something of this machine" >&2
  exit 1
fi
gzip -9n raw.data
install -D -m 644 -t "$out" doze doze.data raw.data.gz timed.pprof symbols.json doze.samples raw.samples
