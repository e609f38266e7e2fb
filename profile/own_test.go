package profile_test

import (
	"path"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/profile"
)

// withCode returns a profile with a frame for each line, which is "BINARY | NAME | SOURCE". "?" is no name.
func withCode(lines ...string) *profile.Profile {
	p := &profile.Profile{}
	kinds := map[string]profile.Kind{"jit": profile.Generated, "jvm": profile.Generated, "kernel": profile.Kernel}
	modules := map[string]profile.ModuleID{}
	for _, line := range lines {
		fields := append(strings.Split(line, " | "), "")
		binary := fields[0]
		name := fields[1]
		file := fields[2]
		if _, known := modules[binary]; !known {
			modules[binary] = profile.ModuleID(len(p.Modules))
			info := profile.ModuleInfo{Name: path.Base(binary), Path: binary}
			p.Modules = append(p.Modules, profile.Module{ModuleInfo: info, Kind: kinds[binary]})
		}
		frame := profile.Frame{Module: modules[binary]}
		if name != "?" {
			frame.Lines = []profile.Line{{Function: profile.FunctionID(len(p.Functions)), File: file}}
			p.Functions = append(p.Functions, profile.Function{Name: name, Module: frame.Module})
		}
		p.Frames = append(p.Frames, frame)
	}
	return p
}

var ownCode = strings.Split(`/home/ann/shop | rank(int) | /home/ann/shop.cc
/home/ann/shop | ?
/usr/local/bin/shop | rank | ./src/shop.c
/opt/shop/shop | rank | ../src/shop.c
/usr/src/app/shop | rank | /usr/src/app/shop.c
/usr/bin/shop | rank | /home/ann/shop.c
/shop | std::vector<int, std::allocator<int> > ranks<int>(std::string const&)
/shop | core::Engine::run()
/shop | (anonymous namespace)::rank(std::string)
/shop | hash.part.0
/shop | <shop::Item as core::fmt::Display>::fmt
/shop | <alloc::vec::Vec<T> as shop::Rank>::rank
/shop | shop::main | src/main.rs
/shop | main.main | example.com/shop/main.go
/shop | example.com/shop/src/net.Get | /work/shop/src/net/get.go
C:\Program Files\Shop\shop.exe | rank | C:\src\shop.cpp
/data/app/~~a==/com.shop-b==/lib/arm64/libshop.so | rank
jvm | int com.shop.Cart.total(java.util.List)
jvm | java.lang.String Shop.name()
jit | JS:*rank /usr/src/app/shop.js:3:14
jit | py::rank:/srv/shop.py
jit | my_kernel`, "\n")

var foreignCode = strings.Split(`/shop | std::sort | /usr/include/c++/12/bits/stl_algo.h
/shop | swap | /usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include/c++/12/bits/move.h
/shop | memcpy | /usr/bin/../include/x86_64-linux-gnu/bits/string_fortified.h
/usr/lib/x86_64-linux-gnu/libc.so.6 | _int_malloc | ./malloc/./malloc/malloc.c
/usr/lib/x86_64-linux-gnu/libc.so.6 | ?
/usr/bin/python3.11 | list_sort | /build/python3.11-3.11.2/Objects/listobject.c
/shop | _start
/shop | _start | ../sysdeps/x86_64/start.S
/shop | memcpy@plt
/shop | __memmove_avx_unaligned_erms
/shop | void std::__introsort_loop<int*, long>(int*, int*, long)
/shop | bool std::operator< <char>(std::string const&, std::string const&)
/shop | operator new(unsigned long)
/shop | <alloc::vec::Vec<shop::Item> as core::ops::drop::Drop>::drop
/shop | <&T as core::fmt::Display>::fmt
/shop | core::ptr::drop_in_place<shop::Item>
/shop | push | /rustc/90b35a6239c3d8bdabc530a6a0816f7ff89a0aaf/library/alloc/src/vec/mod.rs
/shop | regex::find | /home/ann/.cargo/registry/src/index.crates.io-6f17d22bba15001f/regex-1.10.2/src/lib.rs
/shop | push | /home/ann/.rustup/toolchains/stable/lib/rustlib/src/rust/library/alloc/src/vec/mod.rs
/shop | runtime.main | /home/ann/tools/x/src/runtime/proc.go
/shop | main.f.Sort.func1 | /home/ann/tools/x/src/slices/sort.go
/shop | memeqbody | internal/bytealg/equal_amd64.s
/shop | golang.org/x/sync/errgroup.Go | golang.org/x/sync@v0.7.0/errgroup/errgroup.go
/shop | example.org/y.F | /home/ann/go/pkg/mod/example.org/y@v1.0.0/y.go
/shop | example.org/y.F | /home/ann/shop/vendor/example.org/y/y.go
/home/ann/miniforge3/lib/libz.so.1 | deflate | /usr/local/src/conda/zlib/deflate.c
/srv/venv/lib/python3.12/site-packages/numpy/_core.so | add | ../numpy/add.c
/usr/local/bin/node | uv_run | /home/iojs/build/ws/deps/uv/core.c
jit | JS:*parse /srv/node_modules/acorn/acorn.js:1:2
jit | JS:^ node:internal/main/run_main_module:1:1
jit | Builtin:ArrayPrototypePush
jit | py::_find_and_load:<frozen importlib._bootstrap>
jit | ?
jvm | com.shop.Item java.util.HashMap.get(java.lang.Object)
jvm | Interpreter
jvm | resolve_virtual_call
C:\Windows\System32\ntdll.dll | RtlAllocateHeap
\Device\HarddiskVolume3\WINDOWS\system32\win32u.dll | ?
C:\src\shop.exe | sort | C:\Program Files\Microsoft Visual Studio\2022\VC\Tools\MSVC\14.38\include\algorithm
C:\src\shop.exe | invoke | D:\a\_work\1\s\src\vctools\crt\vcstartup\src\startup\exe_common.inl
/apex/com.android.art/lib64/libart.so | art::Thread::Run()
/system/lib64/libhwui.so | ?
kernel | schedule | /home/ann/linux/kernel/sched/core.c
[vdso] | clock_gettime`, "\n")

func TestOwnCodeComesFromNoSystemToolchainOrPackage(t *testing.T) {
	for want, lines := range map[bool][]string{true: ownCode, false: foreignCode} {
		own := withCode(lines...).OwnCode()
		for id, line := range lines {
			if own.Line(profile.FrameID(id), 0) != want {
				t.Errorf("%s: want own to be %v", line, want)
			}
		}
	}
}

func TestPatternsReplaceTheRuleForOwnCode(t *testing.T) {
	p := withCode("/shop | main | /src/main.c", "/shop | f | /src/x/../lib/f.c", "/usr/lib/libz.so | ?")
	own := p.OwnCode(patterns("^/src/lib/", "libz")...)
	expectEqual(t, "innermost own lines", []int{-1, 0, 0}, []int{own.Innermost(0), own.Innermost(1), own.Innermost(2)})
	for place, want := range map[profile.Place]bool{
		{Name: "f", Module: "shop", File: "/src/x/../lib/f.c"}: true,
		{Name: "f", Module: "shop"}:                            true,
		{Name: "[libz.so]"}:                                    true,
		{Name: "main", Module: "shop"}:                         false,
	} {
		expectEqual(t, place.Name, want, own.Place(place))
	}
}
