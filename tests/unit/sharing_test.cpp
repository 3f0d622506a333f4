// The rules for sharing files, on file systems and nodes that are only described.
#include "transport/sharing.hpp"

#include <gtest/gtest.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <random>
#include <set>

#include "format/tiling.hpp"
#include "hdf5/layout.hpp"
#include "hdf5/regions.hpp"
#include "storage/lustre.hpp"

namespace apio::transport {
namespace {

constexpr std::uint64_t mib = 1 << 20;

Sharing choose(const char* options, SystemFacts system, int nodes, int ranks) {
  std::vector<std::int64_t> ids(ranks);
  for (int rank = 0; rank < ranks; ++rank) ids[rank] = 1000 - (rank % nodes);
  return choose_sharing(parse_options("out", options, ""), system, ids);
}

TEST(Sharing, FollowsTheFileSystemAndTheNodes) {
  const SystemFacts nfs{SystemKind::nfs, mib};
  const SystemFacts lustre{SystemKind::lustre, 3 * mib};
  const SystemFacts gpfs{SystemKind::gpfs, 8 * mib};
  const SystemFacts other{SystemKind::other, 512};
  for (const SystemFacts& system : {nfs, lustre, other}) {
    EXPECT_EQ(choose("", system, 1, 8).files, 1U);
    EXPECT_EQ(choose("", system, 4, 8).files, 1U);
    EXPECT_EQ(choose("", system, 1000, 2000).files, 1U);
    EXPECT_TRUE(choose("", system, 4, 8).made_by_root);
    EXPECT_TRUE(choose("files=2", system, 4, 8).made_by_root);
    EXPECT_FALSE(choose("files=node", system, 4, 8).made_by_root);
    EXPECT_EQ(choose("files=node", system, 1000, 2000).files, 1000U);
    EXPECT_EQ(choose("", system, 4, 8).direct, storage::Direct::automatic);
  }
  EXPECT_EQ(choose("", gpfs, 4, 8).files, 1U);
  EXPECT_EQ(choose("", gpfs, 4, 8).direct, storage::Direct::off);
  EXPECT_EQ(choose("direct=on", gpfs, 4, 8).direct, storage::Direct::on);
  EXPECT_EQ(choose("files=20", other, 4, 8).files, 8U);

  EXPECT_EQ(choose("", nfs, 2, 2).nodes.boundary, 2 * mib);
  EXPECT_EQ(choose("", lustre, 2, 2).nodes.boundary, 3 * mib);
  EXPECT_EQ(choose("", gpfs, 2, 2).nodes.boundary, 8 * mib);
  EXPECT_EQ(choose("stripe_size=16M", other, 2, 2).nodes.boundary, 16 * mib);
}

format::Schema list_of(const std::vector<std::int64_t>& counts) {
  format::Schema schema{counts.size(), {{format::LayoutKind::box, {0}, {}}}, {}, {}, {}};
  format::Layout& layout = schema.layouts[0];
  for (const std::int64_t count : counts) {
    layout.boxes.insert(layout.boxes.end(), {layout.shape[0], count});
    layout.shape[0] += count;
  }
  schema.arrays = {{"a", format::Type::f64, 3}, {"b", format::Type::u8}, {"c", format::Type::f64}};
  return schema;
}

TEST(Sharing, NoTwoNodesEverShareAUnit) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::vector<std::int64_t> ids(1 + random() % 20);
    std::vector<std::int64_t> counts;
    for (std::int64_t& id : ids) {
      id = static_cast<std::int64_t>(random() % (1 + seed % 6));
      counts.push_back(random() % 4 == 0 ? 0 : static_cast<std::int64_t>(random() % 30000));
    }
    Options options;
    options.files = static_cast<std::int64_t>(1 + random() % 12);
    const std::uint64_t unit = (1 + random() % 5) << 16;
    const Sharing sharing = choose_sharing(options, {SystemKind::lustre, unit}, ids);
    format::Schema schema = list_of(counts);
    schema.subfiles = sharing.subfiles;
    const format::Plan plan = hdf5::lay_out(schema, sharing.nodes);

    std::map<std::pair<std::size_t, std::uint64_t>, std::int64_t> owners;  // By file and unit.
    std::map<std::size_t, std::set<std::int64_t>> nodes_of_file;
    for (std::size_t rank = 0; rank < ids.size(); ++rank) {
      const std::size_t file = sharing.subfiles.empty() ? 0 : sharing.subfiles[rank];
      const auto claim = [&](std::uint64_t offset, std::uint64_t size) {
        for (auto at = offset / unit; size > 0 && at <= (offset + size - 1) / unit; ++at) {
          EXPECT_EQ(owners.try_emplace({file, at}, ids[rank]).first->second, ids[rank]);
        }
      };
      // A part's first rank writes its metadata, while the other nodes write their blocks.
      if (!sharing.subfiles.empty() && nodes_of_file.count(file) == 0) {
        for (const auto& patch : plan.subfile_metadata[file].for_subfile(1)) {
          claim(patch.offset, patch.bytes.size());
        }
      }
      nodes_of_file[file].insert(ids[rank]);
      for (const format::PlannedBlock& block : plan.blocks[rank]) {
        claim(block.record.stored.offset, base::whole_pages(block.size));
        claim(block.record_offset, block.record_size());
      }
    }
    EXPECT_EQ(nodes_of_file.size(), std::min<std::size_t>(options.files, ids.size()));
    EXPECT_EQ(nodes_of_file.rbegin()->first + 1, sharing.files);
    for (const auto& [file, nodes] : nodes_of_file) {
      EXPECT_TRUE(nodes.size() == 1 || sharing.files < sharing.node_count);
    }
  }
}

TEST(Sharing, TheRootsMetadataSharesNoUnitWithAnotherNodesBlocks) {
  const Sharing sharing = choose_sharing({}, {SystemKind::nfs, mib}, {7, 7});
  const format::Plan plan = hdf5::lay_out(list_of({100, 100}), sharing.nodes);
  const std::uint64_t unit = sharing.nodes.boundary;
  for (const format::PlannedBlock& block : plan.blocks[0]) {
    for (const format::Patch& patch : plan.metadata.patches) {
      const std::uint64_t its = block.record.stored.offset / unit;
      EXPECT_TRUE(its < patch.offset / unit ||
                  its > (patch.offset + patch.bytes.size() - 1) / unit);
    }
  }
}

TEST(Regions, AreTiledByTheirBlocks) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    std::vector<base::Box> boxes{{{0, 0, 0}, {40, 50, 60}}};
    while (boxes.size() < 300) {
      base::Box& low = boxes[random() % boxes.size()];
      const std::size_t axis = random() % 3;
      base::Box high = low;
      low.count[axis] = static_cast<std::int64_t>(random() % (low.count[axis] + 1));
      high.start[axis] += low.count[axis];
      high.count[axis] -= low.count[axis];
      boxes.push_back(high);
    }
    const auto layout_of = [&](const std::vector<std::size_t>& ranks, const base::Box& whole) {
      format::Layout layout{format::LayoutKind::box, whole.count, {}};
      for (const std::size_t rank : ranks) {
        for (int axis = 0; axis < 3; ++axis) {
          layout.boxes.push_back(boxes[rank].start[axis] - whole.start[axis]);
        }
        layout.boxes.insert(layout.boxes.end(), boxes[rank].count.begin(), boxes[rank].count.end());
      }
      return layout;
    };
    std::vector<std::size_t> all(boxes.size());
    std::iota(all.begin(), all.end(), 0);
    std::uint64_t cells = 0;
    for (const auto& region :
         hdf5::cut_into_regions(layout_of(all, {{0, 0, 0}, {40, 50, 60}}), 7)) {
      EXPECT_LE(region.blocks.size(), 7U);
      EXPECT_NO_THROW(format::check_tiling(layout_of(region.blocks, region.box)));
      cells += base::volume(region.box.count);
    }
    EXPECT_EQ(cells, 40U * 50 * 60);
  }
}

// Its offsets are those of Lustre's lustre_user.h.
class Lustre : public testing::Test, public storage::FileSystem {
 protected:
  Lustre() { storage::use_file_system(this); }
  ~Lustre() override { storage::use_file_system(nullptr); }

  int volume(const storage::Path& /*path*/, storage::Volume& volume) override {
    volume = {0x0BD00BD0, 4096};
    return 0;
  }
  int get_attribute(const storage::Path& /*path*/, const char* name, std::string& value) override {
    value = layout;
    return std::strcmp(name, "lustre.lov") == 0 && !layout.empty() ? 0 : -ENODATA;
  }
  int set_attribute(const storage::Path& /*path*/, const char* /*name*/,
                    const std::string& value) override {
    layout = value;
    return 0;
  }

  void put(std::size_t offset, std::uint32_t number) {
    layout.resize(std::max(layout.size(), offset + 8));
    std::memcpy(&layout[offset], &number, sizeof number);
  }

  std::string layout;
};

TEST_F(Lustre, GetsTheStripingThatIsAskedFor) {
  EXPECT_EQ(prepare_directory("d", parse_options("out", "files=node", "")), SystemKind::lustre);
  EXPECT_EQ(layout, "");
  EXPECT_EQ(examine(SystemKind::lustre, "/").unit, 4 * mib);

  prepare_directory("d", parse_options("out", "stripe_size=8MiB,stripe_count=All", ""));
  const std::string sent = std::exchange(layout, "");
  put(0, 0x0BD10BD0);
  put(4, 1);
  put(24, 8 * mib);
  std::memset(&layout[28], 0xff, 4);
  EXPECT_EQ(sent, layout);
  EXPECT_EQ(examine(SystemKind::lustre, "/").unit, 8 * mib);
}

TEST_F(Lustre, OneFileIsStripedWidelyUnlessTheUserHasChosen) {
  const auto count = [] { return storage::lustre::default_striping("/d").value().count; };
  prepare_directory("/d", Options());
  EXPECT_EQ(count(), storage::lustre::all_targets);
  prepare_directory("/d", parse_options("out", "stripe_count=4", ""));
  prepare_directory("/d", Options());
  EXPECT_EQ(count(), 4);
  // The same single stripe everywhere is the file system's default.
  storage::lustre::set_striping("/d", mib, 1);
  prepare_directory("/d", Options());
  EXPECT_EQ(count(), storage::lustre::all_targets);
}

TEST_F(Lustre, AProgressiveLayoutCountsWithAllItsStripes) {
  put(0, 0x0BD60BD0);
  put(12, 3 << 16);
  const std::uint32_t sizes[] = {mib, 16 * mib, 12345};
  for (std::uint32_t i = 0; i < 3; ++i) {
    put(32 + (48 * i) + 4, i == 2 ? 0x40 : 0x10);
    put(32 + (48 * i) + 24, 200 + (32 * i));
    put(200 + (32 * i) + 24, sizes[i]);
  }
  EXPECT_EQ(storage::lustre::stripe_size("f"), 16 * mib);
  layout.resize(210);
  EXPECT_ANY_THROW(storage::lustre::stripe_size("f"));
}

}  // namespace
}  // namespace apio::transport
