#include "spin.h"
#include <signal.h>
#include <unistd.h>

NOINLINE void in_kernel(void) { REPEAT(100, getppid()); }
NOINLINE void plain(int number) { spin(); }
NOINLINE void real_time(int number, siginfo_t *info, void *context) { spin(); }
NOINLINE void raises(void) { raise(SIGUSR1); raise(SIGUSR2); sink++; }

int main(void) {
  signal(SIGUSR1, plain);
  sigaction(SIGUSR2, &(struct sigaction){.sa_sigaction = real_time, .sa_flags = SA_SIGINFO}, 0);
  in_kernel();
  raises();
  return 0;
}
