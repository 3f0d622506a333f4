#include "stream/options.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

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

TEST(Options, ThoseOfRestartReadAsPeopleTypeThem) {
  const std::pair<const char*, const char*> alike[] = {
      {"keep=3", " Keep = +3 "},
      {"", "keep=3,keep=ALL"},
      {"existing=replace", "existing = Replace"},
      {"precision=f32", "precision=F32"},
      {"", "existing=branch,precision=native,stop_signal=None"},
      {"stop_signal=USR1", "stop_signal = sigusr1"},
      {"stop_signal=USR1+TERM", "stop_signal=SIGTERM + usr1 + USR1"},
      {"stop_signal=TERM", "stop_signal=USR1,stop_signal=TERM"},
  };
  for (const auto& [clean, typed] : alike) {
    EXPECT_EQ(describe(parse(typed)), describe(parse(clean))) << typed;
  }
}

// Ranks compare descriptions, so a setting that is missing there could differ unnoticed.
TEST(Options, EverySettingOfRestartIsDescribed) {
  std::set<std::string> descriptions;
  for (const char* setting :
       {"", "keep=1", "keep=2", "existing=replace", "existing=refuse", "precision=f32",
        "stop_signal=HUP", "stop_signal=INT", "stop_signal=TERM", "stop_signal=USR1",
        "stop_signal=USR2", "stop_signal=XCPU", "stop_signal=ALRM", "stop_signal=URG",
        "stop_signal=USR1+TERM"}) {
    EXPECT_TRUE(descriptions.insert(describe(parse(setting))).second) << setting;
  }
}

TEST(Options, TheEnvironmentNarrowsOnlyAStreamThatItNames) {
  EXPECT_EQ(describe(parse("", "run.1.precision=f32")), describe(parse("precision=f32")));
  EXPECT_EQ(describe(parse("", "pictures.precision=f32")), describe(parse("")));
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
      {"keep=0", "all"},
      {"keep=-1", "all"},
      {"keep=2.5", "all"},
      {"kep=2", "did you mean 'keep'?"},
      {"existing=overwrite", "branch, replace, refuse"},
      {"precision=f32", ".precision"},
      {"run.1.precision=f16", "native, f32"},
      {"stop_signal=KILL", "USR1"},
      {"stop_signal=USR1+", "TERM"},
      {"stop_signal=USR1+none", "TERM"},
      {"stop_signal=", "USR1"},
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
