#define _GNU_SOURCE
#include "spin.h"
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

NOINLINE void in_child(void) { spin(); }

NOINLINE void *in_orphan(void *main_thread) {
  pthread_setname_np(pthread_self(), "orphan");
  pthread_join((pthread_t)main_thread, 0);
  spin();
  return 0;
}

int main(void) {
  if (fork() == 0) {
    in_child();
    _exit(0);
  }
  wait(0);
  pthread_t thread;
  pthread_create(&thread, 0, in_orphan, (void *)pthread_self());
  pthread_exit(0);
}
