// One file with a seal: a snapshot's own, or one of its parts. Failures are as in reader.hpp.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/seal.hpp"
#include "storage/file.hpp"

namespace apio::format {

constexpr std::size_t direct_read_size = std::size_t{4} << 20;

[[noreturn]] void damaged(const storage::Path& path, std::string_view how);

// `read` gives the bytes of an extent of the file.
std::uint64_t frame_checksum(const std::function<void(const Extent&, void*)>& read,
                             const std::vector<Extent>& pools, std::uint64_t file_size);

class SealedFile {
 public:
  // Checks the seal and the file's size, and no more.
  SealedFile(const storage::Path& path, storage::Direct direct, bool is_part = false);

  const std::string& path() const { return file_.path().text(); }
  const storage::Path& location() const { return file_.path(); }
  const Seal& seal() const { return seal_; }

  void check_frame(const std::vector<Extent>& pools);
  // The fastest way to that block, which may need whole pages.
  storage::File& file_for(const Extent& block);
  // The bytes as they are, which must all be there.
  void read(const Extent& extent, void* out);

 private:
  storage::File file_;
  storage::Direct direct_;
  std::optional<storage::File> direct_file_;
  Seal seal_;
};

}  // namespace apio::format
