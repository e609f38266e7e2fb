extern volatile int sink;

inline int clamped(int n) { return n > sink ? sink : n; }
inline int scaled(int n) { return clamped(n) * 3 + sink; }
int from_other_unit(int n);
