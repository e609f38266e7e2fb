#include "spin.h"

INLINE void inner(void) { spin(); sink++; }
NOINLINE void middle(void) { inner(); sink++; }
INLINE void wrapper(void) { middle(); sink++; }
/* It has no instructions, so its frame description starts where that of outer does. */
NOINLINE void nothing(void) { __builtin_unreachable(); }
NOINLINE void outer(void) { wrapper(); sink++; }

#ifdef PADDING
const char padding[PADDING] __attribute__((section(".text.padding"))) = {1};
#endif

int main(void) { outer(); return 0; }
