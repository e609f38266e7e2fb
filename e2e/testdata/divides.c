// One line takes most of the time.
__attribute__((noinline, noclone)) unsigned long work(unsigned long n, unsigned long d) {
  unsigned long s = 1;
  for (unsigned long i = 0; i < n; i++)
    s += (s | i << 40) / d; /* the slow line */
  return s;
}

int main(int argc, char **argv) { return work(50000000, argc + 6) == 0; }
