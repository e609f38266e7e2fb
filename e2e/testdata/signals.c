#include "spin.h"
#include <signal.h>
#include <unistd.h>

/* faulty traps on its first byte, directly after the last byte of neighbour. */
void faulty(void);
__asm__(".text\n"
        ".type neighbour, @function\nneighbour:\n.cfi_startproc\n.cfi_def_cfa_offset 64\nnop\n.cfi_endproc\n.size neighbour, .-neighbour\n"
        ".type faulty, @function\nfaulty:\n.cfi_startproc\nud2\n.cfi_endproc\n.size faulty, .-faulty\n");

NOINLINE void on_raise(int number) { spin(); }
NOINLINE void on_fault(int number) { spin(); _exit(0); }
NOINLINE void raises(void) { raise(SIGUSR1); sink++; }
NOINLINE void faults(void) { faulty(); sink++; }

int main(void) {
  signal(SIGUSR1, on_raise);
  signal(SIGILL, on_fault);
  raises();
  faults();
  return 1;
}
