"""Dependences that C++ and its library hide. test_schedule_hidden.py runs these."""

CXX = r"""
== stream that reads into members
-- file
#include <sstream>
-- setup
std::istringstream in(std::string(reinterpret_cast<const char*>(c.data()), N * sizeof(double)));
-- step
in.read(reinterpret_cast<char*>(&g.x), sizeof g), g.x += 1;
a[1] += g.z++;
== copy into members
-- step
std::copy(b.begin(), b.begin() + 16, rows.u);
a[1] += rows.v[1];
== class that is indexed from its first member
-- file
struct Vector { double x, y, z; double& operator[](int i) { return (&x)[i]; } };
-- setup
Vector v{};
-- step
v[2] = b[1];
a[1] += v.z;
== fill of two arrays
-- file
#include <array>
static struct { std::array<double, 8> u, v; } pair;
-- step
std::fill_n(pair.u.data(), 16, b[1]);
a[1] += pair.v[1];
== random engine
-- file
#include <random>
-- setup
std::mt19937 engine;
std::uniform_real_distribution<double> first, second;
-- step
b[1] += first(engine);
a[1] += second(engine);
== format of a stream
-- file
#include <iostream>
-- step
std::cout.precision(step);
std::cout << a[1] / 3 << '\n';
== static that a global initializes
-- file
static double first_knob() { static const double first = g.z; return first; }
-- step
g.z += 1;
a[1] += first_knob();
== static whose constructor counts
-- file
struct Counted { Counted() { g.z += 1; } };
static void once() { static Counted counted; }
-- step
once();
a[1] += g.z;
== constructor that a vector runs
-- file
struct Particle { double mass; explicit Particle(double m) : mass(m) { g.z += m; } };
-- setup
std::vector<Particle> particles;
-- step
particles.emplace_back(1.0);
a[1] += g.z;
== constructor that a map runs
-- file
#include <map>
struct Counted { Counted() { g.z += 1; } };
-- setup
std::map<int, Counted> seen;
-- step
seen[step];
a[1] += g.z;
== destructor that a shared pointer runs
-- file
#include <memory>
struct Counted { ~Counted() { g.z += 1; } };
-- step
std::make_shared<Counted>();
a[1] += g.z;
== classes of one name in two namespaces
-- file
namespace ours { struct Vector { double x, y; }; }
namespace theirs { struct Vector { double first, second; }; }
-- setup
ours::Vector v{};
-- step
reinterpret_cast<theirs::Vector&>(v).second = b[1];
a[1] += v.y;
== container that is filled from iterators
-- file
#include <set>
-- step
c[1] = -step;
a[1] += *std::set<double>(c.begin(), c.end()).begin();
== view of a text
-- setup
char text[] = "0";
const std::string_view view(text);
-- step
text[0] = '0' + step;
a[1] += view[0];
== pointer from a view of a text
-- setup
char text[] = "0";
const char& letter = std::string_view(text).front();
-- step
text[0] = '0' + step;
a[1] += letter;
== engine that a distribution calls
-- file
#include <random>
struct Engine {
  using result_type = unsigned;
  static constexpr unsigned min() { return 0; }
  static constexpr unsigned max() { return 0xffffffff; }
  unsigned operator()() { return static_cast<unsigned>(g.z += 1); }
};
-- setup
Engine engine;
std::uniform_real_distribution<double> uniform;
-- step
b[1] += uniform(engine);
a[1] += g.z;
== predicate that a list calls
-- file
#include <list>
-- setup
std::list<int> items{1, 2};
-- step
items.remove_if([](int) { return (g.z += 1) < 0; });
a[1] += g.z;
== comparison that a set calls
-- file
#include <set>
struct Key {
  int value;
  bool operator<(const Key& other) const { return g.z += 1, value < other.value; }
};
-- setup
std::set<Key> keys{{0}};
-- step
keys.insert({step});
a[1] += g.z;
== manipulator that a stream calls
-- file
#include <iostream>
static std::ostream& tally(std::ostream& stream) { return g.z += 1, stream; }
-- step
std::cout << tally;
a[1] += g.z;
== buffer that a stream calls
-- file
#include <ostream>
struct Counter : std::streambuf { int overflow(int letter) override { return g.z += 1, letter; } };
-- setup
Counter counter;
std::ostream log(&counter);
-- step
log << step;
a[1] += g.z;
== function that a unique pointer calls
-- file
#include <memory>
static void retire(double*) { g.z += 1; }
-- step
std::unique_ptr<double, void (*)(double*)>(new double, retire).reset();
a[1] += g.z;
== deleter that a shared pointer calls
-- file
#include <memory>
-- setup
std::vector<std::shared_ptr<double>> owners;
for (int i = 0; i < steps; ++i)
  owners.push_back(std::shared_ptr<double>(new double, [](double*) { g.z += 1; }));
-- step
owners.pop_back();
a[1] += g.z;
== count of a shared pointer
-- file
#include <memory>
-- setup
const auto owner = std::make_shared<double>();
std::vector<std::shared_ptr<double>> copies;
-- step
copies.push_back(owner);
a[1] += owner.use_count();
== initializers of a new array
-- step
g.z += 1;
{ double* x = new double[2]{g.z, 0}; a[1] += x[0]; delete[] x; }
== constructors of a new array
-- file
struct Counted { Counted() { g.z += 1; } };
-- step
delete[] new Counted[step];
a[1] += g.z;
== placement of an array
-- step
new (c.data()) double[N]();
a[1] += c[1];
c[1] = step;
== allocator of a class
-- file
struct Pooled {
  double x;
  static void* operator new(size_t size) { return g.z += 1, malloc(size); }
  static void operator delete(void* memory) { free(memory); }
};
-- step
delete new Pooled;
a[1] += g.z;
== allocator of a vector
-- file
template <class T> struct Counting : std::allocator<T> {
  template <class U> struct rebind { using other = Counting<U>; };
  T* allocate(size_t n) { return g.z += 1, std::allocator<T>::allocate(n); }
};
-- step
std::vector<double, Counting<double>>(8).clear();
a[1] += g.z;
== function that a valarray applies
-- file
#include <valarray>
static double scaled(double x) { return g.z * x; }
-- setup
const std::valarray<double> ones(1.0, 4);
-- step
g.z += 1;
{ const std::valarray<double> x = ones.apply(scaled); a[1] += x[0]; }
== complex numbers as an array
-- file
#include <complex>
static struct { std::complex<double> first, second; } waves;
-- step
reinterpret_cast<double*>(&waves.first)[3] = b[1];
a[1] += waves.second.imag();
== base that runs into its derived class
-- file
struct Body : Knobs { double mass; };
static void clear(Knobs* knobs, size_t size) { memset(&knobs->z, 0, size); }
-- setup
Body body{};
-- step
clear(&body, 2 * sizeof(double));
a[1] += body.mass++;
== pair as a struct
-- setup
std::pair<double, double> range;
-- step
reinterpret_cast<Knobs*>(&range)->y = b[1];
a[1] += range.second;
== operand of typeid
-- file
#include <typeinfo>
struct Shape { virtual ~Shape() = default; };
static Shape& counted() { static Shape shape; return g.z += 1, shape; }
-- step
b[1] += typeid(counted()) == typeid(Shape);
a[1] += g.z;
== element of a list that was spliced
-- file
#include <list>
-- setup
std::list<double> from{1}, to;
double* element = &from.front();
to.splice(to.end(), from);
-- step
*element += 1;
a[1] += to.front();
== element of a map that was moved
-- file
#include <map>
-- setup
std::map<int, double> from;
double* element = &from[1];
auto to = std::move(from);
-- step
*element += 1;
a[1] += to[1];
== element of a deque that was swapped
-- file
#include <deque>
-- setup
std::deque<double> one(3), other(3);
double* element = &one[1];
one.swap(other);
-- step
*element += 1;
a[1] += other[1];
== variable that a thread initializes
-- file
struct Counted { double n = g.z += 1; };
static thread_local Counted counted;
-- step
b[1] += counted.n;
a[1] += g.z;
"""

CAUGHT = """\
-- loop
apio::Loop loop(out);
try {
  for (int step = 1; step <= steps; ++step) {
    loop.begin_step(step, step);
@step
    loop.end_step();
  }
} catch (...) {
  total += sum(a.data());
}
-- step
"""

EXCEPTIONS = r"""
== exception that ends the loop
-- step
if (step == 3) throw 3;
a[1] += 1;
== exception from a checked index
-- step
b[1] += c.at(step * N / 3);
a[1] += 1;
== exception from a conversion
-- setup
const std::string words[] = {"0", "1", "2", "three", "4"};
-- step
b[1] += std::stod(words[step]);
a[1] += 1;
== exception from a stream
-- file
#include <sstream>
-- setup
std::istringstream in("1 2");
in.exceptions(std::ios::failbit);
-- step
in >> b[1];
a[1] += 1;
""".replace("-- step\n", CAUGHT)
