#include "spin.h"
#include <ucontext.h>

static ucontext_t outside, inside;
static char stack[1 << 16];

NOINLINE void bystander(void) { sink++; }
/* On 32-bit x86 its argument lies where a caller's return address would. */
NOINLINE void coroutine(char *code) { spin(); }

int main(void) {
  getcontext(&inside);
  inside.uc_stack = (stack_t){stack, 0, sizeof stack}, inside.uc_link = &outside;
  makecontext(&inside, (void (*)(void))coroutine, 1, (char *)bystander + 1);
  return swapcontext(&outside, &inside);
}
