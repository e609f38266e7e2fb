#include "spin.h"

NOINLINE void descend(int depth) {
  volatile char room[ROOM];
  room[0] = 0;
  if (depth > 1) descend(depth - 1);
  else spin();
  sink += room[0];
}
int main(void) { descend(DEPTH); return 0; }
