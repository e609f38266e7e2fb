#include "spin.h"
#include <unistd.h>

extern "C" {
[[noreturn]] NOINLINE void never_returns(void) { spin(); _exit(0); }
INLINE void inlined_last(void) { never_returns(); }
NOINLINE void ends_in_call(void) { sink++; inlined_last(); }
NOINLINE void next_function(void) { sink += 5; }

__attribute__((cold)) NOINLINE void rarely(void) { spin(); }
INLINE void inlined_cold(void) { rarely(); sink++; }
NOINLINE void has_cold_part(void) {
  if (sink != 1)
    inlined_cold();
  sink += 7;
}

NOINLINE static void cloned(int step) {
  auto lambda = [&]() __attribute__((always_inline)) { spin(); sink += step; };
  lambda();
}
}

int main(void) {
  has_cold_part();
  cloned(3);
  next_function();
  ends_in_call();
}
