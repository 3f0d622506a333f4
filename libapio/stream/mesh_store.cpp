// A stored mesh is a series of one snapshot. So it is written, checked and repacked like any other.
#include "fields/mesh.hpp"
#include "format/reader.hpp"
#include "series/listing.hpp"
#include "stream/output.hpp"
#include "transport/sharing.hpp"

namespace apio::runtime {
namespace {

bool is_stored(Team& team, const storage::Path& directory) {
  const auto open = [&] { format::Reader(directory / format::snapshot_name(0)).check_subfiles(); };
  return !team.broadcast(team.root() && !base::attempt(open) ? "yes" : "").empty();
}

// A mesh is written at once, with its stream's settings for the file system.
Options options_for_mesh(const Options& stream) {
  Options options;
  options.mode = Mode::sync;
  options.buffer = 0;
  options.existing = Existing::replace;
  options.on_error = stream.on_error;
  options.direct = stream.direct;
  options.files = stream.files;
  options.stripe_size = stream.stripe_size;
  options.stripe_count = stream.stripe_count;
  return options;
}

}  // namespace

void store_mesh(Team& team, const Options& options, const storage::Path& directory,
                DescribedMesh& described) {
  const storage::Path place = directory / format::mesh_directory(described.mesh.id);
  if (is_stored(team, place)) return;

  if (team.root()) base::attempt([&] { transport::inherit_striping(directory, place); });
  Team own(team.comm(), team.stream_name());
  own.enter("storing a mesh");
  const Options plain = options_for_mesh(options);
  Contents contents(plain);
  for (MeshField& field : described.fields) {
    const auto count = static_cast<std::int64_t>(field.bytes.size() / format::size_of(field.type)) /
                       field.components;
    const Layout* layout = contents.add_layout(
        make_box_layout(own, {1, &field.total, &field.start, &count, nullptr, nullptr}));
    contents.add_field(own, field.name.c_str(), {field.bytes.data(), nullptr, nullptr, false},
                       static_cast<int>(field.type), field.components, layout);
  }
  Usage unreported(Clock::now());
  Output output(own, plain, contents, unreported, place, series::Role::mesh);
  output.start_series({});
  output.begin_step();
  output.open_step(0, 0);
  output.end_step();
}

}  // namespace apio::runtime
