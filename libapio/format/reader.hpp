// Reads a snapshot from its seal, with no HDF5 and no MPI. Nothing unverified is ever handed out,
// and memory does not grow with the size of the fields.
//
// Failures are Code::damaged for a file that is not a sound snapshot, Code::mismatch for one of a
// later format, and Code::io for the file system's. Each names the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/box.hpp"
#include "format/manifest.hpp"
#include "format/samples.hpp"
#include "format/schema.hpp"
#include "format/sealed_file.hpp"

namespace apio::format {

// Checks the seal and the file's size, and no more.
Seal read_seal(const storage::Path& path);

// One thread at a time.
//
// The schema has a row for each rank that wrote the snapshot. But a reader that is one of many may
// keep only the rows that it needs: it starts with none, and gets them from one that has all.
class Reader {
 public:
  enum class Rows : std::uint8_t { all, none };
  using Row = std::vector<std::int64_t>;

  // With all rows, it checks the whole of the snapshot's own file but its pools. Unless `direct`
  // is off, large blocks that are not in the page cache are read past it, which is faster.
  explicit Reader(const storage::Path& path, storage::Direct direct = storage::Direct::automatic,
                  Rows rows = Rows::all);

  const std::string& path() const { return own_->path(); }
  const storage::Path& location() const { return own_->location(); }
  const Seal& seal() const { return own_->seal(); }
  const Schema& schema() const { return schema_; }
  const Places& places() const { return places_; }
  // A chunked snapshot has each rank's box, but no blocks and no slots.
  bool chunked() const { return places_.chunked; }
  Slot slot(std::size_t array, std::size_t row) const;
  // With its parts.
  std::uint64_t stored_size() const;

  std::size_t writers() const { return writers_; }
  // The box of one of those, whose row this reader must have.
  base::Box box_of(std::size_t layout, std::size_t writer) const;
  std::size_t row_size() const;
  void append_row(std::size_t row, Row& to) const;
  // Rows must come in order. It keeps one that is `writer`'s, or that touches a wanted box.
  using Wanted = std::vector<std::pair<std::size_t, base::Box>>;  // With its layout.
  void offer_row(const std::int64_t* row, std::size_t writer, const Wanted& wanted);

  // Indices into the schema's arrays.
  std::optional<std::size_t> find_field(std::string_view name) const;
  std::size_t ids_of(std::size_t layout) const;  // Of a list layout.

  std::vector<std::byte> read_value(std::size_t index);
  // Reads the granules or chunks that the samples, which lie inside the array, touch, and no
  // others. After a failure, part of the destination may have changed.
  void read_samples(std::size_t array, const Samples& samples, const Destination& to);
  void read_box(std::size_t array, const base::Box& box, const Destination& to) {
    read_samples(array, Samples::all_of(box), to);
  }

  // The files with blocks are the parts, or else the snapshot's own. A part is checked as it is
  // opened, and only the last is kept open.
  std::size_t data_files() const { return std::max<std::size_t>(places_.parts.size(), 1); }
  std::size_t data_file_of(std::size_t row) const;
  const std::vector<Extent>& pools(std::size_t data_file) const;
  std::shared_ptr<SealedFile> open(std::size_t data_file);
  // Throws unless every part is there, and is this snapshot's.
  void check_parts();

  // "field 'p', block 3 (start 0, 32; count 32 x 32)"
  std::string describe_block(std::size_t array, std::size_t row) const;
  std::string describe_piece(std::size_t array, std::string_view kind, std::uint64_t number,
                             const base::Box& box) const;

 private:
  void read_manifest();
  void read_tables();
  void read_slots();
  std::size_t slots_in_a_row() const { return chunked() ? 0 : schema_.arrays.size(); }
  storage::Path path_of_part(std::size_t part) const;

  storage::Direct direct_;
  std::shared_ptr<SealedFile> own_;
  std::shared_ptr<SealedFile> part_;
  Schema schema_;
  Places places_;
  std::size_t writers_ = 0;
  std::vector<std::size_t> writer_of_row_;
  std::vector<Slot> slots_;  // [row][array]
};

}  // namespace apio::format
