// Code whose debug information has many shapes. It is never run.
#include "shapes.h"

volatile int sink;

namespace geometry {

template <typename T> struct Box {
  T width, height;
  T area() const { return scaled(width) * scaled(height); }
  __attribute__((noinline)) T perimeter() const { return 2 * (scaled(width) + height); }
};

__attribute__((cold, noinline)) void complain(int code) { sink = code; }

__attribute__((noinline)) static int fold(int count, int step) {
  struct Local {
    __attribute__((noinline)) static int method(int n) { return scaled(n) + sink; }
  };
  auto lambda = [&](int i) { return Box<int>{i, step}.area(); };
  int sum = 0;
  for (int i = 0; i < count; i++) {
    if (sink == 77) {
      complain(lambda(sum));
      complain(i);
    }
    sum += lambda(i) + Local::method(i);
  }
  return sum;
}

} // namespace geometry

#line 70000
extern "C" int entry() {
  return geometry::fold(sink, 3) + geometry::Box<long>{sink, sink}.perimeter() + from_other_unit(sink);
}
