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
    if (!field.contains("wrong_marks")) continue;  // The first release had no guard.
    run.fields.back().guarding = figure(field, "guard_seconds");
    run.fields.back().wrong_marks = flag(field, "wrong_marks");
  }
  run.nodes = count(report, "nodes", 1);
  run.files = count(report, "files", 1);
  run.file_system = text(report, "file_system");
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

std::string percent(double subfile, double whole) {
  return fmt::format("{:.1f}%", whole > 0 ? 100 * subfile / whole : 0);
}

void print_summary(const RunFigures& run, const Output& output) {
  output.line(fmt::format("{}: {} of {} from {} in {}, {} lost", run.stream,
                          counted(run.snapshots, "snapshot"),
                          show_size(run.total(&FieldFigures::bytes)), counted(run.ranks, "rank"),
                          show_seconds(run.open), run.lost));
  output.line(fmt::format("hidden:  {} of the writer's {} ({})", show_seconds(run.hidden()),
                          show_seconds(run.busy()), percent(run.hidden(), run.busy())));
  output.line(
      fmt::format("stalled: {} ({} of the run): waiting {}, copying {}, guard {}, commits {}, "
                  "flush and close {}",
                  show_seconds(run.stalled()), percent(run.stalled(), run.open),
                  show_seconds(run.total(&FieldFigures::waiting)),
                  show_seconds(run.total(&FieldFigures::copying)),
                  show_seconds(run.total(&FieldFigures::guarding)), show_seconds(run.commit_wait),
                  show_seconds(run.flushing)));
}

void print_fields(const RunFigures& run, Output& output) {
  const auto row = [&](const auto&... cells) {
    output.line(fmt::format("{:<12} {:>10} {:>10} {:>10} {:>10} {:>10} {:>10}", cells...));
  };
  row("field", "size", "window", "written in", "waited", "copied", "spilled");
  for (const FieldFigures& field : run.fields) {
    const double each = field.writing / std::max<double>(run.snapshots + run.lost, 1);
    row(field.name, show_size(field.bytes),
        field.queued_at_lu > 0 ? show_seconds(field.window) : "no LU", show_seconds(each),
        show_seconds(field.waiting), show_seconds(field.copying), show_size(field.spilled_bytes));
    output.item({{"name", field.name}, {"stalled_seconds", field.waiting + field.copying}});
  }
}

}  // namespace

bool report(const Request& request) {
  if (request.paths.size() != 1) {
    fail(Code::argument, "report takes one path, and got {}", request.paths.size());
  }
  const RunFigures run = read_report(request.paths[0]);
  Output output(request.json, "fields");
  print_summary(run, output);
  output.line("");
  print_fields(run, output);
  output.line("");
  Json advice = Json::array();
  for (const Advice& piece : advise(run)) {
    advice.push_back({{"topic", piece.topic}, {"fields", piece.fields}, {"text", piece.text}});
    output.line("- " + piece.text);
  }
  if (advice.empty()) output.line("Nothing to change: no one cause stalled over 1% of the run.");
  output.finish({{"stream", run.stream},
                 {"snapshots", run.snapshots},
                 {"lost", run.lost},
                 {"open_seconds", run.open},
                 {"writer_seconds", run.busy()},
                 {"hidden_seconds", run.hidden()},
                 {"stalled_seconds", run.stalled()},
                 {"advice", advice}});
  return run.lost == 0;
}

}  // namespace apio::tool
