// apio verify
#include "format/verify.hpp"

#include "catalog.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "output.hpp"
#include "sample/meshes.hpp"

namespace apio::tool {
namespace {

Json describe(const format::Fault& fault, format::Reader& reader) {
  const format::Schema& schema = reader.schema();
  Json record = {{"cause", fault.cause}};
  if (!fault.block) return record;
  const format::Array& array = schema.arrays[fault.block->array];
  // Damaged ids spoil every field of their layout.
  record["fields"] = Json::array();
  for (const format::Array& field : schema.arrays) {
    const bool spoiled = array.holds_ids() ? field.layout == array.layout : &field == &array;
    if (spoiled && !field.holds_ids()) record["fields"].push_back(field.name);
  }
  const base::Box box = reader.cells_of(*fault.block);
  record["ids"] = array.holds_ids();
  if (const format::Layout& layout = schema.layouts[array.layout]; layout.sparse())
    record["level"] = layout.level;
  record[array.tiled() ? "chunk" : "block"] = fault.block->block;
  record["start"] = box.start;
  record["count"] = box.count;
  return record;
}

// Nothing if the file has vanished.
std::optional<Json> verify_file(const std::string& path, sample::MeshChecker& meshes,
                                const Output& output) {
  Json record = {{"path", path}, {"status", "sound"}, {"faults", Json::array()}};
  const auto failure = base::attempt([&] {
    format::Reader reader(path);
    Progress progress("verifying " + file_name(path), reader.stored_size());
    const auto found = [&](const format::Fault& fault) {
      const base::Failure why = as_failure(path, fault);
      if (record["status"] != "damaged") record["status"] = read_status(why);
      record["faults"].push_back(describe(fault, reader));
      output.line(why.what());
    };
    if (const auto cause = misnamed(reader)) found({*cause, {}});
    format::verify(reader, {found, [&](std::uint64_t bytes) { progress.advance(bytes); }});
    for (const base::Failure& fault : meshes.faults_of(reader)) {
      if (record["faults"].empty()) record["status"] = read_status(fault);
      record["faults"].push_back({{"cause", fault.what()}, {"mesh", true}});
      output.line(fault.what());
    }
  });
  if ((failure || !record["faults"].empty()) && vanished(path)) return std::nullopt;
  if (failure) {
    record["status"] = read_status(*failure);
    record["faults"].push_back({{"cause", failure->what()}});
    output.line(failure->what());
  }
  if (record["faults"].empty()) output.line(fmt::format("'{}' is sound", path));
  return record;
}

}  // namespace

bool verify(const Request& request) {
  // Sound would be the wrong answer for a mistyped directory.
  const std::vector<Series> all = find_series(request.paths);
  require_snapshots(all);

  Output output(request.json, "snapshots");
  sample::MeshChecker meshes(require_sound);
  std::uint64_t checked = 0;
  std::uint64_t sound = 0;
  for (const Series& series : all) {
    for (const std::string& problem : series.problems) output.problem(problem);
    for (const std::string& path : series.paths) {
      const std::optional<Json> record = verify_file(path, meshes, output);
      if (!record) continue;
      ++checked;
      if (record->at("faults").empty()) ++sound;
      output.item(*record);
    }
  }
  const bool good = sound == checked && output.problems().empty();
  if (checked != 1) output.line(fmt::format("{} of {} snapshots are sound", sound, checked));
  output.finish({{"problems", output.problems()}, {"sound", good}});
  return good;
}

}  // namespace apio::tool
