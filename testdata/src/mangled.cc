// Declarations whose decorated names take many forms. It is only compiled.
namespace game {
struct Actor {
  Actor(int, const char *);
  virtual ~Actor();
  virtual void tick(float) const;
  operator const char *() const;
  template <class T> operator T *() { return nullptr; }
  Actor &operator+=(Actor &&) &;
  static void *operator new[](unsigned long long);
  static int count;
  int field;
};
struct Other { virtual void draw(); };
struct Both : Other, Actor { void tick(float) const override; };
union Cell { int a; };
enum class Mode { on };
Actor::Actor(int, const char *) {}
Actor::~Actor() {}
void Actor::tick(float) const {}
void Both::tick(float) const {}
Actor::operator const char *() const { return *const_cast<Actor *>(this); }
Actor &Actor::operator+=(Actor &&) & { return *this; }
void *Actor::operator new[](unsigned long long) { return &count; }
int Actor::count;
struct Shared : virtual Actor { Shared(); void tick(float) const override; };
Shared::Shared() : Actor(1, "") {}
void Shared::tick(float) const {}
template <class... T> struct List { List() {} template <int N, class U> static void put(U, T...) {} };
template <auto V> void with() {}
template <class F> auto apply(F f) { return f(2); }
namespace { struct Hidden {}; void use(Hidden, Hidden *, Cell, Mode) {} }
void pointers(int (*)(char, ...), int (*)[3][4], void (Actor::*)(float) const, int Actor::*, const volatile int *const *, int *__restrict, decltype(nullptr)) {}
void basics(bool, wchar_t, char16_t, char32_t, signed char, unsigned short, long, unsigned long long, long double, void (*)() noexcept) {}
int (*returns(int (&)[2]))(double) { return nullptr; }
Actor hero(1, "");
const int *table[2];
long double operator""_m(long double v) { return v; }
inline int counter() { static int calls = returns == nullptr; return calls++; }
void all() {
  List<int, List<>, const Actor *, void(int), int[3]> list;
  list.put<-5>(1.0, 1, {}, nullptr, nullptr, nullptr);
  with<300>(), with<&Actor::count>(), with<&counter>(), with<&Actor::tick>(), with<&Both::tick>(), with<&Actor::field>();
  apply([](int n) { return n + counter(); });
  apply([](auto n) { return n; });
  use({}, nullptr, {}, Mode::on);
  int *p = hero;
}
} // namespace game
