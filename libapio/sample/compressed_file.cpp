#include "sample/compressed_file.hpp"

#include <fcntl.h>

#include <cstring>
#include <deque>

#include "base/error.hpp"
#include "format/block_writer.hpp"
#include "format/codec.hpp"
#include "format/indexing.hpp"
#include "format/rounding.hpp"
#include "hdf5/layout.hpp"

namespace apio::sample {
namespace {

using format::Reader;
using format::Schema;
using format::whole;
using Advance = std::function<void(std::uint64_t)>;

// Much is read at once, since a tile has only a little of each granule that it touches.
constexpr std::uint64_t slab_size = std::uint64_t{32} << 20;

// A level's tiles are like its blocks, so that few reach into its gaps.
Schema in_tiles(Schema schema) {
  schema.subfiles.clear();
  for (format::Array& array : schema.arrays) {
    const format::Layout& layout = schema.layouts[array.layout];
    const std::size_t axes = layout.shape.size();
    base::Shape shape = layout.sparse() ? base::Shape(axes) : layout.shape;
    for (std::size_t box = 0; layout.sparse() && box < layout.box_count(); ++box) {
      for (std::size_t axis = 0; axis < axes; ++axis)
        shape[axis] = std::max(shape[axis], layout.row(box)[axes + axis]);
    }
    array.bound = {};  // The slabs are rounded as they are read, and then checked as they are.
    array.tile = format::tile_for(shape, array.cell_size());
    if (layout.sparse()) array.stored_tiles = format::tiles_touched(layout, array.tile);
  }
  format::use_deflate(schema);
  return schema;
}

// Reads an array in slabs of whole tiles, shows each to `visit`, and extends the checksum `sum`.
template <class Read, class Visit>
void read_slabs(const Schema& schema, std::size_t index, const Read& read, std::uint64_t& sum,
                const Visit& visit) {
  const format::Array& array = schema.arrays[index];
  const format::Layout& layout = schema.layout_of(index);
  const base::Shape slab =
      layout.sparse() ? array.tile
                      : format::slab_of(array.tile, layout.shape, slab_size / array.cell_size());
  const base::Pages buffer(base::volume(slab) * array.cell_size());
  const auto take = [&](const base::Box& box) {
    if (layout.sparse())
      format::fill_with_no_data(array.type, buffer.data(),
                                base::volume(box.count) * array.components);
    read(index, box, buffer.data());
    sum = base::checksum(buffer.data(), base::volume(box.count) * array.cell_size(), sum);
    visit(box, buffer.data());
    return true;
  };
  if (!layout.sparse()) format::for_each_tile(whole(layout.shape), slab, take);
  for (std::size_t tile = 0; layout.sparse() && tile < array.stored_tiles.size(); ++tile) {
    take(base::overlap(schema.block_box(index, tile), whole(layout.shape)));
  }
}

// Returns the checksum of the arrays' slabs.
std::uint64_t write_file(storage::File& file, const NewSnapshot& snapshot, const Schema& schema,
                         format::Plan& plan, const Advance& progress) {
  format::BlockWriter writer(plan.blocks[0]);

  std::uint64_t sum = 0;
  std::size_t next_block = 0;
  for (std::size_t index = 0; index < schema.arrays.size(); ++index) {
    const format::Array& array = schema.arrays[index];
    const auto read = [&](std::size_t, const base::Box& box, std::byte* out) {
      snapshot.read(index, box, out);
      format::round_numbers(array.type, snapshot.schema.arrays[index].bound, out,
                            base::volume(box.count) * array.cell_size());
    };
    std::vector<std::byte> tile;
    read_slabs(schema, index, read, sum, [&](const base::Box& slab, const std::byte* data) {
      format::for_each_tile(slab, array.tile, [&](const base::Box& box) {
        tile.assign(array.chunk_size, {});
        format::for_each_run(slab, format::Samples::all_of(box),
                             {tile.data(), array.tile, whole(array.tile).start}, array.cell_size(),
                             [&](std::uint64_t from, std::uint64_t size, std::byte* out,
                                 std::uint64_t) { std::memcpy(out, data + from, size); });
        writer.store(file, {{next_block++, 0, tile.data(), tile.size(), nullptr}});
        progress(base::volume(box.count) * array.cell_size());
        return true;
      });
    });
  }
  const std::uint64_t digest = digest_of(writer.finish(file));

  format::StepInfo info{snapshot.header.step, snapshot.header.time, {}, snapshot.header.tag};
  for (const auto& value : snapshot.values)
    info.values.insert(info.values.end(), value.begin(), value.end());
  plan.metadata.header.repacked_from = snapshot.header.repacked_from;
  plan.metadata.header.extracted_from = snapshot.header.extracted_from;
  sign(file, index_chunks(file, plan.metadata.write_unsigned(file, info)), digest);
  return sum;
}

void read_back(const storage::Path& path, const NewSnapshot& snapshot, std::uint64_t written,
               const Advance& progress) {
  Reader reader(path);
  const auto read = [&](std::size_t array, const base::Box& box, std::byte* out) {
    reader.read_packed(array, box, out);
  };
  std::uint64_t sum = 0;
  for (std::size_t array = 0; array < snapshot.schema.arrays.size(); ++array) {
    read_slabs(reader.schema(), array, read, sum, [&](const base::Box& slab, const auto*) {
      progress(base::volume(slab.count) * snapshot.schema.arrays[array].cell_size());
    });
  }
  bool same = sum == written;
  for (std::size_t i = 0; i < snapshot.values.size(); ++i) {
    same &= reader.read_value(i) == snapshot.values[i];
  }
  if (!same) base::fail(base::Code::io, "'{}' does not read back as it was written", path);
}

}  // namespace

std::uint64_t NewSnapshot::size() const {
  std::uint64_t bytes = 0;
  for (const format::Array& array : schema.arrays) {
    bytes += schema.layouts[array.layout].stored_cells() * array.cell_size();
  }
  return bytes;
}

NewSnapshot values_of(Source& source) {
  NewSnapshot snapshot;
  snapshot.header.step = source.header().step;
  snapshot.header.time = source.header().time;
  snapshot.schema.values = source.schema().values;
  for (std::size_t i = 0; i < source.schema().values.size(); ++i) {
    snapshot.values.push_back(source.read_value(i));
  }
  return snapshot;
}

CompressedFile::CompressedFile(NewSnapshot snapshot)
    : snapshot_(std::move(snapshot)),
      tiled_(in_tiles(snapshot_.schema)),
      plan_(hdf5::lay_out(tiled_)) {}

// write() asks for the same slabs, in the same order.
void CompressedFile::read_ahead() {
  const auto slabs = std::make_shared<std::deque<std::vector<std::byte>>>();
  std::uint64_t unused = 0;
  for (std::size_t array = 0; array < tiled_.arrays.size(); ++array) {
    read_slabs(tiled_, array, snapshot_.read, unused,
               [&](const base::Box& slab, const std::byte* data) {
                 slabs->emplace_back(
                     data, data + base::volume(slab.count) * tiled_.arrays[array].cell_size());
               });
  }
  snapshot_.read = [slabs](std::size_t, const base::Box&, std::byte* out) {
    std::copy(slabs->front().begin(), slabs->front().end(), out);
    slabs->pop_front();
  };
}

void CompressedFile::write(const storage::Path& path, const Advance& progress) {
  storage::File file(path, O_RDWR | O_CREAT | O_EXCL);
  const std::uint64_t written = write_file(file, snapshot_, tiled_, plan_, progress);
  file.sync();
  file.close();
  read_back(path, snapshot_, written, progress);
}

}  // namespace apio::sample
