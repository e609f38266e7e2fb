#include "spin.h"
#include <sys/mman.h>

int tiny(int);
__attribute__((noplt)) int madvise(void *, size_t, int);

NOINLINE void calls_library(void) { REPEAT(80, sink = tiny(tiny(tiny(round)))); }

/* Some CPUs hardly ever take an interrupt in a stub, but all take a page fault there. The caller has a page to itself. */
__asm__(".pushsection own_page, \"ax\"; .subsection 1; .skip 4096; .popsection");
__attribute__((section("own_page"), aligned(4096))) NOINLINE void faults_in_stub(void) {
  unsigned long stub;
  __asm__("lea tiny@plt(%%rip), %0" : "=r"(stub));
  for (long end = thread_ms() + 80; thread_ms() < end; sink = tiny(0))
    madvise((void *)(stub & -4096), 4096, MADV_DONTNEED);
}

NOINLINE void calls_vdso(void) {
  struct timespec now;
  REPEAT(80, clock_gettime(CLOCK_MONOTONIC, &now));
}

int main(void) { calls_library(); faults_in_stub(); calls_vdso(); return 0; }
