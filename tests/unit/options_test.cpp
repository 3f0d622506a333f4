#include "options/options.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "base/error.hpp"

namespace apio {
namespace {

Options parse(std::string_view code, std::string_view environment = "") {
  return parse_options("run.1", code, environment);
}

TEST(Options, BoundsAreForAllFieldsAndThenForSome) {
  const Bounds bounds =
      parse_options("out", "Bits = 10  fine p: 14 a:b:All,tolerance=T:1E+3", "").bounds;
  EXPECT_EQ(describe_bits(bounds), "10 a:b:52 fine p:14");
  EXPECT_EQ(describe_tolerances(bounds), "T:1000");
  EXPECT_FALSE(parse_options("out", "bits=all,tolerance=0.0", "").compresses());
  for (const char* wrong : {"bits=0", "bits=53", "bits=", "bits=60 p:14", "bits=10; p:14",
                            "bits=10+p:14", "bits=p:1 p:2", "bits=p:3 7", "bits=:3", "tolerance=-1",
                            "tolerance=nan", "bits=9,files=2", "piece=8MiB"}) {
    EXPECT_THROW(parse_options("out", wrong, ""), base::Failure) << wrong;
  }
  for (const char* unnamed : {"bits=10", "tolerance=1"})
    EXPECT_THROW(parse_options("out", "", unnamed), base::Failure);
  EXPECT_TRUE(parse_options("out", "", "out.tolerance=0.5 p.x:0.25").compresses());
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
  EXPECT_EQ(parse("buffer=4096, buffer = Auto").buffer, std::nullopt);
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

TEST(Options, ThoseOfAClusterReadAsPeopleTypeThem) {
  EXPECT_EQ(describe(parse(" Files = NODE, stripe_size = 4 MiB,stripe_count=-1, IN_FLIGHT=+8")),
            describe(parse("files=node,stripe_size=4M,stripe_count=all,in_flight=8")));
  EXPECT_EQ(describe(parse("files=3,files=Auto,stage=/a,stage=None,writer_cpus=1")), describe({}));
  EXPECT_EQ(parse("run.1.stage = /Local/my job.7 ").stage, "/Local/my job.7");
  EXPECT_EQ(parse("writer_cpus= 9 - 11 + 3+10").writer_cpus, (std::vector{3, 9, 10, 11}));
  EXPECT_EQ(parse("writer_cpus=3,writer_cpus=ANY").writer_cpus, std::vector<int>());
  for (const char* bad :
       {"files=0", "files=16385", "files=nodes", "stripe_size=100k", "stripe_size=4G",
        "stripe_count=2001", "stage=tmp", "stage=", "in_flight=0", "in_flight=257",
        "writer_cpus=", "writer_cpus=3-1", "writer_cpus=1 2", "writer_cpus=1+", "writer_cpus=-1",
        "writer_cpus=0-99999999", "io_ranks=-1", "run.1.io_ranks=1"}) {
    EXPECT_THROW(parse(bad), base::Failure) << bad;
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
}  // namespace apio
