#include "spin.h"
#include <stdio.h>

static long wall_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

NOINLINE void work(void) { REPEAT(WORK, sink++); }
NOINLINE void nap(void) { nanosleep(&(struct timespec){0, 200000000}, 0); sink++; }

/* Prints how long the nap took, which on a busy machine is longer than was asked for. */
int main(void) {
  work();
  long start = wall_ms();
  nap();
  printf("%ld", wall_ms() - start);
  return 0;
}
