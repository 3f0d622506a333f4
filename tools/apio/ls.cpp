// apio ls
#include <fmt/format.h>

#include "catalog.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "listing.hpp"
#include "output.hpp"
#include "sample/meshes.hpp"

namespace apio::tool {
namespace {

Listing list_file(const std::string& path, bool with_path, sample::MeshChecker& meshes) {
  format::Reader reader = open_snapshot(path);
  reader.check_subfiles();
  const format::Header& header = reader.header();
  Listing listing;
  const std::uint64_t bytes = reader.stored_size();
  listing.record = {{"path", path},
                    {"status", "ok"},
                    {"step", header.step},
                    {"time", to_json({format::Type::f64, header.time})},
                    {"ranks", reader.schema().ranks},
                    {"bytes", bytes},
                    {"files", reader.data_files()},
                    {"version", header.version}};
  if (const auto& options = reader.schema().extract) {
    listing.record["extract"] = *options;
    listing.lines.push_back("  extract " + *options);
  }
  listing.row = fmt::format("  {:>10} {:>16.10g} {:>6} {:>10}", header.step, header.time,
                            reader.schema().ranks, show_size(bytes));
  if (with_path) listing.row += "  " + path;
  add_contents(listing, reader);
  // Only viewers need the mesh. The snapshot restores without it.
  if (const std::vector<base::Failure> faults = meshes.faults_of(reader); !faults.empty()) {
    listing.record.update({{"status", read_status(faults[0])}, {"cause", faults[0].what()}});
    listing.row += fmt::format("\n  ! {}", faults[0].what());
  }
  return listing;
}

Json describe_branch(const Series& series) {
  Json record = {{"path", series.directory}, {"branch", *series.branch}};
  if (!series.branching) return record;
  const std::optional<std::int64_t>& restored = series.branching->restored_step;
  record["restored_step"] = restored ? Json(*restored) : Json();
  record["first_new_step"] = series.branching->first_new_step;
  return record;
}

std::string heading(const Series& series) {
  if (!series.branch) return series.directory + ":";
  const std::string branch = fmt::format("{}: branch {}", series.directory, *series.branch);
  if (!series.branching) return branch + ", with no record of where it forked";
  if (!series.branching->restored_step) {
    return fmt::format("{}, displaced by a new run that first wrote step {}", branch,
                       series.branching->first_new_step);
  }
  return fmt::format("{}, forked after step {}", branch, *series.branching->restored_step);
}

// The fields are printed whenever they differ from those of the snapshot before.
bool list_series(const Series& series, sample::MeshChecker& meshes, Output& output) {
  Progress progress("listing " + series.directory, series.paths.size());
  std::optional<std::vector<std::string>> fields;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::uint64_t bad = 0;
  std::uint64_t not_ok = 0;
  for (const std::string& path : series.paths) {
    progress.advance(1);
    Listing listing;
    if (const auto failure =
            base::attempt([&] { listing = list_file(path, series.directory.empty(), meshes); })) {
      if (vanished(path)) continue;
      ++bad;
      listing.record = {
          {"path", path}, {"status", read_status(*failure)}, {"cause", failure->what()}};
      listing.row = fmt::format("  ! {}", failure->what());
    } else if (fields != listing.lines) {
      fields = listing.lines;
      for (const std::string& field : *fields) output.line(field);
      output.line(fmt::format("  {:>10} {:>16} {:>6} {:>10}", "step", "time", "ranks", "size"));
    }
    ++count;
    not_ok += listing.record["status"] == "ok" ? 0 : 1;
    bytes += listing.record.value("bytes", std::uint64_t{0});
    listing.record["branch"] = series.branch ? Json(*series.branch) : Json();
    output.line(listing.row);
    output.item(listing.record);
  }
  if (!series.directory.empty()) {
    output.line(
        fmt::format("  {}, {}{}{}", counted(count, "snapshot"), show_size(bytes),
                    bad > 0 ? fmt::format("; {} cannot be used", bad) : "",
                    not_ok > bad ? fmt::format("; {} cannot be viewed", not_ok - bad) : ""));
  }
  return not_ok == 0;
}

}  // namespace

bool ls(const Request& request) {
  const std::vector<Series> all = find_series(with_streams_inside(request.paths));
  Output output(request.json, "snapshots");
  Json branches = Json::array();
  sample::MeshChecker meshes([](format::Reader&) {});
  bool good = true;
  for (const Series& series : all) {
    if (&series != all.data()) output.line("");
    if (!series.directory.empty()) output.line(heading(series));
    if (series.branch) branches.push_back(describe_branch(series));
    for (const std::string& problem : series.problems) output.problem(problem, "  ! ");
    good &= list_series(series, meshes, output);
  }
  output.finish({{"branches", branches}, {"problems", output.problems()}});
  return good && output.problems().empty();
}

}  // namespace apio::tool
