/* Stands in for a kernel and for a module: ordinary code, linked or not. */
volatile int sink;

static inline __attribute__((always_inline)) void poke(int n) { sink = n; }
void _text(void) { sink = 0; }
void probe(int n) { poke(n); }
__attribute__((section(".init.text"))) void setup(int n) { sink += n; }
