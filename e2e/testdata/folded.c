#include "spin.h"

/* The linker folds these two into one. */
NOINLINE void north(void) { spin(); }
NOINLINE void south(void) { spin(); }

/* The linker discards this, and leaves its debug information describing addresses from 0 on. */
INLINE void filler(void) { __asm__ volatile(".skip 30000, 0x90"); }
void discarded(void) { filler(); }

int main(void) { north(); south(); return 0; }
