/* Another program with the layout of inlines.c. */
#define middle impostor_middle
#define outer impostor_outer
#include "inlines.c"
