/* The demo: a loom that weaves cloth. It uses no C library, so that its stacks
   are the same on every machine and hold nothing but our own code. */

#define NOINLINE __attribute__((noipa))
#define INLINE static inline __attribute__((always_inline))

static volatile unsigned cloth;

INLINE unsigned twist(unsigned fibre) { return fibre * 2654435761u ^ fibre >> 13; }

INLINE void spin_yarn(int length) {
  for (int i = 0; i < length; i++)
    cloth = twist(cloth + i);
}

NOINLINE void throw_shuttle(int width) { spin_yarn(width); }

NOINLINE void beat_reed(int width) {
  for (int i = 0; i < width; i++)
    cloth += cloth / 7 + i;
}

NOINLINE void dye(int shades) {
  spin_yarn(20000);
  if (shades > 1)
    dye(shades - 1);
  cloth++;
}

NOINLINE void weave_row(void) {
  throw_shuttle(200000);
  beat_reed(60000);
  cloth++;
}

NOINLINE int main(void) {
  for (int row = 0; row < 1500; row++) {
    weave_row();
    dye(3);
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
