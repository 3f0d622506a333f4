#include "format/snapshot_file.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/error.hpp"

namespace apio::format {

using base::Code;

void damaged(const storage::Path& path, std::string_view how) {
  base::fail(Code::damaged, "'{}' is damaged: {}", path, how);
}

// Without O_NONBLOCK, a named pipe in a snapshot's place would block the caller for ever.
SnapshotFile::SnapshotFile(const storage::Path& path, storage::Direct direct, bool is_subfile,
                           const Header* header)
    : file_(path, O_RDONLY | O_NONBLOCK), direct_(direct) {
  const storage::FileStatus status = file_.status();
  if (!status.regular) base::fail(Code::damaged, "'{}' is not a snapshot, nor a plain file", path);
  if (header != nullptr) {
    header_ = *header;
  } else if (file_.read(&header_, sizeof header_, header_extent.offset) != sizeof header_) {
    base::fail(Code::damaged, "'{}' is truncated or is not an AP-IO snapshot: it has only {} bytes",
               path, status.size);
  }
  if (!is_subfile && header_.magic == subfile_magic) {
    base::fail(Code::damaged, "'{}' is only a part of a snapshot; name its step-….h5", path);
  }
  if (header_.magic != (is_subfile ? subfile_magic : Header().magic)) {
    base::fail(Code::damaged, "'{}' is damaged or is not an AP-IO snapshot: it has no header",
               path);
  }
  if (header_.own_checksum != header_.compute_checksum()) {
    damaged(path, "its header has a wrong checksum");
  }
  if (header_.version < 1 || header_.version > current_version) {
    base::fail(Code::mismatch, "'{}' has format version {}, and this AP-IO reads up to version {}",
               path, header_.version, current_version);
  }
  if (status.size != header_.file_size) {
    damaged(path, fmt::format("it {}: it has {} bytes, and was written with {}",
                              status.size < header_.file_size ? "is truncated" : "has grown",
                              status.size, header_.file_size));
  }
}

void SnapshotFile::check_metadata(const std::vector<Extent>& areas) {
  const base::Pages buffer(granule_size);
  std::uint64_t sum = 0;
  for (const Extent& extent : metadata_extents(areas, header_.file_size)) {
    for (std::uint64_t at = extent.offset; at < extent.end(); at += granule_size) {
      const std::size_t size = std::min<std::uint64_t>(granule_size, extent.end() - at);
      read({at, size}, buffer.data());
      sum = chain_checksum(sum, buffer.data(), size);
    }
  }
  if (sum != header_.metadata_checksum) damaged(path(), "its metadata has a wrong checksum");
}

storage::File& SnapshotFile::file_for(const Extent& block) {
  if (direct_ == storage::Direct::off || block.size < direct_read_size ||
      file_.cached(block.offset + block.size / 2)) {
    return file_;
  }
  // The name may be gone by now, or be another file's: a running job prunes and branches.
  if (!direct_file_) {
    base::attempt([&] {
      direct_file_.emplace(location(), O_RDONLY | O_NONBLOCK, storage::Direct::automatic);
    });
    if (direct_file_ && direct_file_->status().inode == file_.status().inode) return *direct_file_;
    direct_ = storage::Direct::off;
    return file_;
  }
  return *direct_file_;
}

void SnapshotFile::read(const Extent& extent, void* out) {
  if (file_.read(out, extent.size, extent.offset) != extent.size) {
    damaged(path(), "it is truncated");
  }
}

}  // namespace apio::format
