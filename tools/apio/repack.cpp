// apio repack
#include <filesystem>
#include <set>

#include "catalog.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "format/names.hpp"
#include "format/tiles.hpp"
#include "output.hpp"
#include "sample/meshes.hpp"
#include "series/apply_bounds.hpp"
#include "series/snapshot_files.hpp"
#include "target_directory.hpp"

namespace apio::tool {
namespace {

namespace fs = std::filesystem;
using base::Code;
using base::fail;
using format::Header;
using format::Reader;

// A rounded copy is another snapshot, so it never takes the place of its source, nor the reverse.
std::uint64_t identity_of_copy(const Header& source, const Bounds& bounds) {
  if (!bounds.lossy()) return source.identity();
  const std::string text = describe_bits(bounds) + "," + describe_tolerances(bounds);
  return base::checksum(text.data(), text.size(), source.identity());
}

// A name is taken only from the same snapshot, repacked or not.
void require_free(const storage::Path& target, const Header& source, const Bounds& bounds) {
  const std::optional<Header> there = header_of(target);
  if (there ? there->identity() == identity_of_copy(source, bounds) : !storage::exists(target))
    return;
  fail(Code::exists, "'{}' exists, and is not the snapshot that would go there", target);
}

bool is_repacked(const storage::Path& path) {
  bool compressed = false;
  const auto failure = base::attempt([&] {
    Reader reader(path);
    const std::vector<format::Array>& arrays = reader.schema().arrays;
    compressed = arrays.empty() ? reader.header().repacked_from != 0 : arrays[0].tiled();
    if (compressed) require_sound(reader);
  });
  return compressed && !failure;
}

sample::NewSnapshot copy_of(Reader& source, const Bounds& bounds) {
  sample::StoredSource stored(source);
  sample::NewSnapshot copy = sample::values_of(stored);
  copy.schema = source.schema();
  series::check_names(bounds, copy.schema);
  series::apply_bounds(bounds, copy.schema);
  for (const format::Array& array : copy.schema.arrays) {
    if (array.bound.exact() || !source.schema().is_rounded(array.name)) continue;
    fail(Code::argument, "field '{}' of '{}' is rounded already, and the two errors would add up",
         array.name, source.path());
  }
  copy.header.repacked_from = identity_of_copy(source.header(), bounds);
  copy.header.extracted_from = source.header().extracted_from;
  copy.read = [&source](std::size_t array, const base::Box& box, std::byte* out) {
    source.read_packed(array, box, out);
  };
  return copy;
}

// Returns whether it had to write. What has the name there may be the source itself. The new file
// keeps that one's tag, so that after a crash it still names the subfiles that are yet to be
// removed.
bool store(Reader& source, TargetDirectory& place, const Bounds& bounds = {}) {
  const std::int64_t step = source.header().step;
  const storage::Path target = place.path_of(step);
  const std::optional<Header> old = header_of(target);
  const bool writes = !is_repacked(target);
  if (writes) {
    require_sound(source);
    sample::NewSnapshot copy = copy_of(source, bounds);
    copy.header.tag = old && old->step == step ? old->tag : 0;
    place.put(copy, [&](const storage::Path& temporary) {
      if (!old) return;
      if (format::read_header(target).own_checksum != old->own_checksum) {
        fail(Code::busy, "'{}' was replaced while it was being repacked", target);
      }
      fs::permissions(temporary.text(), fs::status(target.text()).permissions());
    });
  }
  const std::string name = series::subfiles_of(target, step);
  const storage::Path subfiles = place.directory() / name;
  if (!name.empty() && storage::exists(subfiles)) {
    storage::sync_directory(place.directory());  // An earlier call may have died before it did.
    series::remove_subfiles(subfiles);
  }
  return writes;
}

class Repacker {
 public:
  Repacker(bool json, bool in_place, Bounds bounds = {})
      : output_(json, "snapshots"), in_place_(in_place), bounds_(std::move(bounds)) {}

  void add_file(const std::string& path, const std::string& to) {
    output_.attempt([&] {
      TargetDirectory place(to);
      add_snapshot(path, place);
      if (!in_place_) place.series_file().refresh();
    });
  }

  void add_directory(const std::string& from, const storage::Path& to, bool is_branch = false) {
    output_.attempt([&] {
      TargetDirectory place(to);
      const Series series = read_series(from);
      for (const std::string& problem : series.problems) output_.problem(problem);
      for (const std::string& path : series.paths) add_snapshot(path, place);
      place.copy_record(from, "report.json");
      place.copy_record(from, series::branch_record_name);
      if (!is_branch || storage::exists(fs::path(from) / series::series_file_name)) {
        place.series_file().refresh();
      }
      for (const std::int64_t branch : series::branches(from)) {
        add_directory(series::branch_directory(series.directory, branch).text(),
                      series::branch_directory(place.directory(), branch), true);
      }
    });
  }

  bool finish() {
    if (count_ != 1) {
      output_.line(fmt::format("{} of {} snapshots are repacked: {} to {}", done_, count_,
                               show_size(bytes_before_), show_size(bytes_after_)));
    }
    const bool good = done_ == count_ && output_.problems().empty();
    output_.finish({{"problems", output_.problems()}, {"repacked", good}});
    return good;
  }

 private:
  // A snapshot restores without its mesh, so it goes ahead whatever becomes of that.
  void add_mesh(const std::string& snapshot, const format::Layout& layout,
                const std::string& target) {
    const std::uint64_t id = layout.mesh->id;
    const std::string found = sample::find_mesh(snapshot, id);
    const bool inherited = found != sample::mesh_path(directory_of(snapshot), id);
    const std::string to = in_place_   ? found
                           : inherited ? sample::find_mesh(target, id)
                                       : sample::mesh_path(directory_of(target), id);
    if (!meshes_.insert(fs::weakly_canonical(fs::absolute(to))).second) return;
    Reader mesh = sample::open_mesh(snapshot, layout);
    TargetDirectory place(directory_of(to));
    store(mesh, place);
  }

  void add_snapshot(const std::string& path, TargetDirectory& place) {
    Json record = {{"source", path}};
    std::string line;
    const auto failure = base::attempt([&] {
      Reader source = open_snapshot(path);
      const std::string target = place.path_of(source.header().step).text();
      require_free(target, source.header(), bounds_);
      for (const format::Layout& layout : source.schema().layouts) {
        if (layout.has_stored_mesh()) output_.attempt([&] { add_mesh(path, layout, target); });
      }
      const bool wrote = store(source, place, bounds_);
      const std::uint64_t bytes = format::read_header(target).file_size;
      record.update({{"path", target},
                     {"status", wrote ? "written" : "present"},
                     {"source_bytes", source.stored_size()},
                     {"bytes", bytes}});
      line = wrote ? fmt::format("'{}': {} to {}", target, show_size(source.stored_size()),
                                 show_size(bytes))
                   : fmt::format("'{}' is already repacked", target);
      bytes_before_ += source.stored_size();
      bytes_after_ += bytes;
      ++done_;
    });
    if (failure) {
      if (vanished(path)) return;
      record.update({{"status", write_status(*failure)}, {"cause", failure->what()}});
      line = fmt::format("not repacked: {}", failure->what());
    }
    ++count_;
    output_.line(line);
    output_.item(record);
  }

  Output output_;
  bool in_place_;
  Bounds bounds_;
  std::set<std::string> meshes_;  // Those already repacked, or tried.
  std::uint64_t count_ = 0;
  std::uint64_t done_ = 0;
  std::uint64_t bytes_before_ = 0;
  std::uint64_t bytes_after_ = 0;
};

bool repack_in_place(const Request& request) {
  if (request.paths.empty()) fail(Code::argument, "repack --in-place takes at least one path");
  const std::vector<Series> all = find_series(request.paths);
  for (const Series& series : all) {
    if (!series.directory.empty()) series::require_idle(series.directory);
    for (std::size_t i = 0; series.directory.empty() && i < series.paths.size(); ++i) {
      series::require_idle(directory_of(series.paths[i]));
      if (series::step_of(file_name(series.paths[i]))) continue;
      fail(Code::argument, "'{}' is not named as a snapshot; repack it into a directory",
           series.paths[i]);
    }
  }
  require_snapshots(all);
  Repacker repacker(request.json, true);
  for (const std::string& path : request.paths) {
    is_directory(path) ? repacker.add_directory(path, path)
                       : repacker.add_file(path, directory_of(path));
  }
  return repacker.finish();
}

}  // namespace

bool repack(const Request& request, bool in_place, const Bounds& bounds) {
  if (in_place && bounds.lossy()) {
    fail(Code::argument, "--in-place would leave no exact snapshot; round into another directory");
  }
  if (in_place) return repack_in_place(request);
  if (request.paths.size() != 2) {
    fail(Code::argument, "repack takes a source and a destination, or --in-place, and got {}",
         counted(request.paths.size(), "path"));
  }
  const std::string& source = request.paths[0];
  const std::string destination = without_last_slash(request.paths[1]);
  const std::vector<Series> all = find_series({source});
  require_snapshots(all);
  check_destination(source, destination, "use --in-place to replace it");
  for (const Series& series : all) {
    const std::string below = series.directory.substr(all[0].directory.size());
    for (const std::string& path : series.paths) {
      const std::optional<Header> header = header_of(path);
      if (!header) continue;
      require_free(fs::path(destination + below) / format::snapshot_name(header->step), *header,
                   bounds);
    }
  }
  Repacker repacker(request.json, false, bounds);
  is_directory(source) ? repacker.add_directory(source, destination)
                       : repacker.add_file(source, destination);
  return repacker.finish();
}

}  // namespace apio::tool
