// Usage: shapes mappings COUNT | jit COUNT
// Runs code from very many mappings of one file, or from very many listed functions of generated code.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, FUNCTION = 32, TURNS = 40000 };

__attribute__((noinline, aligned(PAGE))) static void spin(long turns) {
  while (turns--) __asm__ volatile("");
}

extern char __executable_start[];

static void mappings(long count) {
  int self = open("/proc/self/exe", O_RDONLY);
  char *area = mmap(0, 2 * count * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(area, 2 * count * PAGE);
  for (long i = 0; i < count; i++) {
    long offset = (char *)spin - __executable_start;
    char *code = mmap(area + 2 * i * PAGE, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, self, offset);
    ((void (*)(long))code)(TURNS);
    munmap(code, PAGE); // the kernel allows only 65,530 at once, and does not record this
  }
}

static void jit(long count) {
  // push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret
  static const unsigned char loop[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
  char *code = mmap(0, count * FUNCTION, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char path[64];
  sprintf(path, "/tmp/perf-%d.map", getpid());
  FILE *list = fopen(path, "w");
  for (long i = 0; i < count; i++) {
    memcpy(code + i * FUNCTION, loop, sizeof loop);
    unsigned long start = (unsigned long)(code + i * FUNCTION);
    fprintf(list, "%lx %x JS:*function_%ld /app/module_%ld.js:%ld\n", start, FUNCTION, i, i / 100, i % 100);
  }
  fclose(list);
  for (long i = 0; i < count; i++) ((void (*)(long))(code + i * FUNCTION))(TURNS / 5);
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  (strcmp(argv[1], "jit") ? mappings : jit)(atol(argv[2]));
}
