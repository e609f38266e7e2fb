# Sourced by headline and wide. They take one argument, a folder for their inputs, which later runs reuse.
set -euo pipefail
[[ $# -ge 1 ]] || { sed -n '2,/^[^#]/s/^# \?//p' "$0"; exit 2; }
bench=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
CGO_ENABLED=0 go build -C "$bench/.." -o "$PWD/bin/stackloom" ./cmd/stackloom
export PATH=$PWD/bin:$PATH STACKLOOM_CACHE=$PWD/cache DEBUGINFOD_URLS=

# record NAME COMMAND... makes NAME.data, unless it is there.
record() {
  local name=$1
  shift
  [[ -f $name.data ]] && return
  echo "recording $name" >&2
  perf record -q -N -o "$name.part" --no-bpf-event -m 32M -e cpu-clock -F 4000 --call-graph dwarf "$@" >"$name.log" 2>&1
  mv "$name.part" "$name.data"
}

# measure RUNS SCRIPT prints the median milliseconds and peak megabytes of a script, each time with an empty cache.
measure() {
  for _ in $(seq "$1"); do
    rm -rf cache
    local start=${EPOCHREALTIME/[.,]/}
    command time -f %M -o memory bash -o pipefail -c "$2" >output 2>errors || { cat errors >&2; exit 1; }
    echo "$(((${EPOCHREALTIME/[.,]/} - start) / 1000)) $(($(<memory) / 1024))"
  done | sort -n | sed -n "$((($1 + 1) / 2))p"
}
