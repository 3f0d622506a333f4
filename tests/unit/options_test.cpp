#include "stream/options.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.hpp"

namespace apio::stream {
namespace {

Options parse(std::string_view code, std::string_view environment = "") {
  return parse_options("run.1", code, environment);
}

TEST(Options, ReadAsPeopleTypeThem) {
  const std::string clean = describe(parse("every=10,mode=copy,check=on,buffer=64MiB"));
  EXPECT_NE(clean, describe(Options()));
  for (const char* typed : {" every = 10 , MODE=Copy,, Check = True, buffer = 64 m,",
                            "every=+10\r\nmode=copy\r\n\r\ncheck=yes\r\nbuffer=0.0625GiB\r\n"}) {
    EXPECT_EQ(describe(parse(typed)), clean) << typed;
  }
  EXPECT_EQ(parse("buffer=64 MB").buffer, 64000000U);
  EXPECT_EQ(parse("buffer=4096").buffer, 4096U);
}

TEST(Options, TheEnvironmentAndTheLastWordWin) {
  EXPECT_EQ(parse("every=10", "every=3").every, 3);
  EXPECT_EQ(parse("every=10", "run.1.every=3").every, 3);
  EXPECT_EQ(parse("every=10", "other.every=3").every, 10);
  EXPECT_EQ(parse("every=10,every_time=0.5").every_time, 0.5);
  EXPECT_EQ(parse("every_time=0.5", "every=2").every_time, 0);
}

TEST(Options, MistakesAreNamed) {
  const std::pair<std::string, const char*> mistakes[] = {
      {"evry=1", "did you mean 'every'?"},
      {"other.bufer=1", "did you mean 'buffer'?"},
      {"every", "key=value"},
      {"every=1 mode=copy", "commas"},
      {"every_time=0.5;mode=copy", "commas"},
      {"every=-1", "whole number"},
      {"every=1.5", "whole number"},
      {"every=99999999999999999999", "whole number"},
      {"every_time=0", "above 0"},
      {"every_time=nan", "above 0"},
      {"buffer=1 parsec", "size"},
      {"buffer=-1M", "size"},
      {"buffer=inf", "size"},
      {"mode=fast", "pipeline, copy, classic, sync, off"},
      {"direct=maybe", "auto, on, off"},
      {std::string(70000, ' '), "at most 65536"},
  };
  for (const auto& mistake : mistakes) {
    const auto failure = base::attempt([&] { parse("", mistake.first); });
    const std::string cause = failure ? failure->what() : "accepted: " + mistake.first;
    EXPECT_THAT(cause, testing::HasSubstr(mistake.second));
    EXPECT_THAT(cause, testing::HasSubstr("APIO_OPTIONS"));
  }
}

}  // namespace
}  // namespace apio::stream
