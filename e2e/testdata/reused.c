/* Generates two functions at one address, one after the other, and lists them in a jitdump.
   The thread is named after the function that it runs. */
#include "spin.h"
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* mov $1000, %ecx; 1: dec %ecx; jnz 1b; ret */
static const char loop[] = "\xb9\xe8\x03\x00\x00\xff\xc9\x75\xfc\xc3";

static uint64_t now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1000000000ull + t.tv_nsec;
}

static void run(int dump, void *code, const char *name) {
  struct {
    uint32_t kind, size;
    uint64_t time;
    uint32_t pid, tid;
    uint64_t vma, address, length, index;
    char name[16], code[16];
  } load = {0, sizeof load, now(), getpid(), getpid(), (uint64_t)code, (uint64_t)code, sizeof loop};
  snprintf(load.name, sizeof load.name, "%s_code", name);
  write(dump, &load, sizeof load);
  prctl(PR_SET_NAME, name);
  REPEAT(80, ((void (*)(void))code)());
}

int main(void) {
  char path[32];
  sprintf(path, "jit-%d.dump", getpid());
  int dump = open(path, O_RDWR | O_CREAT, 0600);
  struct {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
  } header = {0x4a695444, 1, sizeof header, 62, 0, getpid(), now()};
  write(dump, &header, sizeof header);
  mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0);

  void *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, loop, sizeof loop);
  run(dump, code, "early");
  run(dump, code, "late");
  return 0;
}
