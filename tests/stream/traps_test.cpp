// The solver's floating-point environment and AP-IO's do not reach each other.
#include <cfenv>
#include <cmath>
#include <limits>

#include "support/restart.hpp"

namespace apio::test {
namespace {

using Limits = std::numeric_limits<double>;
using Traps = StreamTest;

// HDF5, in the test's own reading, must not run under it.
class Trapping {
 public:
  Trapping() {
    std::feclearexcept(FE_ALL_EXCEPT);
    std::fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
  }
  Trapping(const Trapping&) = delete;
  Trapping& operator=(const Trapping&) = delete;
  ~Trapping() {
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    EXPECT_NE(fegetexcept() & FE_INVALID, 0);
    EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), 0);
    std::fesetenv(FE_DFL_ENV);
  }
};

TEST_F(Traps, NoCallRaisesOneOrTakesTheSolversRounding) {
  const std::vector<double> values{Limits::max(), Limits::denorm_min(), Limits::signaling_NaN(),
                                   1 + Limits::epsilon()};
  Array p(Cells::each(4));
  Array single(Cells::each(50), APIO_F32);
  int run = 0;
  for (const std::string options : {"", "files=2", "mode=copy", "buffer=0", "trace=on"}) {
    const std::string name = std::to_string(++run);
    {
      const Trapping trapping;
      Output out(options + ",precision=f32,every_time=1e-300", name);
      out.add("p", p);
      out.add("single", single);
      for (int step = 1; step <= 3; ++step) {
        out.begin(step, std::ldexp(step, 1000));
        apio_iwait(p.data());
        std::memcpy(p.data(), values.data(), p.size());
        apio_iwrite(p.data());
        out.end();
      }
    }
    const std::vector<float> stored = Results(name).read(3, "fields/p").as<float>();
    EXPECT_EQ(stored.at(0), std::numeric_limits<float>::infinity());
    EXPECT_EQ(stored.at(1), 0);
    EXPECT_TRUE(std::isnan(stored.at(2)));
    EXPECT_EQ(stored.at(3), 1);
  }
}

TEST_F(Traps, NorDoesARestore) {
  Array single(Cells::each(50), APIO_F32);
  for (const int step : {1, 2}) {
    const Trapping trapping;
    Output out("files=2");
    out.add("single", single);
    EXPECT_EQ(try_restore(out), step == 1 ? APIO_NO_SNAPSHOT : APIO_OK);
    out.step(step, single);
  }
  EXPECT_TRUE(Results().holds(2, "single", single, 2));
}

}  // namespace
}  // namespace apio::test
