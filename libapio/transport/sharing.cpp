#include "transport/sharing.hpp"

#include <fcntl.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "base/error.hpp"
#include "base/node.hpp"
#include "pipeline/pipeline.hpp"
#include "storage/client_cache.hpp"
#include "storage/lustre.hpp"

namespace apio::transport {
namespace {

static_assert(Options::most_files == format::most_subfiles);

constexpr std::uint32_t lustre_magic = 0x0BD00BD0;
// The largest folio that the page cache has on x86-64.
constexpr std::uint64_t least_boundary = std::uint64_t{2} << 20;

std::size_t count_files(const Options& options, std::size_t nodes) {
  if (options.files == Options::file_per_node) return std::min(nodes, format::most_subfiles);
  return options.files == Options::automatic_files ? 1 : static_cast<std::size_t>(options.files);
}

// A directory with no layout of its own shows the file system's, which is most often one stripe.
bool striping_is_chosen(const storage::Path& directory) {
  const auto mine = storage::lustre::default_striping(directory);
  if (!mine || mine->count == 0) return false;
  if (mine->count != 1) return true;
  storage::Path mount = directory.text();
  while (!mount.parent().empty() && mount.parent().text() != mount.text() &&
         storage::volume_of(mount.parent()).magic == lustre_magic) {
    mount = mount.parent();
  }
  const auto usual = storage::lustre::default_striping(mount);
  return mount.text() == directory.text() || !usual || usual->count != mine->count ||
         usual->size != mine->size;
}

// One file on one target would take all ranks' data through one server.
void set_striping(const storage::Path& directory, const Options& options) {
  int count = options.stripe_count;
  if (count == 0 && (options.files == Options::automatic_files || options.files == 1)) {
    base::attempt([&] {
      if (!striping_is_chosen(directory)) count = storage::lustre::all_targets;
    });
  }
  const bool asked = options.stripe_size != 0 || options.stripe_count != 0;
  if (!asked && count == 0) return;
  const auto failure =
      base::attempt([&] { storage::lustre::set_striping(directory, options.stripe_size, count); });
  if (failure && asked) throw base::Failure(*failure);
}

// Whole nodes go to a file while there are enough of them. Beyond that, no file has two nodes.
std::vector<std::uint32_t> assign_subfiles(const Sharing& sharing) {
  const std::vector<std::uint32_t>& node_of = sharing.nodes.of_rank;
  const std::size_t nodes = sharing.node_count;
  std::vector<std::uint64_t> members(nodes);
  for (const std::uint32_t node : node_of) ++members[node];
  std::vector<std::uint64_t> first(nodes + 1);  // Of each node's files.
  for (std::size_t node = 0, ranks = 0; node < nodes; ++node) {
    ranks += members[node];
    const std::size_t done = node + 1;
    first[done] = sharing.files <= nodes
                      ? done * sharing.files / nodes
                      : done + (ranks - done) * (sharing.files - nodes) / (node_of.size() - nodes);
  }
  std::vector<std::uint64_t> seen(nodes);
  std::vector<std::uint32_t> subfiles;
  subfiles.reserve(node_of.size());
  for (const std::uint32_t node : node_of) {
    const std::uint64_t within = seen[node]++ * (first[node + 1] - first[node]) / members[node];
    subfiles.push_back(static_cast<std::uint32_t>(first[node] + within));
  }
  return subfiles;
}

}  // namespace

SystemKind prepare_directory(const storage::Path& directory, const Options& options) {
  const std::uint32_t magic = storage::volume_of(directory).magic;
  if (magic == storage::nfs_magic) return SystemKind::nfs;
  if (magic == 0x47504653) return SystemKind::gpfs;
  if (magic != lustre_magic) return SystemKind::other;
  set_striping(directory, options);
  return SystemKind::lustre;
}

void inherit_striping(const storage::Path& stream, const storage::Path& own) {
  if (storage::volume_of(stream).magic != lustre_magic) return;
  storage::make_directories(own);
  storage::lustre::copy_striping(stream, own);
}

// If the stripe size cannot be read, a guess is used: a wrong one costs only speed.
SystemFacts examine(SystemKind kind, const storage::Path& file) {
  const storage::Volume volume = storage::volume_of(file);
  SystemFacts facts{kind, volume.block_size, storage::has_stale_lengths(volume),
                    storage::File(file, O_PATH).direct_unit()};
  if (kind == SystemKind::lustre) {
    facts.unit = pipeline::largest_piece;  // A multiple of the usual stripes.
    base::attempt([&] { facts.unit = storage::lustre::stripe_size(file); });
  }
  return facts;
}

Sharing choose_sharing(const Options& options, const SystemFacts& system,
                       const std::vector<std::int64_t>& node_ids) {
  Sharing sharing;
  sharing.kind = system.kind;
  const bool cached =
      options.direct == storage::Direct::automatic && system.kind == SystemKind::gpfs;
  sharing.direct = cached ? storage::Direct::off : options.direct;

  std::unordered_map<std::int64_t, std::uint32_t> numbers;
  for (const std::int64_t id : node_ids) {
    const auto next = static_cast<std::uint32_t>(numbers.size());
    sharing.nodes.of_rank.push_back(numbers.try_emplace(id, next).first->second);
  }
  sharing.node_count = numbers.size();

  const std::uint64_t unit = base::whole_pages(std::max<std::uint64_t>(
      options.stripe_size != 0 && system.kind != SystemKind::lustre ? options.stripe_size
                                                                    : system.unit,
      1));
  const bool locks_whole_units =
      system.kind == SystemKind::lustre || system.kind == SystemKind::gpfs;
  if (sharing.direct != storage::Direct::off) sharing.nodes.direct_unit = system.direct_unit;
  sharing.nodes.boundary =
      std::lcm(locks_whole_units ? unit : std::lcm(unit, least_boundary), system.direct_unit);

  sharing.files = std::min(count_files(options, sharing.node_count), node_ids.size());
  sharing.remote_writers =
      sharing.node_count > 1 || static_cast<std::uint64_t>(node_ids[0]) != base::node_id();
  sharing.nodes.apart_from_root = sharing.remote_writers && sharing.files == 1;
  sharing.nodes.append = !system.stale_lengths || !sharing.remote_writers;
  sharing.made_by_root =
      sharing.files == 1 ? sharing.remote_writers : sharing.files < sharing.node_count;
  if (sharing.files > 1) sharing.subfiles = assign_subfiles(sharing);
  return sharing;
}

std::string_view name_of(SystemKind kind) {
  constexpr std::string_view names[] = {"other", "nfs", "lustre", "gpfs"};
  return names[static_cast<std::size_t>(kind)];
}

}  // namespace apio::transport
