// Reads a snapshot from its seal, with no HDF5 and no MPI. Nothing unverified is ever handed out,
// and memory does not grow with the size of the fields.
//
// Failures are Code::damaged for a file that is not a sound snapshot, Code::mismatch for one of a
// later format, and Code::io for the file system's. Each names the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/box.hpp"
#include "format/manifest.hpp"
#include "format/schema.hpp"
#include "format/seal.hpp"
#include "storage/file.hpp"

namespace apio::format {

constexpr std::size_t direct_read_size = std::size_t{4} << 20;

// Checks the seal and the file's size, and no more.
Seal read_seal(const std::string& path);

// Where a box goes in a local array.
struct Destination {
  std::byte* array;
  base::Shape shape;
  base::Shape start;
};

// One thread at a time.
class Reader {
 public:
  // Checks everything but the blocks and their checksums. Unless `direct` is off, large blocks that
  // are not in the page cache are read past it, which is faster.
  explicit Reader(const std::string& path, storage::Direct direct = storage::Direct::automatic);

  const std::string& path() const { return file_.path(); }
  const Seal& seal() const { return seal_; }
  const Schema& schema() const { return schema_; }
  const Places& places() const { return places_; }
  Slot slot(std::size_t array, std::size_t rank) const;

  // Indices into the schema's arrays.
  std::optional<std::size_t> find_field(std::string_view name) const;
  std::size_t ids_of(std::size_t layout) const;  // Of a list layout.

  std::vector<std::byte> read_value(std::size_t index);
  // Reads the granules that `box`, which lies inside the array, touches, and no others. After a
  // failure, part of the destination may have changed.
  void read_box(std::size_t array, const base::Box& box, const Destination& to);

  // The fastest way to that block, which may need whole pages.
  storage::File& file_for(const Extent& block);
  // The bytes as they are, which must all be there.
  void read_raw(const Extent& extent, void* out);
  // "field 'p', block 3 (start 0, 32; count 32 x 32)"
  std::string describe_block(std::size_t array, std::size_t rank) const;

 private:
  void read_manifest();
  void check_frame();
  void read_tables();

  storage::File file_;
  storage::Direct direct_;
  std::optional<storage::File> direct_file_;
  Seal seal_;
  Schema schema_;
  Places places_;
  std::vector<Slot> slots_;  // [rank][array]
};

}  // namespace apio::format
