#include <time.h>

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

static volatile unsigned long sink;

/* Runs BODY for about MS milliseconds of this thread's time, whatever the machine's speed. */
#define REPEAT(MS, BODY)                                                       \
  for (long end = thread_ms() + (MS); thread_ms() < end;)                      \
    for (int round = 0; round < 200000; round++)                               \
  BODY

NOINLINE static long thread_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

INLINE void spin(void) { REPEAT(80, sink++); }
