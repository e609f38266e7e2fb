/* A process whose main thread has ended. It prints the id of the thread that works on. */
#define _GNU_SOURCE
#include "spin.h"
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static pthread_t main_thread;

NOINLINE void work(void) { REPEAT(20000, sink++); }

static void *survivor(void *unused) {
  pthread_join(main_thread, 0);
  printf("%d\n", gettid());
  fflush(stdout);
  work();
  return unused;
}

int main(void) {
  pthread_t thread;
  main_thread = pthread_self();
  pthread_create(&thread, 0, survivor, 0);
  pthread_exit(0);
}
