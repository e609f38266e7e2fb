/* Calls generated code that never touches the stack. It runs far from its entry, where no register shows the call. */
#include <string.h>
#include <sys/mman.h>
#include <time.h>

typedef void kernel(long rounds);

__attribute__((noipa)) void layer(kernel *k) {
  k(1000000);
  __asm__ volatile("");
}

__attribute__((noipa)) void model(kernel *k) {
  while (clock() < CLOCKS_PER_SEC / 5) layer(k);
}

int main(void) {
  static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3}; /* 1: dec %rdi; jnz 1b; ret */
  enum { nop = 0x90, padding = 64 };
  unsigned char *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memset(code, nop, padding);
  memcpy(code + padding, loop, sizeof loop);
  model((kernel *)code);
  return 0;
}
