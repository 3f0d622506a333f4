#include "format/reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "format/block_reader.hpp"
#include "format/tiling.hpp"

namespace apio::format {
namespace {

using base::Code;

// Far above what the most fields with the longest names take.
constexpr std::uint64_t largest_manifest = std::uint64_t{16} << 20;

[[noreturn]] void damaged(const std::string& path, std::string_view how) {
  base::fail(Code::damaged, "'{}' is damaged: {}", path, how);
}

bool inside(const Extent& part, const Extent& whole) {
  return part.offset >= whole.offset && part.offset <= whole.end() &&
         part.size <= whole.end() - part.offset;
}

// O_NONBLOCK, or a pipe with a snapshot's name would hold the caller for ever.
storage::File open_snapshot(const std::string& path) {
  return {path, O_RDONLY | O_NONBLOCK};
}

Seal read_seal_of(storage::File& file) {
  const storage::FileStatus status = file.status();
  const std::string& path = file.path();
  if (!status.regular) base::fail(Code::damaged, "'{}' is not a snapshot, nor a plain file", path);
  Seal seal;
  if (file.read(&seal, sizeof seal, seal_extent.offset) != sizeof seal) {
    base::fail(Code::damaged, "'{}' is truncated or is not an AP-IO snapshot: it has only {} bytes",
               path, status.size);
  }
  if (seal.magic != Seal().magic) {
    base::fail(Code::damaged, "'{}' is damaged or is not an AP-IO snapshot: it has no seal", path);
  }
  if (seal.own_checksum != seal.compute_checksum()) damaged(path, "its seal has a wrong checksum");
  if (seal.version != format_version) {
    base::fail(Code::mismatch, "'{}' has format version {}, and this AP-IO reads up to version {}",
               path, seal.version, format_version);
  }
  if (status.size != seal.file_size) {
    damaged(path, fmt::format("it {}: it has {} bytes, and was written with {}",
                              status.size < seal.file_size ? "is truncated" : "has grown",
                              status.size, seal.file_size));
  }
  return seal;
}

base::Box intersection(const base::Box& a, const base::Box& b) {
  base::Box both = a;
  for (std::size_t axis = 0; axis < a.start.size(); ++axis) {
    const std::int64_t end = std::min(a.start[axis] + a.count[axis], b.start[axis] + b.count[axis]);
    both.start[axis] = std::max(a.start[axis], b.start[axis]);
    both.count[axis] = std::max<std::int64_t>(end - both.start[axis], 0);
  }
  return both;
}

// Copies `part` of `block` to the place that `to` gives `box`, in the longest runs that are
// adjacent on both sides.
void copy_part(BlockReader& reader, const base::Box& block, const base::Box& part,
               const base::Box& box, const Destination& to, std::uint64_t cell_size) {
  struct Axis {
    std::uint64_t count, from_stride, to_stride, index;
  };
  std::vector<Axis> axes;  // Across runs, fastest first.
  std::uint64_t run = cell_size;
  std::uint64_t from = 0;
  std::uint64_t into = 0;
  std::uint64_t from_stride = cell_size;
  std::uint64_t to_stride = cell_size;
  for (std::size_t axis = part.count.size(); axis-- > 0;) {
    const auto count = static_cast<std::uint64_t>(part.count[axis]);
    from += static_cast<std::uint64_t>(part.start[axis] - block.start[axis]) * from_stride;
    into +=
        static_cast<std::uint64_t>(part.start[axis] - box.start[axis] + to.start[axis]) * to_stride;
    if (axes.empty() && from_stride == run && to_stride == run) {
      run *= count;
    } else {
      axes.push_back({count, from_stride, to_stride, 0});
    }
    from_stride *= static_cast<std::uint64_t>(block.count[axis]);
    to_stride *= static_cast<std::uint64_t>(to.shape[axis]);
  }
  // Runs are `close` when no gap between them can hold a whole granule.
  std::uint64_t span = run;
  bool close = true;
  for (const Axis& axis : axes) {
    close &= axis.count == 1 || axis.from_stride - span < granule_size;
    span += (axis.count - 1) * axis.from_stride;
  }
  const std::uint64_t end = from + span;
  for (bool more = true; more;) {
    reader.read(from, run, to.array + into, close ? end : 0);
    more = false;
    for (auto axis = axes.begin(); !more && axis != axes.end(); ++axis) {
      more = ++axis->index < axis->count;
      from += more ? axis->from_stride : -(axis->count - 1) * axis->from_stride;
      into += more ? axis->to_stride : -(axis->count - 1) * axis->to_stride;
      if (!more) axis->index = 0;
    }
  }
}

}  // namespace

Seal read_seal(const std::string& path) {
  storage::File file = open_snapshot(path);
  return read_seal_of(file);
}

Reader::Reader(const std::string& path, storage::Direct direct)
    : file_(open_snapshot(path)), direct_(direct), seal_(read_seal_of(file_)) {
  read_manifest();
  check_frame();
  read_tables();
}

storage::File& Reader::file_for(const Extent& block) {
  if (direct_ == storage::Direct::off || block.size < direct_read_size ||
      file_.cached(block.offset + block.size / 2)) {
    return file_;
  }
  // The name may be gone by now, or be another file's: a running job prunes and forks.
  if (!direct_file_) {
    base::attempt(
        [&] { direct_file_.emplace(path(), O_RDONLY | O_NONBLOCK, storage::Direct::automatic); });
    if (direct_file_ && direct_file_->status().inode == file_.status().inode) return *direct_file_;
    direct_ = storage::Direct::off;
    return file_;
  }
  return *direct_file_;
}

void Reader::read_raw(const Extent& extent, void* out) {
  if (file_.read(out, extent.size, extent.offset) != extent.size)
    damaged(path(), "it is truncated");
}

void Reader::read_manifest() {
  const Extent& extent = seal_.manifest;
  if (extent.size > largest_manifest || !inside(extent, {0, seal_.file_size})) {
    damaged(path(), "its manifest is out of bounds");
  }
  std::string text(extent.size, '\0');
  read_raw(extent, text.data());
  if (checksum(text.data(), text.size()) != seal_.manifest_checksum) {
    damaged(path(), "its manifest has a wrong checksum");
  }
  const auto failure =
      base::attempt([&] { format::read_manifest(text, seal_.file_size, schema_, places_); });
  if (failure) damaged(path(), fmt::format("its manifest is invalid: {}", failure->what()));
}

void Reader::check_frame() {
  const base::Pages buffer(granule_size);
  std::uint64_t sum = 0;
  for (const Extent& extent : frame_extents(places_.pools, seal_.file_size)) {
    for (std::uint64_t at = extent.offset; at < extent.end(); at += granule_size) {
      const std::size_t size = std::min<std::uint64_t>(granule_size, extent.end() - at);
      read_raw({at, size}, buffer.data());
      sum = chain_checksum(sum, buffer.data(), size);
    }
  }
  if (sum != seal_.frame_checksum) damaged(path(), "its metadata has a wrong checksum");
}

// The checksums show that these tables are what some program wrote, not that it was AP-IO.
void Reader::read_tables() {
  for (std::size_t i = 0; i < schema_.layouts.size(); ++i) {
    Layout& layout = schema_.layouts[i];
    const std::size_t axes = layout.shape.size();
    layout.boxes.resize(schema_.ranks * 2 * axes);
    read_raw({places_.boxes[i], layout.boxes.size() * sizeof(std::int64_t)}, layout.boxes.data());
    for (std::size_t rank = 0; rank < schema_.ranks; ++rank) {
      const base::Box box = layout.box(rank);
      for (std::size_t axis = 0; axis < axes; ++axis) {
        if (box.start[axis] < 0 || box.count[axis] < 0 ||
            box.count[axis] > layout.shape[axis] - box.start[axis]) {
          damaged(path(), "a box lies outside its array");
        }
      }
    }
    if (const auto failure = base::attempt([&] { check_tiling(layout, schema_.ranks); })) {
      damaged(path(), failure->what());
    }
  }

  slots_.resize(schema_.ranks * schema_.arrays.size());
  read_raw({places_.slots, slots_.size() * sizeof(Slot)}, slots_.data());
  const auto in_a_pool = [&](const Extent& extent) {
    return extent.size == 0 ||
           std::any_of(places_.pools.begin(), places_.pools.end(),
                       [&](const Extent& pool) { return inside(extent, pool); });
  };
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const std::uint64_t size =
        schema_.block_size(i % schema_.arrays.size(), i / schema_.arrays.size());
    if (slots_[i].data % base::page_size != 0 ||
        !in_a_pool({slots_[i].data, base::whole_pages(size)}) ||
        !in_a_pool({slots_[i].checksums, granules(size) * sizeof(std::uint64_t)})) {
      damaged(path(), "a block lies outside the pools");
    }
  }
}

Slot Reader::slot(std::size_t array, std::size_t rank) const {
  return slots_[rank * schema_.arrays.size() + array];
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
  read_raw({places_.values[index], bytes.size()}, bytes.data());
  return bytes;
}

void Reader::read_box(std::size_t array, const base::Box& box, const Destination& to) {
  const Layout& layout = schema_.layouts[schema_.arrays[array].layout];
  for (std::size_t rank = 0; rank < schema_.ranks; ++rank) {
    const base::Box block = layout.box(rank);
    const base::Box part = intersection(block, box);
    if (base::volume(part.count) == 0) continue;
    BlockReader reader(*this, array, rank);
    copy_part(reader, block, part, box, to, schema_.arrays[array].cell_size());
  }
}

std::string Reader::describe_block(std::size_t array, std::size_t rank) const {
  const Array& stored = schema_.arrays[array];
  const auto field = std::find_if(schema_.arrays.begin(), schema_.arrays.end(), [&](auto& other) {
    return !other.holds_ids() && other.layout == stored.layout;
  });
  const bool ids = stored.holds_ids() && field != schema_.arrays.end();
  const base::Box box = schema_.layouts[stored.layout].box(rank);
  return fmt::format("{}field '{}', block {} (start {}; count {})", ids ? "the ids of " : "",
                     ids ? field->name : stored.name, rank, fmt::join(box.start, ", "),
                     describe(box.count));
}

}  // namespace apio::format
