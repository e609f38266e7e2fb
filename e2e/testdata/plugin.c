#include "spin.h"

NOINLINE void NAME(void) { spin(); }
void run(void) { NAME(); sink++; }
int tiny(int n) { return n + 1; }
