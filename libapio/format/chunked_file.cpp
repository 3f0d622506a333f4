#include "format/chunked_file.hpp"

#include <fcntl.h>

#include <cstring>
#include <optional>

#include "base/threads.hpp"
#include "format/chunk.hpp"
#include "format/disk_image.hpp"
#include "format/draft.hpp"
#include "format/manifest.hpp"
#include "format/tiles.hpp"

namespace apio::format {
namespace {

using hdf5::checked;
using hdf5::Id;
using Progress = std::function<void(std::uint64_t)>;

// Much is read at once, since a chunk has only a little of each granule that it touches.
constexpr std::uint64_t slab_size = std::uint64_t{32} << 20;
constexpr std::size_t chunks_at_once = 16;

// Shows `visit` each slab of an array's chunks as `read` gives it. Extends `sum` by all of them.
template <class Read, class Visit>
void read_slabs(const Schema& schema, std::size_t array, const Read& read, std::uint64_t& sum,
                const Visit& visit) {
  const std::uint64_t cell_size = schema.arrays[array].cell_size();
  const base::Shape& shape = schema.layouts[schema.arrays[array].layout].shape;
  const base::Shape slab = slab_of(chunk_shape(shape, cell_size), shape, slab_size / cell_size);
  const base::Pages buffer(base::volume(slab) * cell_size);
  for_each_tile(whole(shape), slab, [&](const base::Box& box) {
    read(array, box, buffer.data());
    sum = checksum(buffer.data(), base::volume(box.count) * cell_size, sum);
    visit(box, buffer.data());
    return true;
  });
}

Dimensions with_components(const base::Shape& shape, const Array& array, int last) {
  Dimensions dimensions(shape.begin(), shape.end());
  if (array.components > 1) dimensions.push_back(static_cast<hsize_t>(last));
  return dimensions;
}

// The names that users read an array by. A layout's ids have one for each of its fields.
std::vector<std::string> names_of(const Schema& schema, std::size_t index) {
  const Array& array = schema.arrays[index];
  std::vector<std::string> names;
  if (!array.holds_ids()) names.push_back("/fields/" + array.name);
  if (needs_alias(array.name)) names.push_back(alias_of(index));
  for (const Array& field : schema.arrays) {
    if (!array.holds_ids() || field.holds_ids() || field.layout != array.layout) continue;
    names.push_back("/ids/" + field.name);
  }
  if (names.empty()) names.push_back(fmt::format("/apio/ids-{}", array.layout));
  return names;
}

class Writer {
 public:
  Writer(storage::File& file, const ChunkedSnapshot& snapshot, const Progress& progress)
      : file_(file),
        snapshot_(snapshot),
        schema_(snapshot.schema),
        progress_(progress),
        seal_(snapshot.seal),
        image_(file) {}

  // Returns the checksum of the arrays' slabs.
  std::uint64_t run() {
    const auto failure = base::attempt([&] {
      create();
      add_stamp();
      add_tables();
      for (std::size_t array = 0; array < schema_.arrays.size(); ++array) add_array(array);
      add_manifest();
      checked(H5Fflush(*hdf5_, H5F_SCOPE_LOCAL));  // Closing has no way to report a failure.
    });
    hdf5_.reset();
    image_.check();  // The cause of whatever HDF5 made of it.
    if (failure) throw base::Failure(*failure);
    close_seal();
    return sum_;
  }

 private:
  // With no time stamps, equal snapshots are equal files.
  static hid_t timeless(hid_t kind) {
    const hid_t properties = checked(H5Pcreate(kind));
    checked(H5Pset_obj_track_times(properties, false));
    return properties;
  }

  hid_t add_dataset(const std::string& name, hid_t type, const Dimensions& dimensions,
                    hid_t properties) {
    checked(H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER));
    return H5Dcreate2(*hdf5_, name.c_str(), type, make_space(dimensions), links_, properties,
                      H5P_DEFAULT);
  }

  void add_group(const char* name) {
    const Id group(H5Gcreate2(*hdf5_, name, links_, Id(timeless(H5P_GROUP_CREATE)), H5P_DEFAULT));
  }

  // A contiguous dataset, filled from `data` if there is any.
  Extent add_plain(const std::string& name, hid_t type, const Dimensions& dimensions,
                   const void* data) {
    const Id properties(timeless(H5P_DATASET_CREATE));
    checked(H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY));
    const Id dataset(add_dataset(name, type, dimensions, properties));
    const std::uint64_t size = H5Dget_storage_size(dataset);
    if (size == 0) return {};
    const Extent extent{H5Dget_offset(dataset), size};
    if (data != nullptr) image_.write_frame(extent, data);
    return extent;
  }

  void create() {
    checked(H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr));
    checked(H5Pset_char_encoding(links_, H5T_CSET_UTF8));
    const Id access(H5Pcreate(H5P_FILE_ACCESS));
    image_.attach(access);
    checked(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
    hdf5_.emplace(H5Fcreate("chunked", H5F_ACC_TRUNC, Id(timeless(H5P_FILE_CREATE)), access));
    for (const char* group : {"/apio", "/fields", "/ids", "/values", "/apio/boxes"}) {
      add_group(group);
    }
    const auto odd = [](const Array& array) { return needs_alias(array.name); };
    places_.aliases = std::any_of(schema_.arrays.begin(), schema_.arrays.end(), odd);
    if (places_.aliases) add_group(aliases_group);

    // Its first write allocates it.
    const Id seal(add_dataset("/apio/seal", H5T_STD_U64LE, {sizeof(Seal) / 8},
                              Id(timeless(H5P_DATASET_CREATE))));
    image_.skip_to(seal_extent.offset);
    checked(H5Dwrite(seal, H5T_STD_U64LE, H5S_ALL, H5S_ALL, H5P_DEFAULT, &seal_));
    if (H5Dget_offset(seal) != seal_extent.offset) fail_placing("the seal");
  }

  [[noreturn]] static void fail_placing(const char* what) {
    base::fail(base::Code::system, "this HDF5 does not put {} where AP-IO needs it", what);
  }

  void add_stamp() {
    seal_.version = chunked_version;
    const Id version(H5Acreate2(*hdf5_, "apio_format_version", H5T_STD_I32LE, make_space({}),
                                H5P_DEFAULT, H5P_DEFAULT));
    checked(H5Awrite(version, H5T_NATIVE_UINT64, &seal_.version));
    add_plain("/step", H5T_STD_I64LE, {}, &seal_.step);
    add_plain("/time", H5T_IEEE_F64LE, {}, &seal_.time);
    for (std::size_t i = 0; i < schema_.values.size(); ++i) {
      const Value& value = schema_.values[i];
      const Extent extent =
          add_plain("/values/" + value.name, hdf5_type(value.type),
                    {static_cast<hsize_t>(value.count)}, snapshot_.values[i].data());
      places_.values.push_back(extent.offset);
    }
  }

  void add_tables() {
    for (const Layout& layout : schema_.layouts) {
      const Extent extent =
          add_plain(fmt::format("/apio/boxes/{}", places_.boxes.size()), H5T_STD_I64LE,
                    {schema_.ranks, 2, layout.shape.size()}, layout.boxes.data());
      places_.boxes.push_back(extent.offset);
    }
    std::uint64_t rows = 0;
    for (const Array& array : schema_.arrays) {
      const base::Shape& shape = schema_.layouts[array.layout].shape;
      places_.chunks.push_back({chunk_shape(shape, array.cell_size()), rows});
      rows += base::volume(tile_counts(shape, places_.chunks.back().shape));
    }
    places_.chunk_table = add_plain("/apio/chunks", H5T_STD_U64LE, {rows, 3}, nullptr);
    if (rows > 0) places_.pools.push_back(places_.chunk_table);
  }

  void add_array(std::size_t index) {
    const Array& array = schema_.arrays[index];
    const base::Shape& shape = schema_.layouts[array.layout].shape;
    const base::Shape& unit = places_.chunks[index].shape;
    const Id properties(timeless(H5P_DATASET_CREATE));
    if (base::volume(shape) > 0) {  // HDF5 has no chunks for an array that is empty for good.
      const Dimensions chunk = with_components(unit, array, array.components);
      checked(H5Pset_chunk(properties, static_cast<int>(chunk.size()), chunk.data()));
      checked(H5Pset_shuffle(properties));
      checked(H5Pset_deflate(properties, deflate_level));
    }
    const std::vector<std::string> names = names_of(schema_, index);
    const Id dataset(add_dataset(names[0], hdf5_type(array.type),
                                 with_components(shape, array, array.components), properties));
    for (std::size_t i = 1; i < names.size(); ++i) {
      checked(H5Lcreate_hard(dataset, ".", *hdf5_, names[i].c_str(), links_, H5P_DEFAULT));
    }
    read_slabs(schema_, index, snapshot_.read, sum_, [&](const base::Box& slab, const auto* data) {
      std::vector<base::Box> boxes;
      for_each_tile(slab, unit, [&](const base::Box& box) {
        boxes.push_back(box);
        if (boxes.size() == chunks_at_once) add_chunks(dataset, index, slab, data, boxes);
        return true;
      });
      add_chunks(dataset, index, slab, data, boxes);
    });
  }

  // Takes `boxes`, which lie in `slab`.
  void add_chunks(hid_t dataset, std::size_t index, const base::Box& slab, const std::byte* data,
                  std::vector<base::Box>& boxes) {
    const Array& array = schema_.arrays[index];
    const base::Shape& unit = places_.chunks[index].shape;
    std::vector<std::vector<std::byte>> packed(boxes.size());
    base::share_out(boxes.size(), true, [&](std::uint64_t i, int) {
      std::vector<std::byte> chunk(base::volume(unit) * array.cell_size());
      for_each_run(slab, Samples::all_of(boxes[i]), {chunk.data(), unit, whole(unit).start},
                   array.cell_size(),
                   [&](std::uint64_t from, std::uint64_t size, std::byte* out, std::uint64_t) {
                     std::memcpy(out, data + from, size);
                   });
      packed[i] = pack(chunk, array.type);
    });
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      checked(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0,
                             with_components(boxes[i].start, array, 0).data(), packed[i].size(),
                             packed[i].data()));
      image_.check();
      add_row(packed[i]);
      progress_(base::volume(boxes[i].count) * array.cell_size());
    }
    boxes.clear();
  }

  // Chunks are neighbours, but where HDF5 has put a dataset or its index between them.
  void add_row(const std::vector<std::byte>& packed) {
    const ChunkEntry entry{image_.last_data(), checksum(packed.data(), packed.size(), rows_)};
    Extent& pool = places_.pools.back();
    if (entry.stored.size != packed.size() || entry.stored.offset < pool.end()) {
      fail_placing("a chunk");
    }
    if (entry.stored.offset == pool.end()) {
      pool.size += entry.stored.size;
    } else {
      places_.pools.push_back(entry.stored);
    }
    file_.write(&entry, sizeof entry, places_.chunk_table.offset + rows_++ * sizeof entry);
    seal_.digest += entry.checksum;
  }

  void add_manifest() {
    places_.chunked = true;
    const std::string text = write_manifest(schema_, places_);
    seal_.manifest = add_plain("/apio/manifest", H5T_STD_U8LE, {text.size()}, text.data());
    seal_.manifest_checksum = checksum(text.data(), text.size());
  }

  void close_seal() {
    if (file_.status().size < image_.end()) file_.write("", 1, image_.end() - 1);
    seal_.file_size = file_.status().size;
    const auto as_meant = [&](const Extent& extent, void* out) {
      image_.frame().read(extent.offset, extent.size, out);
    };
    seal_.frame_checksum = frame_checksum(as_meant, places_.pools, seal_.file_size);
    seal_.own_checksum = seal_.compute_checksum();
    file_.write(&seal_, sizeof seal_, seal_extent.offset);
  }

  storage::File& file_;
  const ChunkedSnapshot& snapshot_;
  const Schema& schema_;
  const Progress& progress_;
  Seal seal_;
  Places places_;
  std::uint64_t rows_ = 0;
  std::uint64_t sum_ = 0;
  DiskImage image_;
  const Id links_{H5Pcreate(H5P_LINK_CREATE)};
  std::optional<Id> hdf5_;
};

void read_back(const storage::Path& path, const ChunkedSnapshot& snapshot, std::uint64_t written,
               const Progress& progress) {
  Reader reader(path);
  const auto read = [&](std::size_t array, const base::Box& box, std::byte* out) {
    reader.read_box(array, box, {out, box.count, whole(box.count).start});
  };
  std::uint64_t sum = 0;
  for (std::size_t array = 0; array < snapshot.schema.arrays.size(); ++array) {
    read_slabs(snapshot.schema, array, read, sum, [&](const base::Box& slab, const auto*) {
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

std::uint64_t ChunkedSnapshot::size() const {
  std::uint64_t bytes = 0;
  for (const Array& array : schema.arrays) {
    bytes += base::volume(schema.layouts[array.layout].shape) * array.cell_size();
  }
  return bytes;
}

ChunkedSnapshot values_of(Reader& source) {
  ChunkedSnapshot snapshot;
  snapshot.seal.step = source.seal().step;
  snapshot.seal.time = source.seal().time;
  snapshot.schema.values = source.schema().values;
  for (std::size_t i = 0; i < source.schema().values.size(); ++i) {
    snapshot.values.push_back(source.read_value(i));
  }
  return snapshot;
}

void write_chunked(const storage::Path& path, const ChunkedSnapshot& snapshot,
                   const Progress& progress) {
  storage::File file(path, O_RDWR | O_CREAT | O_EXCL);
  const std::uint64_t written = Writer(file, snapshot, progress).run();
  file.sync();
  file.close();
  read_back(path, snapshot, written, progress);
}

}  // namespace apio::format
