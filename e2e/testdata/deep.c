#include "spin.h"

#ifndef ROOM
#define ROOM 120
#endif

/* Each level takes a little more than ROOM bytes. The last argument says at which levels time is spent. */
NOINLINE void descend(int depth, int every) {
  volatile char frame[ROOM];
  frame[0] = 1;
  if (depth == 0)
    spin();
  else {
    if (every && depth % every == 0)
      REPEAT(8, sink++);
    descend(depth - 1, every);
  }
  sink += frame[0];
}

/* Equal frames, so that descend has the same stack pointers under both. */
NOINLINE void left(int every) { descend(200, every); sink += 1; }
NOINLINE void right(int every) { descend(200, every); sink += 2; }

int main(int argc, char **argv) {
  left(argc > 1 ? 20 : 0);
  if (argc > 2)
    right(20);
  return 0;
}
