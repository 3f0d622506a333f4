#include "stream/directory.hpp"

#include <fcntl.h>

#include <utility>

#include "format/names.hpp"
#include "storage/file.hpp"

namespace apio::stream {

Directory::Directory(Paths paths) : paths_(std::move(paths)) {
  storage::make_directories(paths_.directory);
}

Directory::~Directory() {
  base::attempt([&] {
    for (const std::string& name : storage::list(paths_.directory)) {
      if (name.rfind(".apio-" + paths_.run, 0) == 0) storage::remove(paths_.file(name));
    }
  });
}

std::optional<base::Failure> Directory::commit(const Snapshot& snapshot, bool has_blocks,
                                               std::optional<std::uint64_t> inode) {
  storage::File file(snapshot.temporary, has_blocks ? O_WRONLY : O_WRONLY | O_CREAT);
  if (inode && file.status().inode != *inode) {
    base::fail(base::Code::io, "'{}' was replaced while it was being written", file.path());
  }
  snapshot.plan->frame.write(file, snapshot.stamp);
  file.sync();
  file.close();
  storage::rename(snapshot.temporary, paths_.file(format::snapshot_name(snapshot.stamp.step)));
  return base::attempt([&] { storage::sync_directory(paths_.directory); });
}

}  // namespace apio::stream
