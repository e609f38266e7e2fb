#include "spin.h"

NOINLINE void work(void) { REPEAT(WORK, sink++); }
NOINLINE void nap(void) { nanosleep(&(struct timespec){0, 200000000}, 0); sink++; }
int main(void) { work(); nap(); return 0; }
