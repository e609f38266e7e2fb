package shortname_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/clipperhouse/displaywidth"

	"github.com/stackloom/stackloom/internal/mangled"
	"github.com/stackloom/stackloom/internal/shortname"
	"github.com/stackloom/stackloom/profile"
)

// withFunctions takes symbols or demangled names.
func withFunctions(names ...string) *profile.Profile {
	p := &profile.Profile{}
	for _, name := range names {
		p.Functions = append(p.Functions, profile.Function{Name: mangled.Demangle(name), SystemName: name})
	}
	return p
}

// examples reads paragraphs of lines "name => short name". Each paragraph is one profile.
func examples(text string) (profiles [][][2]string) {
	for paragraph := range strings.SplitSeq(strings.TrimSpace(text), "\n\n") {
		var pairs [][2]string
		for line := range strings.SplitSeq(paragraph, "\n") {
			name, short, changes := strings.Cut(line, " => ")
			if !changes {
				short = name
			}
			pairs = append(pairs, [2]string{name, short})
		}
		profiles = append(profiles, pairs)
	}
	return profiles
}

func expectShortNames(t *testing.T, text string) {
	t.Helper()
	for _, pairs := range examples(text) {
		var names []string
		for _, pair := range pairs {
			names = append(names, pair[0])
		}
		p := withFunctions(names...)
		namer := shortname.New(p)
		for i, title := range p.Titles() {
			if got, want := namer.Of(title), pairs[i][1]; got != want {
				t.Errorf("%s\n got %s\nwant %s", title, got, want)
			}
		}
	}
}

const cxxExamples = `
_ZNSt3mapIiiSt4lessIiESaISt4pairIKiiEEEixERS3_ => std::map<…>::operator[]
rank(std::map<int, std::vector<int> > const&) => rank
bool operator<<Key>(Key const&, Key const&) => operator<<…>
A<int>::operator<(A<int> const&) const => A<…>::operator<
A<int>::operator>(A<int> const&) const => A<…>::operator>
A<int>::operator->() const => A<…>::operator->
A<int>::operator()(int) const => A<…>::operator()
A<int>::operator<=>(A<int>) const => A<…>::operator<=>
A<int>::operator unsigned long() const => A<…>::operator unsigned long
A<int>::~A() => A<…>::~A
P<long> operator-<long>(P<long> const&) => operator-<…>
std::ostream& std::operator<<<std::char_traits<char>>(std::ostream&, char) => std::operator<<<…>
std::operator>> <char>(std::istream&, char&) => std::operator>><…>
operator new[](unsigned long) => operator new[]
(anonymous namespace)::Parser::run(int) => Parser::run
shop::(anonymous namespace)::total() => shop::total
_Z4nameB5cxx11i => name
std::__cxx11::basic_string<char>::append(char const*) => std::basic_string<…>::append
_Z4scani.isra.0 => scan
_Z4walki.cold => walk (.cold)
_Z4stubi@plt => stub@plt
step(int) (left.c) => step (left.c)
each(void (*)(int, char), int (A::*)(int) const) => each
std::enable_if<(N > 2) && N <= 4, int>::type pick<3>(int) => pick<…>
decltype(a->b) get<A>(A) => get<…>
non-virtual thunk to B::run(int) => non-virtual thunk to B::run
parse(int)::'lambda0'(int)::operator()(int) const => parse::{lambda}
A::load() const::$_3::operator()() const => A::load::{lambda}
main::{lambda(int)#1}::operator()(int) const => main::{lambda}
parse()::Local#2::run() => parse::Local::run
apply<main()::<lambda(int)> >#2 => apply<…>
?push_back@?$vector@HV?$allocator@H@std@@@std@@QEAAXAEBH@Z => std::vector<…>::push_back
?hidden@?A0x12345678@@YAXH@Z => hidden
??R<lambda_1>@?0??wmain@@YAHXZ@QEBA@H@Z => wmain::{lambda}
Shop::list::<lambda_2>::operator() => Shop::list::{lambda}
std::_Tree<std::_Tmap_traits<int,int> >::_Find => std::_Tree<…>::_Find
`

const otherExamples = `
<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop => <Vec<…> as Drop>::drop
_ZN5alloc3vec16Vec$LT$T$C$A$GT$4push17h0123456789abcdefE => Vec<…>::push
_RINvNtCs1_4core3ptr13drop_in_placehE => ptr::drop_in_place<…>
<alloc::raw_vec::RawVec<u8>>::grow_one => RawVec<…>::grow_one
<[u8]>::sort => <[u8]>::sort
core::fmt::num::imp::<impl core::fmt::Display for u32>::fmt => <u32 as Display>::fmt
<fn(u8) -> u8 as core::ops::FnOnce<(u8,)>>::call_once => <fn(…) -> u8 as FnOnce<…>>::call_once
shop::cart::total::{{closure}} => cart::total::{closure}
sum (h77421eb2fdec9143) => sum

github.com/acme/shop/cart.(*List).Add.func1 => cart.(*List).Add.func1
math/rand/v2.IntN => rand/v2.IntN
slices.SortFunc[go.shape.[]*a/b.T,go.shape.struct { X int; Y *a/b.T }] => slices.SortFunc[…]
sync/atomic.(*Pointer[go.shape.int]).Load => atomic.(*Pointer[…]).Load
example.com/a.T.Run-fm => a.T.Run-fm
org.example/tool.main => tool.main

int java.lang.String.indexOf(java.lang.String, int) => String.indexOf
void shop.Cart$Item.<init>(int[]) => Cart$Item.<init>
java.lang.Object shop.Cart$$Lambda$7/0x00007fe3b8061838.apply(int) => Cart$$Lambda$7.apply
java.util.HashMap.get => HashMap.get

memcpy
memcpy@plt
f.part.0
runtime.mallocgc
[prog+0x1130]
JS:*run /srv/app/a.js:10:3
py::Cart.total:/srv/app/cart.py
-[Cart addItem:]
broken<int(char
type:.eq.[2]a/b.T
`

const lookalikeExamples = `
f(int, char, long) => f(…, char, …)
f(int, bool, long) => f(…, bool, …)

f() => f()
f(int) => f(int)
f(int, int) => f(int, …)

f
f(int) => f(int)

V<std::string, A<std::string>>::add(std::string) => V<string, …>::add
V<int, A<int>>::add(int) => V<int, …>::add
V<int, A<int>>::size() => V<…>::size

f<W<X<Y<a::Left>>>>() => f<…Left…>
f<W<X<Y<a::Right>>>>() => f<…Right…>

f(x::a::T) => f(a::T)
f(x::b::T) => f(b::T)

A::begin() => A::begin
A::begin() const => A::begin() const

main::'lambda'(int)::operator()(int) const => main::{lambda#1}
main::'lambda0'(int)::operator()(int) const => main::{lambda#2}

_Z4scani.isra.0 => scan (.isra.0)
_Z4scani => scan

sum::<u8> => sum<u8>
sum::<u16> => sum<u16>

sum (h77421eb2fdec9143) => sum (h7742)
sum (h88421eb2fdec9143) => sum (h8842)

example.com/x/crypto/rand.Int => crypto/rand.Int
example.com/x/math/rand.Int => math/rand.Int

slices.Sort[go.shape.[]int,go.shape.int] => slices.Sort[…, int]
slices.Sort[go.shape.[]string,go.shape.string] => slices.Sort[…, string]

slices.Max[go.shape.struct { X int; Y int }] => slices.Max[struct {…, Y int}]
slices.Max[go.shape.struct { X int; Z int }] => slices.Max[struct {…, Z int}]

void java.util.List.add(int, java.lang.Object) => List.add(…, Object)
void java.util.List.add(int, java.lang.String) => List.add(…, String)
int java.util.List.size() => util.List.size
int java.awt.List.size() => awt.List.size
`

func TestNamesOfCxx(t *testing.T) { expectShortNames(t, cxxExamples) }

func TestNamesOfOtherLanguages(t *testing.T) { expectShortNames(t, otherExamples) }

func TestLookalikesGetBackWhatDiffers(t *testing.T) { expectShortNames(t, lookalikeExamples) }

func TestALambdaSaysWhereItIs(t *testing.T) {
	p := withFunctions("main::'lambda'(int)::operator()(int) const", "main::'lambda0'(int)::operator()(int) const")
	p.Functions[0].Origin = profile.Origin{File: "/src/shop.cc", Line: 19}
	p.Functions[1].Origin = profile.Origin{File: "/src/shop.cc", Line: 23}
	for i, want := range []string{"main::{lambda at shop.cc:19}", "main::{lambda at shop.cc:23}"} {
		if got := shortname.New(p).Of(p.Titles()[i]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFunctionsOfSeveralProfilesDoNotLookAlike(t *testing.T) {
	namer := shortname.New(withFunctions("f(int, long)"), withFunctions("f(char, long)"))
	if got := namer.Of("f(int, long)"); got != "f(int, …)" {
		t.Errorf("got %s", got)
	}
}

func TestManyInstancesStayShortInAnyGoroutine(t *testing.T) {
	var titles []string
	for i := range 100 {
		const instance = "void std::vector<shop::Item%d, std::allocator<shop::Item%[1]d>>::grow(shop::Item%[1]d&&)"
		titles = append(titles, fmt.Sprintf(instance, i))
	}
	namer := shortname.New(withFunctions(titles...))
	var group sync.WaitGroup
	for i, title := range titles {
		group.Go(func() {
			if got, want := namer.Of(title), fmt.Sprintf("std::vector<Item%d, …>::grow", i); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
	group.Wait()
}

func TestFitKeepsTheInnermostNameLongest(t *testing.T) {
	const method, closure = "shop::Cart<Apple>::total(int)", "a.com/cart.(*List).Add.func1"
	namer := shortname.New(withFunctions(method, "shop::Cart<Pear>::total(int)", closure, "店::合計(int)"))
	for title, steps := range map[string][]string{
		method: {
			"shop::Cart<Apple>::total", "shop::Cart<…>::total", "shop::Cart::total", "…::Cart::total",
			"Cart::total", "…::total", "total", "tot…",
		},
		closure:      {"cart.(*List).Add.func1", "…(*List).Add.func1", "(*List).Add.func1", "…Add.func1", "Add.func1"},
		"店::合計(int)": {"店::合計", "…::合計", "合計", "合…"},
	} {
		columns := 80
		for _, want := range steps {
			if got := namer.Fit(title, columns); got != want {
				t.Errorf("in %d columns: got %s, want %s", columns, got, want)
			}
			columns = displaywidth.String(want) - 1
		}
	}
}

func FuzzNames(f *testing.F) {
	for _, pairs := range examples(cxxExamples + otherExamples + lookalikeExamples) {
		for i, pair := range pairs {
			f.Add(mangled.Demangle(pair[0]), pairs[(i+1)%len(pairs)][0], "f(int)")
		}
	}
	f.Fuzz(func(t *testing.T, a, b, c string) {
		p := withFunctions(a, b, c)
		namer := shortname.New(p)
		expectDistinct(t, namer, p.Titles())
		if fitted := namer.Fit(p.Titles()[0], 12); displaywidth.String(fitted) > 12 {
			t.Errorf("%q is too wide", fitted)
		}
	})
}

func expectDistinct(t *testing.T, namer *shortname.Namer, titles []string) {
	t.Helper()
	owners := map[string]string{}
	for _, title := range titles {
		short := namer.Of(title)
		if owner, taken := owners[short]; taken && owner != title {
			t.Errorf("%q stands for both %q and %q", short, owner, title)
		}
		owners[short] = title
	}
}

// BenchmarkAReport names 60 functions of 100,000.
func BenchmarkAReport(b *testing.B) {
	var titles []string
	for i := range 100_000 {
		const method = "shop::Table%d<std::vector<shop::Item%d>>::find%d(std::pair<int, long> const&, size_t) const"
		titles = append(titles, fmt.Sprintf(method, i%500, i, i%9))
	}
	p := withFunctions(titles...)
	b.ReportAllocs()
	for b.Loop() {
		namer := shortname.New(p)
		for _, title := range titles[:60] {
			namer.Of(title)
		}
	}
}
