/* A Windows program that needs no SDK. Its small functions spend much of their time in prologues and epilogues. */
#define NOINLINE __attribute__((noinline))

__declspec(dllimport) void ExitProcess(unsigned);
__declspec(dllimport) unsigned GetTickCount(void);
void chained(void);
volatile unsigned sink;

NOINLINE void leaf(void) { sink++; }
NOINLINE void saves(void) {
  __asm__ volatile("" ::: "rbx", "rbp", "rsi", "rdi", "r12", "r15", "xmm6");
  leaf();
  sink++;
}
NOINLINE void grows(unsigned size) {
  volatile char fixed[600], *room = __builtin_alloca(size);
  room[0] = fixed[sink & 7];
  chained();
  sink++;
}
static inline __attribute__((always_inline)) void step(void) { grows(24 + (sink & 32)); sink++; }
NOINLINE void frame(void) {
  for (int i = 0; i < 100000; i++) step();
}
void entry(void) {
  for (unsigned start = GetTickCount(); GetTickCount() - start < 700;) frame();
  ExitProcess(0);
}

/* The middle of this function has unwind information of its own, which is chained to that of its start. */
__asm__(".text; .globl __chkstk, chained\n__chkstk: ret\n"
        "chained: push %rbx; sub $48, %rsp\n"
        ".L1: mov %rbp, 32(%rsp)\n"
        ".L2: xor %ebp, %ebp; call saves; mov 32(%rsp), %rbp\n"
        ".L3: add $48, %rsp; pop %rbx; ret\n"
        ".L4: .section .xdata,\"dr\"; .p2align 2\n"
        ".L5: .byte 1, 5, 2, 0, 5, 0x52, 1, 0x30\n"
        ".L6: .byte 0x21, 5, 2, 0, 5, 0x54, 4, 0; .rva chained, .L1, .L5\n"
        ".L7: .byte 0x21, 0, 0, 0; .rva chained, .L1, .L5\n"
        ".section .pdata,\"dr\"; .p2align 2; .rva chained, .L1, .L5, .L1, .L3, .L6, .L3, .L4, .L7; .text");
