// apio extract
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "catalog.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "extract_series.hpp"
#include "history.hpp"
#include "output.hpp"
#include "sample/extractor.hpp"

namespace apio::tool {
namespace {

using base::Code;
using base::fail;

constexpr std::chrono::milliseconds look_interval{200};

// Until the directory has a snapshot, or a job there has ended without one.
void wait_for_snapshots(const std::string& directory) {
  for (bool began = false, told = false; !interrupted();) {
    const bool live = series::in_use(directory);
    if (!series::list_steps(directory).empty()) return;
    if (!live && (began || storage::exists(directory + "/report.json"))) return;
    began |= live;
    if (!std::exchange(told, true))
      complain(fmt::format("waiting for a snapshot in '{}'", directory));
    std::this_thread::sleep_for(look_interval);
  }
}

// A selection that fits no snapshot is a wrong call, and leaves no trace.
void require_fit(sample::Extractor& extractor, const std::vector<std::string>& paths) {
  std::optional<base::Failure> misfit;
  for (auto path = paths.rbegin(); path != paths.rend(); ++path) {
    const auto failure = base::attempt([&] {
      format::Reader reader(*path);
      sample::StoredSource source(reader);
      extractor.plan(source);
    });
    if (!failure) return;
    if (!misfit && failure->code() == Code::argument) misfit = failure;
  }
  if (misfit) throw base::Failure(*misfit);
}

std::vector<std::string> choose_snapshots(const std::string& source, bool is_series,
                                          const sample::Selection& selection, bool more_may_come) {
  std::vector<std::string> paths = is_series ? read_series(source).paths : std::vector{source};
  const bool has_any = !paths.empty();
  const auto unwanted = [&](const std::string& path) {
    return !selection.steps.empty() &&
           !selection.has_step(is_series ? *series::step_of(file_name(path))
                                         : format::read_header(path).step);
  };
  paths.erase(std::remove_if(paths.begin(), paths.end(), unwanted), paths.end());
  if (!paths.empty() || more_may_come) return paths;
  fail(Code::argument, "'{}' holds no snapshots{}", source, has_any ? " of those steps" : "");
}

class Extraction {
 public:
  Extraction(bool json, sample::Extractor& extractor, TargetDirectory& place)
      : output_(json, "snapshots"), extractor_(extractor), place_(place) {}

  void add(const std::string& path) {
    const std::optional<format::Header> before = header_of(path);
    Json record = {{"source", path}};
    const auto failure = base::attempt([&] { extract(path, record); });
    if (failure) {
      // A running job may have removed it, or put another in its place.
      const std::optional<format::Header> after = header_of(path);
      const bool gone =
          vanished(path) || (after && (!before || before->identity() != after->identity()));
      const bool excused = gone || failure->code() == Code::argument;
      const std::string cause =
          gone ? fmt::format("'{}' went before it was read", path) : failure->what();
      record.update({{"status", excused ? "skipped" : write_status(*failure)}, {"cause", cause}});
      output_.line(fmt::format("not extracted: {}", cause));
      good_ &= excused;
    } else {
      ++done_;
    }
    ++count_;
    output_.item(record);
  }

  void add_all(const std::string& source, const sample::Selection& selection, bool follow) {
    Watch watch(source, place_);
    for (bool live = true; live && !interrupted();) {
      live = follow &&
             series::in_use(source);  // Before the look, so that the last one misses nothing.
      const Watch::News news = watch.look(live);
      abandon(news.abandoned);
      for (const std::int64_t step : news.fresh) {
        if (!interrupted() && selection.has_step(step))
          add(fmt::format("{}/{}", source, format::snapshot_name(step)));
      }
      if (live) std::this_thread::sleep_for(look_interval);
    }
    if (follow && !interrupted()) output_.line(fmt::format("no job is writing to '{}'", source));
  }

  Output& output() { return output_; }

  bool finish() {
    output_.attempt([&] { place_.series_file().refresh(); });
    if (count_ != 1) output_.line(fmt::format("{} of {} snapshots are extracted", done_, count_));
    const bool good = good_ && output_.problems().empty();
    output_.finish(
        {{"abandoned", abandoned_}, {"problems", output_.problems()}, {"extracted", good}});
    return good;
  }

 private:
  void abandon(const std::vector<std::int64_t>& steps) {
    if (steps.empty()) return;
    const std::string branch = set_aside(place_, steps);
    abandoned_.push_back({{"path", branch}, {"steps", steps}});
    output_.line(
        fmt::format("moved {} of another run to '{}'", counted(steps.size(), "extract"), branch));
  }

  // Those that the place has no sound copy of.
  void store_meshes(const sample::Extract& extract) {
    for (const auto& [id, mesh] : extract.meshes()) {
      if (stored_.count(id) > 0) continue;
      const storage::Path directory = place_.directory() / format::mesh_directory(id);
      if (!is_sound(directory / format::snapshot_name(0))) TargetDirectory(directory).put(mesh);
      stored_.insert(id);
    }
  }

  void extract(const std::string& path, Json& record) {
    format::Reader reader = open_snapshot(path);
    sample::StoredSource source(reader);
    const sample::Extract extract = extractor_.plan(source);
    const sample::NewSnapshot& snapshot = extract.snapshot;
    const std::int64_t step = snapshot.header.step;
    const storage::Path target = place_.path_of(step);
    const std::optional<format::Header> old = header_of(target);
    const bool same_source = old && old->extracted_from == snapshot.header.extracted_from;
    const bool present = same_source && is_sound(target) &&
                         format::Reader(target).schema().extract == snapshot.schema.extract;
    store_meshes(extract);
    if (!present) {
      place_.put(snapshot, [&](const storage::Path&) {
        if (old && !same_source) abandon({step});
        if (same_source) place_.series_file().drop(step);
      });
      output_.attempt([&] { place_.series_file().add({step}); });
    }
    const std::uint64_t bytes = format::read_header(target).file_size;
    record.update(
        {{"path", target.text()}, {"status", present ? "present" : "written"}, {"bytes", bytes}});
    describe(extract, record);
    output_.line(present ? fmt::format("'{}' is already there", target)
                         : fmt::format("'{}': {}", target, show_size(bytes)));
  }

  // The fields are printed whenever they differ from those of the extract before.
  void describe(const sample::Extract& extract, Json& record) {
    const format::Schema& schema = extract.snapshot.schema;
    std::vector<std::string> lines;
    record["fields"] = record["left_out"] = Json::array();
    for (const format::Array& array : schema.arrays) {
      const format::Layout& layout = schema.layouts[array.layout];
      if (array.holds_ids() || layout.level > 0) continue;
      const sample::Cut& cut = *extract.cuts[array.layout];
      Json field = {{"name", array.name}, {"shape", layout.shape}, {"stride", cut.samples.stride}};
      if (layout.sampling) field["start"] = layout.sampling->start;
      record["fields"].push_back(field);
      lines.push_back(fmt::format(
          "field {:<12} {}, {}", array.name, format::describe(layout.shape),
          cut.stride == 1 ? "in full detail" : fmt::format("at stride {}", cut.stride)));
    }
    for (const auto& [name, cause] : extract.left_out) {
      record["left_out"].push_back({{"name", name}, {"cause", cause}});
      lines.push_back(fmt::format("field {:<12} is left out: {}", name, cause));
    }
    if (lines == fields_) return;
    fields_ = lines;
    for (const std::string& line : lines) output_.line(line);
  }

  Output output_;
  sample::Extractor& extractor_;
  TargetDirectory& place_;
  std::vector<std::string> fields_;
  std::set<std::uint64_t> stored_;  // Meshes.
  Json abandoned_ = Json::array();
  std::uint64_t count_ = 0;
  std::uint64_t done_ = 0;
  bool good_ = true;
};

}  // namespace

bool extract(const Request& request, const sample::Selection& selection, bool follow) {
  if (request.paths.size() != 2) {
    fail(Code::argument, "extract takes a source and a destination, and got {}",
         counted(request.paths.size(), "path"));
  }
  const std::string source = without_last_slash(request.paths[0]);
  const std::string& destination = request.paths[1];
  // A job that is followed may be yet to make its directory.
  const bool is_series = (follow && !source.empty() && vanished(source)) || is_directory(source);
  if (follow && !is_series) fail(Code::argument, "--follow needs a directory, not '{}'", source);
  if (is_csv(destination)) {
    if (follow) fail(Code::argument, "--follow writes snapshots, and not a CSV file");
    sample::Extractor extractor(selection, true);
    const std::vector<std::string> paths = choose_snapshots(source, is_series, selection, false);
    require_fit(extractor, paths);
    return write_history(paths, extractor, destination, request.json);
  }
  check_destination(source, destination, "extracts need a directory of their own");
  require_only_extracts(destination);
  if (follow) {
    end_on_signals();
    wait_for_snapshots(source);
  }
  const std::vector<std::string> paths =
      choose_snapshots(source, is_series, selection, follow && series::in_use(source));
  sample::Extractor extractor(selection, false);
  require_fit(extractor, paths);

  TargetDirectory place(destination);
  require_only_extracts(destination);  // A job may have come and gone.
  Extraction extraction(request.json, extractor, place);
  extraction.output().attempt(
      [&] { is_series ? extraction.add_all(source, selection, follow) : extraction.add(source); });
  return extraction.finish();
}

}  // namespace apio::tool
