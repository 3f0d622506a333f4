#include "trace/trace_file.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <tuple>

namespace apio::trace {
namespace {

constexpr std::size_t piece_size = std::size_t{1} << 20;

enum class Thread : std::uint8_t { solver, writer, drain, io_writer, io_drain };
constexpr const char* thread_names[] = {"solver", "writer", "drain", "writer on I/O rank {}",
                                        "drain on I/O rank {}"};

enum class Shape : std::uint8_t { slice, slice_of_field, instant };

struct EventStyle {
  const char* category;
  const char* name;  // {0} is the step, and {1} the field.
  Shape shape;
};

// In the order of Kind.
constexpr EventStyle styles[] = {
    {"step", "step {0}", Shape::slice},
    {"abandoned", "abandoned step {0}", Shape::slice},
    {"spill", "spill {1}", Shape::slice_of_field},
    {"wait", "wait for {1}", Shape::slice_of_field},
    {"commit_wait", "wait for commits", Shape::slice},
    {"flush", "flush", Shape::slice},
    {"write", "write {1}", Shape::slice_of_field},
    {"sync", "sync {0}", Shape::slice},
    {"commit", "commit {0}", Shape::slice},
    {"committed", "committed {0}", Shape::instant},
    {"lost", "lost {0}", Shape::instant},
    {"full", "the trace is full", Shape::instant},
};
static_assert(std::size(styles) == static_cast<std::size_t>(Kind::full) + 1);

Thread thread_of(Kind kind, bool staged, bool sent) {
  const Thread finisher = staged ? Thread::drain : Thread::writer;
  if (kind == Kind::write) return sent ? Thread::io_writer : Thread::writer;
  if (kind == Kind::sync) return sent ? Thread::io_drain : finisher;
  return kind == Kind::commit ? finisher : Thread::solver;
}

// Viewers drop a slice that crosses another on its thread, as an FU from a second thread of the
// solver may. Such a slice gets another lane, which is shown as a thread of the same name.
struct Lane {
  int id;
  std::vector<std::int64_t> ends;  // Of the slices that are open.

  // Slices come by their start, and the longest first.
  bool take(std::int64_t start, std::int64_t end) {
    while (!ends.empty() && ends.back() <= start) ends.pop_back();
    if (!ends.empty() && ends.back() < end) return false;
    ends.push_back(end);
    return true;
  }
};

std::string metadata(const char* what, int process, int thread, const std::string& name) {
  return fmt::format(R"({{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{"name":"{}"}}}})", what,
                     process, thread, name);
}

}  // namespace

TraceFile::TraceFile(TraceInfo info, std::function<void(std::string_view)> out)
    : info_(std::move(info)),
      out_(std::move(out)),
      text_(R"({"traceEvents":[)"),
      last_id_(info_.ranks) {
  for (std::string& field : info_.fields) {
    const std::string quoted = nlohmann::json(field).dump();
    field = quoted.substr(1, quoted.size() - 2);
  }
}

// Whole ones, since a viewer's rounding of fractions can make neighbours overlap.
std::int64_t TraceFile::microseconds(Clock::time_point time) const {
  return std::chrono::floor<std::chrono::microseconds>(std::max(time, info_.origin) - info_.origin)
      .count();
}

void TraceFile::add_rank(int rank, int io_rank, std::vector<Event> events) {
  const int process = rank + 1;
  add_line(metadata("process_name", process, process, fmt::format("rank {}", rank)));
  const auto order = [&](const Event& event) {
    return std::tuple(microseconds(event.start), -microseconds(event.end), event.kind);
  };
  std::sort(events.begin(), events.end(),
            [&](const Event& a, const Event& b) { return order(a) < order(b); });
  std::array<std::vector<Lane>, std::size(thread_names)> threads;
  for (const Event& event : events) {
    const auto thread = static_cast<std::size_t>(thread_of(event.kind, info_.staged, io_rank >= 0));
    std::vector<Lane>& lanes = threads[thread];
    for (std::size_t lane = 0;; ++lane) {
      if (lane == lanes.size()) {
        lanes.push_back({thread == 0 && lane == 0 ? process : ++last_id_, {}});
        add_line(metadata("thread_name", process, lanes[lane].id,
                          fmt::format(fmt::runtime(thread_names[thread]), io_rank)));
      }
      if (!lanes[lane].take(microseconds(event.start), microseconds(event.end))) continue;
      add_event(event, process, lanes[lane].id);
      break;
    }
  }
}

void TraceFile::add_event(const Event& event, int process, int thread) {
  const EventStyle& style = styles[static_cast<std::size_t>(event.kind)];
  const std::string field = event.array < info_.fields.size() ? info_.fields[event.array] : "/ids";
  const std::int64_t start = microseconds(event.start);
  std::string arguments = event.step < 0 ? "" : fmt::format(R"("step":{})", event.step);
  if (style.shape == Shape::slice_of_field) arguments += fmt::format(R"(,"field":"{}")", field);
  if (event.bytes > 0) arguments += fmt::format(R"(,"bytes":{})", event.bytes);
  add_line(fmt::format(R"({{{},"name":"{}","cat":"{}","pid":{},"tid":{},"ts":{},"args":{{{}}}}})",
                       style.shape == Shape::instant
                           ? R"("ph":"i","s":"t")"
                           : fmt::format(R"("ph":"X","dur":{})", microseconds(event.end) - start),
                       fmt::format(fmt::runtime(style.name), event.step, field), style.category,
                       process, thread, start, arguments));
}

void TraceFile::add_line(const std::string& line) {
  text_.append(std::exchange(separator_, ",")).append("\n").append(line);
  if (text_.size() < piece_size) return;
  out_(text_);
  text_.clear();
}

void TraceFile::finish() {
  out_(text_ + "\n]}\n");
}

}  // namespace apio::trace
