/* Frames of many shapes, for every architecture. steps.py saves its state at each instruction. */

#define NOINLINE __attribute__((noinline, used))

static volatile int sink, two = 2;

NOINLINE int leaf(int n) { return n * 3 + sink; }

NOINLINE int leaf_with_frame(int n) {
  volatile int local[6];
  local[n & 3] = n;
  return local[n & 3];
}

NOINLINE int tail_calls(int n) { return leaf(leaf_with_frame(n) + 1); }

NOINLINE int returns_early(int n) {
  if (n > 100)
    return 0;
  return leaf(n) + leaf(n + 1) + n;
}

NOINLINE int large_frame(int n) {
  volatile char local[1100];
  local[n] = 1;
  return leaf(n) + local[n];
}

NOINLINE int variable_frame(int n) {
  volatile char local[n * 24];
  local[1] = 1;
  return tail_calls(n) + local[1];
}

NOINLINE int variadic(int n, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, n);
  n += leaf(__builtin_va_arg(rest, int));
  __builtin_va_end(rest);
  return n;
}

NOINLINE int saves_floats(double x) { return leaf(1) * x + leaf(2) * x; }

int (*volatile indirect)(int) = variable_frame;

NOINLINE int recurses(int depth) {
  int sum = depth ? recurses(depth - 1) : indirect(two);
  for (int i = 0; i < two; i++)
    sum += sink;
  return sink = sum;
}

/* Each architecture's system call, signal trampolines and entry point. */
#if defined __x86_64__
enum { SIGACTION = 13, GETPID = 39, KILL = 62 };
#define SYSCALL(r) register long d_ __asm__("r10") = d; __asm__ volatile("syscall" : "=a"(r) : "a"(n), "D"(a), "S"(b), "d"(c), "r"(d_) : "rcx", "r11", "memory")
#define RETURNS "plain_return: rt_return: mov $15, %rax\n syscall\n"
#define START ".cfi_startproc\n .cfi_undefined rip\n call main\n .cfi_endproc\n"
#elif defined __i386__
enum { SIGACTION = 174, GETPID = 20, KILL = 37 };
#define SYSCALL(r) __asm__ volatile("int $0x80" : "=a"(r) : "a"(n), "b"(a), "c"(b), "d"(c), "S"(d) : "memory")
#define RETURNS "plain_return: pop %eax\n mov $119, %eax\n int $0x80\n nop\n rt_return: mov $173, %eax\n int $0x80\n"
#define START ".cfi_startproc\n .cfi_undefined eip\n call main\n .cfi_endproc\n"
#else
#if defined __aarch64__
enum { SIGACTION = 134, GETPID = 172, KILL = 129 };
#define R(i) "x" #i
#define LINK "x30"
#define NUMBER "mov x8, %1\n svc #0"
#define RETURNS "plain_return: rt_return: mov x8, #139\n svc #0\n"
#define START ".cfi_startproc\n .cfi_undefined x30\n bl main\n .cfi_endproc\n"
#else
enum { SIGACTION = 174, GETPID = 20, KILL = 37 };
#define R(i) "r" #i
#define LINK "lr"
#define NUMBER "bl system_call"
#define RETURNS ".type plain_return, %function\n.type rt_return, %function\n.type system_call, %function\n" \
  "plain_return: mov r7, #119\n svc #0\n nop\n rt_return: mov r7, #173\n svc #0\n" \
  "system_call: .fnstart\n .save {r7, lr}\n push {r7, lr}\n mov r7, ip\n svc #0\n pop {r7, pc}\n .fnend\n"
#define START ".fnstart\n .cantunwind\n bl main\n .fnend\n"
void __aeabi_unwind_cpp_pr0(void) {}
void __aeabi_unwind_cpp_pr1(void) {}
#endif
#define SYSCALL(r) register long a_ __asm__(R(0)) = a, b_ __asm__(R(1)) = b, c_ __asm__(R(2)) = c, d_ __asm__(R(3)) = d, n_ __asm__(R(12)) = n; \
  __asm__ volatile(NUMBER : "+r"(a_) : "r"(n_), "r"(b_), "r"(c_), "r"(d_) : R(8), LINK, "memory"); r = a_
#endif

static inline __attribute__((always_inline)) long call(long n, long a, long b, long c, long d) {
  long result;
  SYSCALL(result);
  return result;
}

void plain_return(void), rt_return(void);

NOINLINE void in_handler(void) { sink++; }
NOINLINE void handler(int number) { in_handler(); sink += number; }

NOINLINE void raises(long flags, void (*restorer)(void)) {
  enum { USR1 = 10, RESTORER = 0x4000000 };
  volatile long action[] = {(long)handler, flags | RESTORER, (long)restorer, 0, 0};
  call(SIGACTION, USR1, (long)action, 0, 8);
  call(KILL, call(GETPID, 0, 0, 0, 0), USR1, 0, 0);
}

NOINLINE int main(void) {
  enum { SIGINFO = 4 };
  sink = returns_early(200) + returns_early(two) + large_frame(two) + variadic(1, 2) + saves_floats(two) + recurses(8);
  raises(0, plain_return);
  raises(SIGINFO, rt_return);
  return sink;
}

__asm__(".text\n nop\n" RETURNS ".globl _start\n.type _start, %function\n_start:\n" START ".size _start, . - _start\n");
