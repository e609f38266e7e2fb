#include "spin.h"
#include <sys/prctl.h>

NOINLINE void odd(void) __asm__("\"odd <fn>; 'é'\"");
NOINLINE void odd(void) { spin(); }

int main(void) {
  prctl(PR_SET_NAME, "a b;<\"ü\">");
  odd();
  return 0;
}
