#include "series/snapshot_files.hpp"

#include "format/names.hpp"
#include "series/listing.hpp"
#include "storage/client_cache.hpp"

namespace apio::series {

using format::snapshot_name;

std::string subfiles_of(const storage::Path& snapshot, std::int64_t step) {
  if (!storage::exists(snapshot)) return "";
  const auto header = header_if_sound(snapshot);
  // One that was repacked in place keeps its tag, in case a crash has left its old subfiles.
  const bool has_any = header && header->tag != 0 && header->step == step;
  return has_any ? format::subfiles_name(step, header->tag) : "";
}

void remove_subfiles(const storage::Path& directory) {
  storage::forget_names(directory);  // A hidden name may have become a committed snapshot's.
  const std::optional<storage::Path> pinned = storage::pin_unless_link(directory);
  if (!pinned) return storage::remove(directory);
  for (const std::string& name : storage::list(*pinned)) storage::remove(*pinned / name);
  storage::remove_if_empty(directory);
}

void remove_temporary(const Paths& paths, const storage::Path& temporary) {
  const HiddenName name = HiddenName::parse(temporary.name()).value();
  if (name.is_directory) return remove_subfiles(temporary);
  // A rename that reports a failure may have happened, and then the subfiles are in use.
  if (!name.subfiles.empty()) storage::forget_names(temporary);
  if (!name.subfiles.empty() && storage::exists(temporary)) {
    // The rename that hid the snapshot must be durable before its subfiles go.
    storage::sync_directory(paths.directory);
    remove_subfiles(paths.file(name.subfiles));
    storage::sync_directory(paths.directory);
  }
  storage::remove(temporary);
}

void name_subfiles(const Paths& paths, const storage::Path& hidden, const format::Header& header) {
  // The hidden file's name ties these subfiles to it for clean-up, so it must be durable first.
  storage::sync_directory(paths.directory);
  storage::rename(hidden, paths.file(format::subfiles_name(header.step, header.tag)));
  storage::sync_directory(paths.directory);
}

void remove_snapshot(const Paths& paths, std::int64_t step) {
  const storage::Path path = paths.file(snapshot_name(step));
  const std::string subfiles = subfiles_of(path, step);
  if (subfiles.empty()) return storage::remove(path);
  storage::rename(path, paths.deleted(subfiles));
  remove_temporary(paths, paths.deleted(subfiles));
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
    if (subfiles_of(from.file(name), step).empty())
      return storage::rename(from.file(name), to.file(name));
    storage::rename(from.file(name), hidden);
  }
  if (!storage::exists(hidden)) return;
  sync_move(from, to);
  const std::string subfiles = subfiles_of(hidden, step);
  if (!subfiles.empty() && storage::exists(from.file(subfiles))) {
    storage::rename(from.file(subfiles), to.file(subfiles));
    sync_move(from, to);
  }
  storage::rename(hidden, to.file(name));
}

}  // namespace apio::series
