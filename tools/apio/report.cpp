// apio report
#include <fcntl.h>

#include <cmath>
#include <filesystem>

#include "advice.hpp"
#include "catalog.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "output.hpp"
#include "series/listing.hpp"

namespace apio::tool {
namespace {

using base::Code;
using base::fail;
using Stored = nlohmann::json;

// Far above what the most fields take.
constexpr std::uint64_t largest_report = std::uint64_t{16} << 20;
constexpr std::uint64_t most_items = 1000000;
constexpr int deepest = 16;

Stored parse(storage::File& file) {
  const storage::FileStatus status = file.status();
  if (!status.regular) fail(Code::damaged, "it is not a plain file");
  if (status.size > largest_report) fail(Code::damaged, "it is over {}", show_size(largest_report));
  std::string text(status.size, '\0');
  text.resize(file.read(text.data(), text.size(), 0));
  if (text.find('\0') != std::string::npos) fail(Code::damaged, "it is not UTF-8 text");
  // The first pass keeps nothing, so a text past the limits takes no memory.
  std::uint64_t items = 0;
  std::ignore = Stored::parse(text, [&](int depth, Stored::parse_event_t, Stored&) {
    if (depth > deepest) fail(Code::damaged, "it is nested too deeply");
    if (++items > most_items) fail(Code::damaged, "it has too many items");
    return false;
  });
  return Stored::parse(text);
}

const Stored& member(const Stored& object, const char* key,
                     bool (Stored::*is_kind)() const noexcept, const char* kind) {
  if (!object.contains(key)) fail(Code::damaged, "it lacks '{}'", key);
  if (!(object[key].*is_kind)()) fail(Code::damaged, "'{}' is not {}", key, kind);
  return object[key];
}

std::string text(const Stored& object, const char* key) {
  return member(object, key, &Stored::is_string, "a string");
}

bool flag(const Stored& object, const char* key) {
  return member(object, key, &Stored::is_boolean, "true or false");
}

double figure(const Stored& object, const char* key) {
  const double number = member(object, key, &Stored::is_number, "a number");
  if (number < 0 || number > 1e30) fail(Code::damaged, "'{}' is out of range: {}", key, number);
  return number;
}

std::uint64_t count(const Stored& object, const char* key, double least) {
  const double number = figure(object, key);
  if (number < least || number > 1e18 || number != std::floor(number)) {
    fail(Code::damaged, "'{}' is out of range: {}", key, number);
  }
  return static_cast<std::uint64_t>(number);
}

void read_usage(const Stored& report, RunFigures& run) {
  const Stored& stored = member(report, "calls", &Stored::is_object, "an object");
  CallFigures& calls = run.calls.emplace();
  for (const CallKind& kind : call_kinds) {
    const Stored& entry = member(stored, kind.key, &Stored::is_object, "an object");
    calls.*kind.figures = {figure(entry, "seconds"), count(entry, "count", 0),
                           entry.contains("changes") ? count(entry, "changes", 0) : 0};
  }
  run.other_streams = figure(report, "other_streams_seconds");
  run.language = text(report, "language");
  run.cadence = text(report, "cadence");
  run.direct_option = text(report, "direct_option");
  run.steps = count(report, "steps", 0);
  run.requested = count(report, "requested", 0);
  run.has_fu = flag(report, "has_fu");
  run.has_lu = flag(report, "has_lu");
}

void read_tuning(const Stored& report, RunFigures& run) {
  run.compress = flag(report, "compress");
  run.rounded = flag(report, "rounded");
  run.raw_bytes = figure(report, "raw_bytes");
  run.stored_bytes = figure(report, "stored_bytes");
  const Stored& tuning = member(report, "tuning", &Stored::is_object, "an object");
  for (const Stored& each : member(tuning, "settings", &Stored::is_array, "a list")) {
    run.tried.push_back({flag(each, "direct"), figure(each, "piece_bytes"),
                         count(each, "writes", 1), count(each, "trials", 0),
                         figure(each, "cost_seconds")});
  }
  run.chosen = count(tuning, "chosen", 0);
  if (run.chosen >= run.tried.size()) fail(Code::damaged, "'chosen' is out of range");
}

void read_learned(const Stored& report, RunFigures& run) {
  const Stored& learned = member(report, "learned", &Stored::is_object, "an object");
  run.measured = learned.contains("sources");
  const Stored& fields = member(learned, "fields", &Stored::is_object, "an object");
  for (const FieldFigures& each : run.fields) {
    if (run.measured || !fields.contains(each.name)) continue;
    const Stored& field = member(fields, each.name.c_str(), &Stored::is_object, "an object");
    const Stored& first = member(field, "first_change", &Stored::is_object, "an object");
    const Stored& last = member(field, "last_change", &Stored::is_object, "an object");
    run.learned.push_back({each.name, text(first, "previous"), text(first, "in"), text(last, "in"),
                           text(last, "next"), figure(field, "window")});
  }
}

RunFigures read_figures(const Stored& report) {
  RunFigures run{text(report, "stream"),          text(report, "mode"),
                 count(report, "ranks", 1),       count(report, "snapshots", 0),
                 count(report, "lost", 0),        figure(report, "buffer_bytes"),
                 flag(report, "check"),           flag(report, "direct"),
                 figure(report, "open_seconds"),  figure(report, "writer_cpu_seconds"),
                 figure(report, "sync_seconds"),  figure(report, "commit_wait_seconds"),
                 figure(report, "flush_seconds"), {}};
  for (const Stored& field : member(report, "fields", &Stored::is_array, "a list")) {
    run.fields.push_back({text(field, "name"), figure(field, "bytes"),
                          figure(field, "queued_at_lu"), figure(field, "taken_at_end"),
                          figure(field, "window_seconds"), figure(field, "write_seconds"),
                          figure(field, "waited_seconds"), figure(field, "copy_seconds"),
                          figure(field, "spilled_bytes")});
    run.fields.back().doubles = field.contains("doubles") && flag(field, "doubles");
    if (!field.contains("wrong_marks")) continue;  // The first release had no guard.
    run.fields.back().guarding = figure(field, "guard_seconds");
    run.fields.back().wrong_marks = flag(field, "wrong_marks");
  }
  run.nodes = count(report, "nodes", 1);
  run.files = count(report, "files", 1);
  run.file_system = text(report, "file_system");
  run.buffer_auto = report.contains("buffer_auto") && flag(report, "buffer_auto");
  if (report.contains("calls")) read_usage(report, run);
  if (report.contains("tuning")) read_tuning(report, run);
  if (report.contains("learned")) read_learned(report, run);
  return run;
}

RunFigures read_report(const std::string& given) {
  if (series::step_of(file_name(given))) {
    fail(Code::argument, "'{}' is a snapshot, which has no report; give its directory", given);
  }
  const std::string path =
      is_directory(given) ? (std::filesystem::path(given) / "report.json").string() : given;
  auto file = storage::File::open_if_present(path, O_RDONLY | O_NONBLOCK);
  if (!file) fail(Code::argument, "there is no '{}': a stream writes it when it closes", path);
  const auto damaged = [&](const std::exception& error) {
    return base::Failure(
        Code::damaged,
        fmt::format("'{}' is damaged or is not AP-IO's report: {:.300}", path, error.what()));
  };
  try {
    return read_figures(parse(*file));
  } catch (const Stored::exception& error) {
    throw damaged(error);
  } catch (const base::Failure& failure) {
    throw failure.code() == Code::damaged ? damaged(failure) : failure;
  }
}

struct Part {
  const char* key;
  const char* title;
  double seconds;
  std::optional<std::uint64_t> count = {};
};

// The parts add up to run.stalled(). A kind of call that the program never made is left out.
std::vector<Part> breakdown(const RunFigures& run) {
  if (!run.calls) {
    return {{"snapshots", "waits and copies", run.in_snapshots()},
            {"flush_and_close", "flush and close", run.flushing}};
  }
  std::vector<Part> parts;
  for (const CallKind& kind : call_kinds) {
    const KindFigures& figures = (*run.calls).*kind.figures;
    if (figures.count == 0 && figures.seconds == 0) continue;
    parts.push_back({kind.key, kind.title, figures.seconds, figures.count});
  }
  if (run.other_streams > 0) parts.push_back({"other_streams", "other streams", run.other_streams});
  return parts;
}

void print_summary(const RunFigures& run, const Output& output) {
  output.line(fmt::format("{}: {} of {} from {} in {}, {} lost", run.stream,
                          counted(run.snapshots, "snapshot"),
                          show_size(run.total(&FieldFigures::bytes)), counted(run.ranks, "rank"),
                          show_seconds(run.open), run.lost));
  output.line(fmt::format("hidden:  {} of the writer's {} ({})", show_seconds(run.hidden()),
                          show_seconds(run.busy()), show_share(run.hidden(), run.busy())));
  output.line(fmt::format("stalled: {}{} inside AP-IO ({} of the run)",
                          run.calls ? "" : "at least ", show_seconds(run.stalled()),
                          show_share(run.stalled(), run.open)));
  for (const Part& part : breakdown(run)) {
    output.line(fmt::format("  {:<18} {:>10} {:>6}{}", part.title, show_seconds(part.seconds),
                            show_share(part.seconds, run.open),
                            part.count ? "  " + counted(*part.count, "call") : ""));
  }
  output.line(
      fmt::format("these include: waiting for the writer {}, copying {}, guard {}, commits {}",
                  show_seconds(run.total(&FieldFigures::waiting)),
                  show_seconds(run.total(&FieldFigures::copying)),
                  show_seconds(run.total(&FieldFigures::guarding)), show_seconds(run.commit_wait)));
}

void print_tuning(const RunFigures& run, const Output& output) {
  if (run.compress && run.stored_bytes > 0) {
    output.line(fmt::format("compressed: {} to {}, a ratio of {:.2f}", show_size(run.raw_bytes),
                            show_size(run.stored_bytes), run.raw_bytes / run.stored_bytes));
  }
  const char* heading = "settings tried, with the cost of a snapshot:";
  for (const Tried& each : run.tried) {
    if (each.trials == 0) continue;
    if (heading != nullptr) output.line(std::exchange(heading, nullptr));
    output.line(fmt::format("  direct={:<4} piece={:<8} writes={:<2} {:>10}  {}{}",
                            each.direct ? "auto" : "off", fmt::format("{}KiB", each.piece / 1024),
                            each.writes, show_seconds(each.cost), counted(each.trials, "trial"),
                            &each == &run.tried[run.chosen] ? ", chosen" : ""));
  }
}

void print_fields(const RunFigures& run, Output& output) {
  const auto row = [&](const auto&... cells) {
    output.line(fmt::format("{:<12} {:>10} {:>10} {:>10} {:>10} {:>10} {:>10}", cells...));
  };
  row("field", "size", "window", "written in", "waited", "copied", "spilled");
  for (const FieldFigures& field : run.fields) {
    const double each = field.writing / std::max<double>(run.snapshots + run.lost, 1);
    row(field.name, show_size(field.bytes),
        field.queued_at_lu > 0 ? show_seconds(field.window) : "none", show_seconds(each),
        show_seconds(field.waiting), show_seconds(field.copying), show_size(field.spilled_bytes));
    output.item({{"name", field.name}, {"stalled_seconds", field.waiting + field.copying}});
  }
}

Json print_learned(const RunFigures& run, const Output& output) {
  if (run.measured) {
    output.line(
        "This run was measured. To place the marks where it saw the fields change, build with "
        "apio-cc --apio-auto, and give this report.json to --apio-costs.");
    output.line("");
  }
  Json marks = Json::array();
  if (run.learned.empty()) return marks;
  output.line("where the marks belong, by the segments in which the fields changed:");
  for (const LearnedField& field : run.learned) {
    output.line(fmt::format(
        "  {}: FU between '{}' and '{}', LU between '{}' and '{}', for a window of {} of a step",
        field.name, field.before_first, field.first, field.last, field.after_last,
        show_share(field.window, 1)));
    marks.push_back({{"field", field.name},
                     {"fu_between", Json::array({field.before_first, field.first})},
                     {"lu_between", Json::array({field.last, field.after_last})},
                     {"window", field.window}});
  }
  output.line("");
  return marks;
}

}  // namespace

bool report(const Request& request) {
  if (request.paths.size() != 1) {
    fail(Code::argument, "report takes one path, and got {}", request.paths.size());
  }
  const RunFigures run = read_report(request.paths[0]);
  Output output(request.json, "fields");
  print_summary(run, output);
  print_tuning(run, output);
  output.line("");
  print_fields(run, output);
  output.line("");
  const Json marks = print_learned(run, output);
  Json parts = Json::array();
  for (const Part& part : breakdown(run)) {
    parts.push_back({{"kind", part.key}, {"seconds", part.seconds}});
    if (part.count) parts.back()["count"] = *part.count;
  }
  Json advice = Json::array();
  for (const Advice& piece : advise(run)) {
    advice.push_back({{"topic", piece.topic}, {"fields", piece.fields}, {"text", piece.text}});
    output.line("- " + piece.text);
  }
  if (!run.calls) {
    output.line(
        "This report is from an older AP-IO, which did not time every call. Layouts, "
        "meshes and restores may have cost more than all of the above.");
  } else if (advice.empty()) {
    output.line("Nothing to change: at most 1% of the run was inside AP-IO.");
  }
  output.finish({{"stream", run.stream},
                 {"snapshots", run.snapshots},
                 {"lost", run.lost},
                 {"open_seconds", run.open},
                 {"writer_seconds", run.busy()},
                 {"hidden_seconds", run.hidden()},
                 {"stalled_seconds", run.stalled()},
                 {"stalled_share", run.open > 0 ? run.stalled() / run.open : 0},
                 {"all_calls_timed", run.calls.has_value()},
                 {"breakdown", parts},
                 {"marks", marks},
                 {"advice", advice}});
  return run.lost == 0;
}

}  // namespace apio::tool
