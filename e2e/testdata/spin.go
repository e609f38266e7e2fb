package main

import "time"

var sink int

func inner() {
	for range 200_000 {
		sink = sink*3 + 1
	}
}

//go:noinline
func middle() { inner() }

//go:noinline
func outer() {
	for start := time.Now(); time.Since(start) < 300*time.Millisecond; {
		middle()
	}
}

func main() { outer() }
