#include "options/option_file.hpp"

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "base/error.hpp"
#include "options/options.hpp"

namespace apio {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::StartsWith;

Options load(const std::string& text, const char* name = "run.1") {
  return parse_options(name, "", "", settings_in({"apio.toml", text}, name).settings);
}

std::string outcome(const std::string& text, const char* name = "run.1") {
  std::string description;
  const auto failure = base::attempt([&] { description = describe(load(text, name)); });
  return failure ? failure->what() : description;
}

std::string repeat(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST(OptionFile, ReadsAsPeopleTypeAndSaveIt) {
  for (const char* typed : {
           "every = 1000\nbuffer = \"64MiB\"\ncheck = true\n",
           "every=1_000\nbuffer=64M\ncheck=On",
           "\uFEFFbuffer = 64 MiB \r\n\r\n\tEVERY\t=\t+1000\r\n Check = TRUE\r\n",
           "# old line ends\revery = 01000\rbuffer = 67108864\rcheck = 1\r",
           "# Gr\xF6\xDF\nevery = '1000' # \xE9\nbuffer = 64m# it's = \"\ncheck = ' Yes '\n",
           "[run.1]\nevery = 1000\nbuffer = 0.0625 GiB\ncheck = on\n[run]\nevery = 2",
           "every = 5\n[ \"RUN.1\" ] # x\nevery = 1000\nbuffer = 64M\ncheck = on\n",
           "\u00A0every =\u00A0'1000'\nbuffer = '64\u00A0MiB'\ncheck\u00A0= on\u00A0",
           "run.1.every = 1000\nevery = 5\n'run.1'.buffer = '64M'\n[run]\n1.\"check\" = true",
           "; INI\nevery = 1000\n  buffer = 64M\n\t[run.1]\n    check = on\n",
       }) {
    EXPECT_EQ(outcome(typed), "every=1000,buffer=67108864,check=on") << typed;
  }
  EXPECT_EQ(outcome(""), "the defaults");
  EXPECT_EQ(load("every_time = .1").every_time, 0.1);
  EXPECT_EQ(load("every_time = 0.30000000000000004").every_time, 0.1 + 0.2);
  EXPECT_EQ(load("writer_cpus = 3+8-9").writer_cpus, (std::vector{3, 8, 9}));
  EXPECT_EQ(load("stage = /Données/a=1, b # c").stage, "/Données/a=1, b");
  EXPECT_EQ(load("stage = \"/a#b\" # c").stage, "/a#b");
}

// inih has a buffer of 200 bytes for a line, and one of 50 for a section's name.
void expect_whole_texts() {
  for (int length = 180; length < 210; ++length) {
    const std::string path = "/" + repeat("a", length) + "  b ;c:d";
    EXPECT_EQ(load("stage = " + path + "\n  every = 2").stage, path);
  }
  for (const std::string& path : {"/a ;b #c"s, "/a\u00A0b\\n"s, "/" + repeat("é", 500)}) {
    EXPECT_EQ(load("stage = '" + path + "' # c").stage, path);
  }
  EXPECT_EQ(outcome("# " + repeat("every = 3 ", 100) + "\nkeep = 2"), "keep=2");
  const std::string name = repeat("Re=100;", 30);
  const std::string file = "[" + name + "a]\nevery = 2\n[" + name + "b]\nevery = 3";
  EXPECT_EQ(outcome(file, (name + "a").c_str()), "every=2");
}

TEST(OptionFile, LongAndOddTextsStayWhole) {
  expect_whole_texts();
}

// Debian's inih has its settings in global variables, which a solver may have changed.
TEST(OptionFile, ASolversOwnUseOfInihChangesNothing) {
  const auto flip = [] {
    for (const char* name : {"ini_allow_multiline", "ini_allow_bom", "ini_allow_inline_comments",
                             "ini_allow_no_value", "ini_use_stack", "ini_allow_realloc"}) {
      auto* const setting = static_cast<bool*>(dlsym(RTLD_DEFAULT, name));
      ASSERT_NE(setting, nullptr) << name;
      *setting = !*setting;
    }
  };
  flip();
  expect_whole_texts();
  EXPECT_EQ(outcome("\uFEFFevery = 2"), "every=2");
  EXPECT_THAT(outcome("\nevery"), StartsWith("apio.toml:2: expected key = value"));
  flip();
}

TEST(OptionFile, TheCadenceGivenLastCounts) {
  EXPECT_EQ(load("every_time = 0.5\nevery = 2").every_time, 0);
  EXPECT_EQ(load("every = 2\nevery_time = 0.5").every_time, 0.5);
}

TEST(OptionFile, ASectionMayHaveAnyName) {
  for (const char* name : {"Re=100", "my results", "résultats", "случай", "0.5", "a..b"}) {
    EXPECT_EQ(outcome("["s + name + "]\nevery = 2", name), "every=2");
  }
  EXPECT_EQ(outcome("[Out]\nevery = 2\n[out]\n", "out"), "the defaults");
  EXPECT_EQ(outcome("[Out]\nevery = 2\n[out]\n", "Out"), "every=2");
}

TEST(OptionFile, AMistakeHasItsLine) {
  const std::pair<std::string, const char*> mistakes[] = {
      {"evry = 1", "did you mean 'every'?"},
      {"other.every-time = 1", "did you mean 'every_time'?"},
      {"buffer = 64 parsecs", "size"},
      {"every_time = 0,5", "above 0"},
      {"every = 1.000", "whole number"},
      {"check =", "key = value"},
      {"mode = \"copy", "key = value"},
      {"every: 2", "key = value"},
      {"größe = 2", "unknown key"},
      {"[run", "[stream]"},
      {"[=", "[stream]"},
      {"[[run]]", "one number"},
      {"stop_signal = ['USR1']", "joined by +"},
      {"stop_signal = [\n'USR1']", "one line"},
      {"stage = /\xE9", "UTF-8"},
      {R"(stage = "/a\u0000b")", "escapes"},
      {R"(stage = """/a""")", "key = value"},
      {"stage = '/a' b", "key = value"},
      {"run = { every = 2 }", "under [stream]"},
      {"every = 0x10", "whole number"},
      {"every = 2 ; two", "whole number"},
      {"every", "key = value"},
      {"= 2", "key = value"},
      {": 2", "key = value"},
      {"[]", "[stream]"},
      {"[run] every = 2", "[stream]"},
      {"keep = 2", "twice"},
      {"KEEP = 2", "twice"},
      {"precision = f32", "run.1.precision"},
      {"run.io_ranks = 1", "all streams"},
      {"a" + repeat(".a", 500) + " = 1", "key = value"},
      {"a = " + repeat("[", 500), "one number"},
      {repeat("a.", 30000), "at most 1024 bytes"},
  };
  for (const auto& [line, cause] : mistakes) {
    const std::string said = outcome("# x\r\n\r\nkeep = All\r\n" + line + "\r\nreport = on\r\n");
    EXPECT_THAT(said, StartsWith("apio.toml:4: ")) << line;
    EXPECT_THAT(said, HasSubstr(cause)) << line;
  }
  EXPECT_THAT(outcome("\xFF\xFE#\0\r\0\n\0"s), HasSubstr("save it as UTF-8"));
}

TEST(OptionFile, OnlyTheUsualOneMayBeMissing) {
  const auto read = [](const char* path) {
    setenv("APIO_CONFIG", path, 1);
    const auto failure = base::attempt([] { read_option_file(); });
    unsetenv("APIO_CONFIG");
    return failure ? std::string(failure->what()) : "read";
  };
  EXPECT_EQ(read(""), "read");
  EXPECT_EQ(read("/dev/null"), "read");
  EXPECT_THAT(read("no-such.toml"), HasSubstr("No such file"));
  EXPECT_THAT(read("."), HasSubstr("Is a directory"));
  EXPECT_THAT(read("/dev/zero"), HasSubstr("at most 65536 bytes"));
}

TEST(OptionFile, AnyTextGivesOptionsOrALine) {
  const char* words[] = {"every", "run", "=",  " = ",        "1",   "64M",  "[",      "]",
                         "{",     "}",   ",",  ".",          "\"",  "'",    "\"\"\"", "\\",
                         "#",     "\n",  "\r", " ",          "é",   "\xFF", "e",      "-",
                         "0x",    "_",   ":",  "1979-05-27", "\x01"};
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string text = round % 2 == 0 ? "" : "every=";
    for (auto left = random() % 10; left > 0; --left) text += words[random() % std::size(words)];
    const auto failure = base::attempt([&] { load(text); });
    if (!failure) continue;
    ASSERT_EQ(failure->code(), base::Code::argument) << text;
    ASSERT_THAT(failure->what(), testing::ContainsRegex("^apio.toml:[1-9]")) << text;
  }
}

}  // namespace
}  // namespace apio
