#include "stream/file_set.hpp"

#include "base/error.hpp"
#include "format/parts.hpp"
#include "format/reader.hpp"
#include "format/series.hpp"

namespace apio::stream {

using format::snapshot_name;

std::string parts_of(const storage::Path& snapshot, std::int64_t step) {
  if (!storage::exists(snapshot)) return "";
  try {
    const format::Seal seal = format::read_seal(snapshot);
    // One that was repacked in place keeps its tag, in case a crash has left its old parts.
    const bool has_parts = seal.version == format::parts_version || seal.tag != 0;
    return has_parts && seal.step == step ? format::parts_name(step, seal.tag) : "";
  } catch (const base::Failure& failure) {
    if (failure.code() == base::Code::io) throw;
    return "";
  }
}

void remove_parts(const storage::Path& directory) {
  const std::optional<storage::Path> pinned = storage::pin_unless_link(directory);
  if (!pinned) return storage::remove(directory);
  for (const std::string& name : storage::list(*pinned)) storage::remove(*pinned / name);
  storage::remove_if_empty(directory);
}

void remove_temporary(const Paths& paths, const storage::Path& temporary) {
  const HiddenName name = HiddenName::parse(temporary.name()).value();
  if (name.is_directory) return remove_parts(temporary);
  // A rename that reports a failure may have happened, and then the parts are in use.
  if (!name.parts.empty() && storage::exists(temporary)) {
    storage::sync_directory(paths.directory);  // Or a power cut could give the file its name back.
    remove_parts(paths.file(name.parts));
    storage::sync_directory(paths.directory);
  }
  storage::remove(temporary);
}

void name_parts(const Paths& paths, const storage::Path& hidden, const format::Seal& seal) {
  // The own file's name says whose they are, so it must be durable first.
  storage::sync_directory(paths.directory);
  storage::rename(hidden, paths.file(format::parts_name(seal.step, seal.tag)));
  storage::sync_directory(paths.directory);
}

void remove_snapshot(const Paths& paths, std::int64_t step) {
  const storage::Path path = paths.file(snapshot_name(step));
  const std::string parts = parts_of(path, step);
  if (parts.empty()) return storage::remove(path);
  storage::rename(path, paths.deleted(parts));
  remove_temporary(paths, paths.deleted(parts));
}

storage::Path in_transit(const Paths& series, std::int64_t step) {
  return series.file(".apio-moving-" + snapshot_name(step));
}

void sync_move(const Paths& from, const Paths& to) {
  storage::sync_directory(to.directory);
  storage::sync_directory(from.directory);
}

void move_snapshot(const Paths& series, const Paths& from, const Paths& to, std::int64_t step) {
  const std::string name = snapshot_name(step);
  const storage::Path hidden = in_transit(series, step);
  if (storage::exists(from.file(name))) {
    if (parts_of(from.file(name), step).empty())
      return storage::rename(from.file(name), to.file(name));
    storage::rename(from.file(name), hidden);
  }
  if (!storage::exists(hidden)) return;
  sync_move(from, to);
  const std::string parts = parts_of(hidden, step);
  if (!parts.empty() && storage::exists(from.file(parts))) {
    storage::rename(from.file(parts), to.file(parts));
    sync_move(from, to);
  }
  storage::rename(hidden, to.file(name));
}

}  // namespace apio::stream
