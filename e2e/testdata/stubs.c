#include "spin.h"
#include <sys/time.h>

int tiny(int);

NOINLINE void calls_library(void) { REPEAT(400, sink = tiny(tiny(tiny(round)))); }

NOINLINE void calls_vdso(void) {
  struct timespec now;
  REPEAT(150, clock_gettime(CLOCK_MONOTONIC, &now));
}

int main(void) { calls_library(); calls_vdso(); return 0; }
