// Blocks that vary in number, owner and stored size: from the writers' records to the index, and
// back through AP-IO's reader and through HDF5.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <hdf5.h>

#include <cstring>
#include <filesystem>
#include <random>

#include "format/block_writer.hpp"
#include "format/codec.hpp"
#include "format/indexing.hpp"
#include "format/verify.hpp"
#include "hdf5/layout.hpp"

namespace apio::format {
namespace {

using Bytes = std::vector<std::byte>;

Bytes packed(const Bytes& array, const base::Shape& shape, const base::Box& box, std::size_t cell) {
  Bytes block(base::volume(box.count) * cell);
  for_each_run(whole(shape), Samples::all_of(box), {block.data(), box.count, whole(shape).start},
               cell, [&](std::uint64_t from, std::uint64_t size, std::byte* out, std::uint64_t) {
                 std::memcpy(out, &array[from], size);
               });
  return block;
}

class Blocks : public testing::TestWithParam<unsigned> {
 protected:
  ~Blocks() override { std::filesystem::remove(path); }

  std::int64_t up_to(std::int64_t most) { return 1 + static_cast<std::int64_t>(random() % most); }

  // Boxes of one shape, in any order and on any rank. Unless `even`, the last ones are cut short.
  Schema make_schema(bool even) {
    Schema schema{static_cast<std::size_t>(up_to(5)), {{}}, {}, {}, {}};
    Layout& layout = schema.layouts[0];
    base::Shape tile(up_to(3));
    for (std::int64_t& length : tile) {
      length = 1 + up_to(6);
      const std::int64_t tiles = up_to(tile.size() == 1 ? 1500 : 12);
      layout.shape.push_back(length * tiles + (even ? 0 : 1));
    }
    std::vector<base::Box> boxes{whole(base::Shape(tile.size()))};  // One is empty.
    for_each_tile(whole(layout.shape), tile, [&](const base::Box& box) {
      boxes.push_back(box);
      return true;
    });
    std::shuffle(boxes.begin(), boxes.end(), random);
    for (const base::Box& box : boxes) {
      layout.boxes.insert(layout.boxes.end(), box.start.begin(), box.start.end());
      layout.boxes.insert(layout.boxes.end(), box.count.begin(), box.count.end());
      layout.owners.push_back(random() % schema.ranks);
    }
    for (const char* name : {"a", "b", "c"}) {
      schema.arrays.push_back({name, all_types[random() % 5], static_cast<int>(up_to(3)), 0});
    }
    if (random() % 2 == 0) use_deflate(schema);
    return schema;
  }

  // The fewer `levels`, the better it compresses.
  std::vector<Bytes> write(const Schema& schema, Plan& plan, unsigned levels) {
    const base::Shape& shape = schema.layouts[0].shape;
    std::vector<Bytes> arrays;
    for (const Array& array : schema.arrays) {
      arrays.emplace_back(base::volume(shape) * array.cell_size());
      for (std::byte& byte : arrays.back()) byte = static_cast<std::byte>(random() % levels);
    }
    storage::File file(path, O_RDWR | O_CREAT | O_TRUNC);
    std::uint64_t digest = 0;
    for (const std::vector<PlannedBlock>& blocks : plan.blocks) {
      BlockWriter writer(blocks);
      for (std::size_t i = blocks.size(); i-- > 0;) {
        const BlockRecord& record = blocks[i].record;
        const Array& array = schema.arrays[record.array];
        if (blocks[i].size == 0) continue;
        Bytes bytes = packed(arrays[record.array], shape,
                             schema.block_box(record.array, record.block), array.cell_size());
        const std::size_t size = bytes.size();
        bytes.resize(base::whole_pages(size));
        writer.add({{i, 0, bytes.data(), size, nullptr}});
        writer.store(file, {{i, 0, bytes.data(), size, nullptr}});
      }
      digest += digest_of(writer.finish(file));
    }
    sign(file, index_chunks(file, plan.metadata.write_unsigned(file, {})), digest);
    return arrays;
  }

  void expect_stored(const std::vector<Bytes>& arrays, H5D_layout_t kind) {
    Reader reader(path);
    verify(reader,
           {[](const Fault& fault) { ADD_FAILURE() << fault.cause; }, [](std::uint64_t) {}});
    const base::Shape& shape = reader.schema().layouts[0].shape;
    const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      Bytes ours(arrays[i].size());
      reader.read_box(i, whole(shape), {ours.data(), shape, whole(shape).start});
      EXPECT_TRUE(ours == arrays[i]);

      Bytes theirs(arrays[i].size());
      const hid_t dataset =
          H5Dopen2(file, ("/fields/" + reader.schema().arrays[i].name).c_str(), H5P_DEFAULT);
      const hid_t type = H5Dget_type(dataset);
      const hid_t properties = H5Dget_create_plist(dataset);
      EXPECT_EQ(H5Pget_layout(properties), kind);
      EXPECT_GE(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, theirs.data()), 0);
      EXPECT_TRUE(theirs == arrays[i]);
      for (const hid_t id : {properties, type, dataset}) H5Idec_ref(id);
    }
    H5Fclose(file);
  }

  std::mt19937 random{GetParam()};
  std::string path = fmt::format("{}/apio-blocks-{}.h5", testing::TempDir(), getpid());
};

TEST_P(Blocks, OnePlanServesSnapshotsOfAnyStoredSize) {
  const bool even = GetParam() % 3 != 0;
  const Schema schema = make_schema(even);
  Plan plan = hdf5::lay_out(schema);
  for (const unsigned levels : {256U, 1U}) {
    expect_stored(write(schema, plan, levels), even ? H5D_CHUNKED : H5D_VIRTUAL);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Blocks, testing::Range(0U, 24U));

}  // namespace
}  // namespace apio::format
