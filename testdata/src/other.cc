#include "shapes.h"

// Link-time optimisation inlines this into another unit, which then refers back to this one.
int from_other_unit(int n) { return scaled(n) ^ sink; }
