#include <stdlib.h>

char table[8];

static inline __attribute__((always_inline)) int peek(volatile char *p, int at) { return p[at]; }
__attribute__((noinline)) int scan(char *p) { return peek(p, 8) + 1; }
int main(int count, char **args) { return scan(count > 1 ? table : malloc(8)) + 1; }
