/* Works and sleeps in turn, without a C library. */
#define NOINLINE __attribute__((noinline))

static volatile unsigned long stitches;

static inline __attribute__((always_inline)) void stitch(void) {
  for (int i = 0; i < 8000000; i++) stitches++;
}

NOINLINE void sew(void) {
  stitch();
  stitches++;
}

NOINLINE void doze(void) {
  static const long twenty_ms[2] = {0, 20000000};
  long nanosleep = 35;
  __asm__ volatile("syscall" : "+a"(nanosleep) : "D"(twenty_ms), "S"(0) : "rcx", "r11", "memory");
}

NOINLINE int main(void) {
  for (int round = 0; round < 5; round++) {
    sew();
    doze();
  }
  return 0;
}

__asm__(".globl _start\n"
        ".type _start, @function\n"
        "_start:\n"
        ".cfi_startproc\n"
        ".cfi_undefined rip\n"
        "  call main\n"
        "  mov %eax, %edi\n"
        "  mov $231, %eax\n"
        "  syscall\n"
        ".cfi_endproc\n"
        ".size _start, . - _start\n");
