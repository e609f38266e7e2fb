#include "spin.h"
#include <dlfcn.h>

static void *place;

INLINE void load(const char *path) {
  void *library = dlopen(path, RTLD_NOW), *run = dlsym(library, "run");
  if (place && place != run)
    __builtin_trap(); /* the case needs one address for all */
  place = run;
  ((void (*)(void))run)();
  dlclose(library);
}

NOINLINE void first(void) { load("./a.so"); sink += 1; }
NOINLINE void second(void) { load("./b.so"); sink += 2; }
NOINLINE void third(void) { load("./a.so"); sink += 3; }

int main(void) { first(); second(); third(); return 0; }
