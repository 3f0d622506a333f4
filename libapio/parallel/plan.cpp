#include "parallel/plan.hpp"

#include <algorithm>
#include <map>

#include "format/codec.hpp"
#include "hdf5/layout.hpp"
#include "series/apply_bounds.hpp"
#include "transport/wire.hpp"

namespace apio::runtime {
namespace {

void add_levels(format::Schema& schema, const Layout& layout) {
  schema.layouts.push_back(layout.global);
  schema.layouts.insert(schema.layouts.end(), layout.finer.begin(), layout.finer.end());
}

// Each level has the mesh of the one before, refined.
void refine_meshes(format::Schema& schema) {
  for (std::size_t i = 0; i < schema.layouts.size(); ++i) {
    format::Layout& level = schema.layouts[i];
    if (level.level == 0 || !(level.mesh = schema.layouts[i - 1].mesh)) continue;
    for (double& spacing : level.mesh->spacing) spacing /= level.refinement;
  }
}

void note_mesh(Field& field, std::optional<format::Mesh>& mesh) {
  if (!mesh) return;
  field.mesh_moves = field.mesh_moves || mesh->moves ||
                     (field.planned_mesh && !field.planned_mesh->same_as(*mesh));
  mesh->moves = field.mesh_moves;
  field.planned_mesh = mesh;
}

// Also fills in what `mine` says of the contents, and for each array its PlannedBlock::field. Only
// the root's layouts have their boxes.
format::Schema make_schema(Contents& contents, RankPlan& mine, std::vector<std::uint64_t>& fields,
                           bool plans) {
  format::Schema schema;
  std::map<const Layout*, std::size_t> used;
  const auto add_arrays = [&](format::Array array, const std::shared_ptr<const Layout>& layout) {
    const auto [known, is_new] = used.try_emplace(layout.get(), schema.layouts.size());
    if (is_new) {
      add_levels(schema, *layout);
      if (layout->global.has_ids()) mine.lists.push_back(layout);
      auto& meshes = mine.meshes;
      if (layout->described && std::count(meshes.begin(), meshes.end(), layout->described) == 0) {
        meshes.push_back(layout->described);
      }
    }
    fields.insert(fields.end(), 1 + layout->finer.size(), fields.empty() ? 0 : fields.back() + 1);
    for (array.layout = known->second; schema.arrays.size() < fields.size(); ++array.layout) {
      schema.arrays.push_back(array);
    }
    return known->second;
  };
  for (Field& field : contents.fields()) {
    mine.costs.push_back(&field.history.costs);
    const std::size_t layout =
        add_arrays({field.name, field.stored_type, field.components}, field.layout);
    if (plans) note_mesh(field, schema.layouts[layout].mesh);
  }
  refine_meshes(schema);
  for (const auto& list : mine.lists) add_arrays({"", format::Type::i64, 1}, list);
  for (const Value& value : contents.values()) schema.values.push_back(value.stored);
  contents.annotations().add_to(schema);
  mine.values = schema.values;
  return schema;
}

void scatter_blocks(Team& team, const format::Plan& whole, RankPlan& mine) {
  std::vector<format::PlannedBlock> all;
  std::vector<int> counts;
  std::vector<int> starts;
  for (const auto& of_rank : whole.blocks) {
    starts.push_back(static_cast<int>(all.size()));
    counts.push_back(static_cast<int>(of_rank.size()));
    all.insert(all.end(), of_rank.begin(), of_rank.end());
  }
  int count = 0;
  MPI_Scatter(counts.data(), 1, MPI_INT, &count, 1, MPI_INT, 0, team.comm());
  mine.blocks.resize(count);
  const mpi::Bytes block(sizeof(format::PlannedBlock));
  MPI_Scatterv(all.data(), counts.data(), starts.data(), block, mine.blocks.data(), count, block, 0,
               team.comm());
}

// The first rank of each subfile writes its metadata.
void scatter_subfiles(Team& team, const format::Schema& schema, const format::Plan& whole,
                      RankPlan& mine) {
  struct Member {
    std::uint32_t subfile;
    std::uint32_t is_first;
  };
  for (const auto& metadata : whole.subfile_metadata)
    mine.subfiles.push_back({metadata.header.file_size, 0});
  std::vector<Member> members;
  for (std::size_t rank = 0; rank < whole.blocks.size(); ++rank) {
    std::uint64_t& writers = mine.subfiles[schema.subfiles[rank]].writers;
    members.push_back({schema.subfiles[rank], writers == 0});
    if (writers == 0 || has_data(whole.blocks[rank])) ++writers;
  }
  Member me{};
  MPI_Scatter(members.data(), 2, MPI_UINT32_T, &me, 2, MPI_UINT32_T, 0, team.comm());
  mine.subfile = me.subfile;
  if (team.root()) {
    mine.subfile_metadata = whole.subfile_metadata[me.subfile];
    for (int rank = 1; rank < team.size(); ++rank) {
      if (members[rank].is_first == 0) continue;
      const wire::Bytes bytes = wire::pack(whole.subfile_metadata[members[rank].subfile]);
      MPI_Send(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, 0, team.comm());
    }
  } else if (me.is_first != 0) {
    mine.subfile_metadata = wire::unpack<format::Metadata>(mpi::receive(team.comm(), 0, 0));
  }
}

}  // namespace

format::Schema schema_of(Contents& contents) {
  RankPlan unused;
  std::vector<std::uint64_t> fields;
  return make_schema(contents, unused, fields, false);
}

std::shared_ptr<RankPlan> make_plan(Team& team, Contents& contents,
                                    const transport::Sharing& sharing) {
  auto mine = std::make_shared<RankPlan>();
  mine->contents_version = contents.version();
  format::Schema schema;
  format::Plan whole;
  std::vector<std::uint64_t> fields;
  team.together([&] {
    schema = make_schema(contents, *mine, fields, true);
    schema.ranks = static_cast<std::size_t>(team.size());
    schema.subfiles = sharing.subfiles;
    if (!team.root()) return;
    if (contents.options().compresses()) format::use_deflate(schema);
    series::check_names(contents.options().bounds, schema);
    series::apply_bounds(contents.options().bounds, schema);
    whole = hdf5::lay_out(schema, sharing.nodes);
  });
  for (const auto& of_rank : whole.blocks) {
    for (const format::PlannedBlock& block : of_rank) mine->mean_bytes += block.size;
  }
  mine->mean_bytes /= team.size();
  MPI_Bcast(&mine->mean_bytes, 1, MPI_UINT64_T, 0, team.comm());
  scatter_blocks(team, whole, *mine);
  for (format::PlannedBlock& block : mine->blocks) block.field = fields[block.record.array];
  if (sharing.files > 1) scatter_subfiles(team, schema, whole, *mine);
  mine->metadata = std::move(whole.metadata);
  return mine;
}

}  // namespace apio::runtime
