#include "format/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "base/error.hpp"
#include "format/block_reader.hpp"
#include "format/chunk_reader.hpp"
#include "format/parts.hpp"
#include "format/tiling.hpp"

namespace apio::format {
namespace {

// Far above what the most fields with the longest names take.
constexpr std::uint64_t largest_manifest = std::uint64_t{16} << 20;

// Whatever `check` throws is damage, but for running out of memory.
template <class Check>
void or_damaged(const std::string& path, std::string_view what, const Check& check) {
  try {
    check();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    damaged(path, fmt::format("{}{}", what, error.what()));
  }
}

}  // namespace

Seal read_seal(const storage::Path& path) {
  return SealedFile(path, storage::Direct::off).seal();
}

Reader::Reader(const storage::Path& path, storage::Direct direct, Rows rows)
    : direct_(direct), own_(std::make_shared<SealedFile>(path, direct)) {
  read_manifest();
  writers_ = schema_.ranks;
  if (rows == Rows::none) {
    schema_.ranks = 0;
    return;
  }
  own_->check_frame(places_.pools);
  read_tables();
}

void Reader::read_manifest() {
  const Extent& extent = seal().manifest;
  if (extent.size > largest_manifest || !extent.inside({0, seal().file_size})) {
    damaged(path(), "its manifest is out of bounds");
  }
  std::string text(extent.size, '\0');
  own_->read(extent, text.data());
  if (checksum(text.data(), text.size()) != seal().manifest_checksum) {
    damaged(path(), "its manifest has a wrong checksum");
  }
  or_damaged(path(), "its manifest is invalid: ", [&] {
    format::read_manifest(text, seal().file_size, schema_, places_);
  });
  if (places_.parts.empty() == (seal().version == parts_version) ||
      chunked() != (seal().version == chunked_version)) {
    damaged(path(), "its manifest and its version disagree on where its data is");
  }
  if (schema_.extract.has_value() != (seal().extracted_from != 0)) {
    damaged(path(), "its manifest and its seal disagree on whether it is an extract");
  }
}

// The checksums show that these tables are what some program wrote, not that it was AP-IO.
void Reader::read_tables() {
  for (std::size_t i = 0; i < schema_.layouts.size(); ++i) {
    Layout& layout = schema_.layouts[i];
    const std::size_t axes = layout.shape.size();
    layout.boxes.resize(schema_.ranks * 2 * axes);
    own_->read({places_.boxes[i], layout.boxes.size() * sizeof(std::int64_t)}, layout.boxes.data());
    for (std::size_t rank = 0; rank < schema_.ranks; ++rank) {
      const base::Box box = layout.box(rank);
      for (std::size_t axis = 0; axis < axes; ++axis) {
        if (box.start[axis] < 0 || box.count[axis] < 0 ||
            box.count[axis] > layout.shape[axis] - box.start[axis]) {
          damaged(path(), "a box lies outside its array");
        }
      }
    }
    or_damaged(path(), "", [&] { check_tiling(layout, schema_.ranks); });
  }

  if (!places_.parts.empty()) {
    schema_.parts.resize(schema_.ranks);
    own_->read({places_.parts_of_ranks, schema_.ranks * sizeof(std::uint32_t)},
               schema_.parts.data());
    if (*std::max_element(schema_.parts.begin(), schema_.parts.end()) >= data_files()) {
      damaged(path(), "a block lies in a part that it does not have");
    }
  }

  if (!chunked()) read_slots();
  writer_of_row_.resize(schema_.ranks);
  std::iota(writer_of_row_.begin(), writer_of_row_.end(), 0);
}

void Reader::read_slots() {
  slots_.resize(schema_.ranks * schema_.arrays.size());
  own_->read({places_.slots, slots_.size() * sizeof(Slot)}, slots_.data());
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const std::size_t rank = i / schema_.arrays.size();
    const std::vector<Extent>& its = pools(data_file_of(rank));
    const auto in_a_pool = [&](const Extent& extent) {
      return extent.size == 0 || std::any_of(its.begin(), its.end(), [&](const Extent& pool) {
               return extent.inside(pool);
             });
    };
    const std::uint64_t size = schema_.block_size(i % schema_.arrays.size(), rank);
    if (slots_[i].data % base::page_size != 0 ||
        !in_a_pool({slots_[i].data, base::whole_pages(size)}) ||
        !in_a_pool({slots_[i].checksums, granules(size) * sizeof(std::uint64_t)})) {
      damaged(path(), "a block lies outside the pools");
    }
  }
}

Slot Reader::slot(std::size_t array, std::size_t row) const {
  return slots_[row * schema_.arrays.size() + array];
}

std::uint64_t Reader::stored_size() const {
  std::uint64_t size = seal().file_size;
  for (const PartPlaces& part : places_.parts) size += part.size;
  return size;
}

base::Box Reader::box_of(std::size_t layout, std::size_t writer) const {
  const auto row = std::lower_bound(writer_of_row_.begin(), writer_of_row_.end(), writer);
  return schema_.layouts[layout].box(static_cast<std::size_t>(row - writer_of_row_.begin()));
}

// The writer, its data file, its box in each layout, and its slot for each array.
std::size_t Reader::row_size() const {
  std::size_t size = 2 + 2 * slots_in_a_row();
  for (const Layout& layout : schema_.layouts) size += 2 * layout.shape.size();
  return size;
}

void Reader::append_row(std::size_t row, Row& to) const {
  const auto add = [&](std::uint64_t number) { to.push_back(static_cast<std::int64_t>(number)); };
  add(writer_of_row_[row]);
  add(data_file_of(row));
  for (const Layout& layout : schema_.layouts) {
    const std::int64_t* box = &layout.boxes[row * 2 * layout.shape.size()];
    to.insert(to.end(), box, box + 2 * layout.shape.size());
  }
  for (std::size_t array = 0; array < slots_in_a_row(); ++array) {
    add(slot(array, row).data);
    add(slot(array, row).checksums);
  }
}

void Reader::offer_row(const std::int64_t* row, std::size_t writer, const Wanted& wanted) {
  const auto touches = [&](const Wanted::value_type& want) {
    const std::int64_t* start = row + 2;
    for (std::size_t i = 0; i < want.first; ++i) start += 2 * schema_.layouts[i].shape.size();
    const base::Box& box = want.second;
    const std::int64_t* count = start + box.start.size();
    for (std::size_t axis = 0; axis < box.start.size(); ++axis) {
      if (std::max(start[axis], box.start[axis]) >=
          std::min(start[axis] + count[axis], box.start[axis] + box.count[axis])) {
        return false;
      }
    }
    return true;
  };
  const auto its_writer = static_cast<std::size_t>(row[0]);
  if (its_writer != writer && std::none_of(wanted.begin(), wanted.end(), touches)) return;

  ++schema_.ranks;
  writer_of_row_.push_back(its_writer);
  if (!places_.parts.empty()) schema_.parts.push_back(static_cast<std::uint32_t>(row[1]));
  row += 2;
  for (Layout& layout : schema_.layouts) {
    layout.boxes.insert(layout.boxes.end(), row, row + 2 * layout.shape.size());
    row += 2 * layout.shape.size();
  }
  for (std::size_t array = 0; array < slots_in_a_row(); ++array, row += 2) {
    slots_.push_back({static_cast<std::uint64_t>(row[0]), static_cast<std::uint64_t>(row[1])});
  }
}

std::size_t Reader::data_file_of(std::size_t row) const {
  return places_.parts.empty() ? 0 : schema_.parts[row];
}

const std::vector<Extent>& Reader::pools(std::size_t data_file) const {
  return places_.parts.empty() ? places_.pools : places_.parts[data_file].pools;
}

// Beside the name, or if that is a link and has none there, beside the file itself.
storage::Path Reader::path_of_part(std::size_t part) const {
  const std::string parts = parts_name(seal().step, seal().tag);
  storage::Path directory = location().parent();
  if (std::error_code ignored;
      !storage::exists(directory / parts) && std::filesystem::is_symlink(path(), ignored)) {
    directory = std::filesystem::canonical(path(), ignored).parent_path();
  }
  return part_path(directory / parts, part);
}

std::shared_ptr<SealedFile> Reader::open(std::size_t data_file) {
  if (places_.parts.empty()) return own_;
  if (part_ && part_->seal().part == data_file) return part_;
  part_.reset();
  const storage::Path name = path_of_part(data_file);
  if (!storage::exists(name)) damaged(path(), fmt::format("its part '{}' is missing", name));
  auto part = std::make_shared<SealedFile>(name, direct_, true);
  const Seal& its = part->seal();
  if (its.tag != seal().tag || its.part != data_file ||
      its.file_size != places_.parts[data_file].size) {
    damaged(path(), fmt::format("'{}' is not its part {}", name, data_file));
  }
  part->check_frame(pools(data_file));
  return part_ = std::move(part);
}

void Reader::check_parts() {
  for (std::size_t part = 0; part < places_.parts.size(); ++part) open(part);
}

std::optional<std::size_t> Reader::find_field(std::string_view name) const {
  for (std::size_t i = 0; i < schema_.arrays.size(); ++i) {
    if (!schema_.arrays[i].holds_ids() && schema_.arrays[i].name == name) return i;
  }
  return std::nullopt;
}

std::size_t Reader::ids_of(std::size_t layout) const {
  for (std::size_t i = 0; i < schema_.arrays.size(); ++i) {
    if (schema_.arrays[i].holds_ids() && schema_.arrays[i].layout == layout) return i;
  }
  damaged(path(), "a list has no ids");
}

std::vector<std::byte> Reader::read_value(std::size_t index) {
  std::vector<std::byte> bytes(schema_.values[index].size());
  own_->read({places_.values[index], bytes.size()}, bytes.data());
  return bytes;
}

void Reader::read_samples(std::size_t array, const Samples& samples, const Destination& to) {
  if (chunked()) return ChunkReader(*this, array).read(samples, to);
  const Layout& layout = schema_.layouts[schema_.arrays[array].layout];
  const std::size_t axes = layout.shape.size();
  for (std::size_t rank = 0; rank < schema_.ranks; ++rank) {
    const std::int64_t* start = &layout.boxes[rank * 2 * axes];
    if (!samples.touch(start, start + axes)) continue;
    BlockReader block(*this, array, rank);
    for_each_run(layout.box(rank), samples, to, schema_.arrays[array].cell_size(),
                 [&](std::uint64_t from, std::uint64_t size, std::byte* out, std::uint64_t end) {
                   block.read(from, size, out, end);
                 });
  }
}

std::string Reader::describe_block(std::size_t array, std::size_t row) const {
  return describe_piece(array, "block", writer_of_row_[row],
                        schema_.layouts[schema_.arrays[array].layout].box(row));
}

std::string Reader::describe_piece(std::size_t array, std::string_view kind, std::uint64_t number,
                                   const base::Box& box) const {
  const Array& stored = schema_.arrays[array];
  const auto field = std::find_if(schema_.arrays.begin(), schema_.arrays.end(), [&](auto& other) {
    return !other.holds_ids() && other.layout == stored.layout;
  });
  const bool ids = stored.holds_ids() && field != schema_.arrays.end();
  return fmt::format("{}field '{}', {} {} (start {}; count {})", ids ? "the ids of " : "",
                     ids ? field->name : stored.name, kind, number, fmt::join(box.start, ", "),
                     describe(box.count));
}

}  // namespace apio::format
