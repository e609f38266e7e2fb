package main

// #include "spin.h"
// NOINLINE void in_c(void) { spin(); }
import "C"

func main() { C.in_c() }
