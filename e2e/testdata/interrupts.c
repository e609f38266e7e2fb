/* Writes an "i" to the file "got" for each SIGINT, until a SIGTERM. The file appears once it is ready. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

int main(void) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGINT);
  sigaddset(&wanted, SIGTERM);
  sigprocmask(SIG_BLOCK, &wanted, 0);
  int got = creat("got", 0600);
  while (sigwaitinfo(&wanted, 0) != SIGTERM)
    write(got, "i", 1);
  return 0;
}
