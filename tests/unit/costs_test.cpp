#include "schedule/costs.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>

#include "base/files.hpp"

namespace apio::cc {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Times = std::map<std::string, double>;

class Costs : public testing::Test {
 protected:
  ~Costs() override { std::remove(path.c_str()); }

  MeasuredCosts read(const std::string& text) const {
    write_file(path, text);
    return read_costs(path);
  }

  const std::string path = testing::TempDir() + "report-" + std::to_string(getpid()) + ".json";
};

TEST_F(Costs, AreForOneExecutionAndOneSnapshot) {
  const MeasuredCosts costs = read(R"({"snapshots": 3, "lost": 1, "fields": [
      {"name": "p", "write_seconds": 2.0, "queued_at_lu": 3, "taken_at_end": 1},
      {"name": "late", "write_seconds": 3.0, "queued_at_lu": 2, "taken_at_end": 0},
      {"name": "ranks differ", "write_seconds": 1.0, "queued_at_lu": 4, "taken_at_end": 4},
      {"name": "unwritten", "write_seconds": 0.0, "queued_at_lu": 0, "taken_at_end": 0}],
      "segments": {"src/a.c:4:3": 0.125, "src/a.c:5:3": 0}})");
  EXPECT_EQ(costs.write_times, (Times{{"p", 0.5}, {"late", 1.5}, {"ranks differ", 0.25}}));
  EXPECT_EQ(costs.segments, (Times{{"src/a.c:4:3", 0.125}, {"src/a.c:5:3", 0}}));
}

TEST_F(Costs, NeedNoSegments) {
  EXPECT_TRUE(read(R"({"snapshots": 0, "lost": 0, "fields": []})").segments.empty());
}

TEST_F(Costs, NeedAFile) {
  for (const std::string& missing : {path, testing::TempDir()}) {
    EXPECT_THAT([&] { read_costs(missing); },
                ThrowsMessage<Failure>(HasSubstr("'" + missing + "' is not a file")));
  }
}

TEST_F(Costs, NameTheFileAndWhatIsWrongWithIt) {
  const std::string head = R"({"snapshots": 1, "lost": 0, "fields": )";
  const std::map<std::string, std::string> causes{
      {"", "is not JSON: parse error at line 1"},
      {head + "[", "is not JSON"},
      {"1e999", "is not JSON: number overflow"},
      {std::string(100000, '[') + std::string(100000, ']'), "it lacks 'fields'"},
      {R"({"name": "a package"})", "is not the report of an AP-IO stream: it lacks 'fields'"},
      {R"({"fields": []})", "it lacks 'snapshots'"},
      {head + "{}}", "'fields' is not a JSON array"},
      {head + "[3]}", "it lacks 'name'"},
      {head + R"([{"name": 3}]})", "'name' is not a JSON string"},
      {head + R"([{"name": "p"}]})", "it lacks 'write_seconds'"},
      {head + R"([], "segments": []})", "'segments' is not a JSON object"},
      {head + R"([], "segments": {"a.c:1:1": null}})", "'a.c:1:1' is not a number"},
      {head + R"([], "segments": {"a.c:1:1": -1}})", "'a.c:1:1' is out of range: -1"},
      {head + R"([], "segments": {"a.c:1:1": 1e308}})", "'a.c:1:1' is out of range"}};
  for (const auto& cause : causes) {
    EXPECT_THAT([&] { read(cause.first); },
                ThrowsMessage<Failure>(AllOf(HasSubstr(path), HasSubstr(cause.second))));
  }
}

}  // namespace
}  // namespace apio::cc
