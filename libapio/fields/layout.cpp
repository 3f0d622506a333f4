#include "fields/layout.hpp"

#include <cstring>
#include <numeric>
#include <utility>

#include "format/tiling.hpp"

namespace apio::runtime {
namespace {

using base::Code;
using base::fail;
using base::Shape;
using format::LayoutKind;

void check_inside(const base::Box& box, const Shape& shape, const char* start, const char* whole) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < 0 || box.count[axis] < 0) {
      fail(Code::argument, "{} or count is negative on {}", whole,
           format::describe_axis(axis, shape.size()));
    }
  }
  if (!format::fits(shape, 1)) {
    fail(Code::argument, "{} {} has more than 2^56 cells", whole, format::describe(shape));
  }
  // Where an empty box starts does not matter.
  if (std::count(box.count.begin(), box.count.end(), 0) != 0) return;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (box.start[axis] < 0 || box.count[axis] > shape[axis] - box.start[axis]) {
      fail(Code::argument, "on {}, {} {} and count {} reach outside {} {}",
           format::describe_axis(axis, shape.size()), start, format::shown_index(box.start[axis]),
           box.count[axis], whole, shape[axis]);
    }
  }
}

void read_box(Layout& layout, const BoxArguments& given) {
  if (given.ndims < 1 || given.ndims > format::most_dimensions) {
    fail(Code::argument, "ndims is {}, and must be 1 to {}", given.ndims, format::most_dimensions);
  }
  if (given.global_shape == nullptr || given.start == nullptr || given.count == nullptr) {
    fail(Code::argument, "global_shape, start and count must each have {} numbers, and not be NULL",
         given.ndims);
  }
  const bool ghosts = given.memory_shape != nullptr;
  if (ghosts != (given.memory_start != nullptr)) {
    fail(Code::argument, "memory_shape and memory_start must both be given, or both be NULL");
  }
  const auto axes = [&](const std::int64_t* first) { return Shape(first, first + given.ndims); };
  const Shape zeros(static_cast<std::size_t>(given.ndims));
  layout.global.shape = axes(given.global_shape);
  base::Box box{axes(given.start), axes(given.count)};
  LocalArray local{ghosts ? axes(given.memory_shape) : box.count,
                   {ghosts ? axes(given.memory_start) : zeros, box.count}};
  check_inside(box, layout.global.shape, "start", "global_shape");
  check_inside(local.box, local.shape, "memory_start", "memory_shape");
  if (base::volume(box.count) == 0) box = local.box = {zeros, zeros};
  layout.blocks = {{0, 0, box, std::make_shared<LocalArray>(local)}};
}

void gather_boxes(const Team& team, Layout& layout) {
  Shape mine = layout.box().start;
  mine.insert(mine.end(), layout.box().count.begin(), layout.box().count.end());
  layout.global.boxes = team.gather(mine);
}

void check_entries(const Team& team, std::int64_t count, const char* what) {
  if (count < 0 || !format::fits({count, team.size()}, 1)) {
    fail(Code::argument, "{} is {}, and must be 0 to 2^56 over the number of ranks", what, count);
  }
}

// Gives the layout one axis, along which the ranks' entries follow each other.
void put_in_rank_order(const Team& team, Layout& layout, std::int64_t count) {
  std::int64_t end = 0;
  MPI_Scan(&count, &end, 1, MPI_INT64_T, MPI_SUM, team.comm());
  layout.global.shape = {end};
  MPI_Bcast(layout.global.shape.data(), 1, MPI_INT64_T, team.size() - 1, team.comm());
  const LocalArray local{{count}, {{0}, {count}}};
  layout.blocks = {{0, 0, {{end - count}, {count}}, std::make_shared<LocalArray>(local)}};
  gather_boxes(team, layout);
}

class IdsSource final : public pipeline::Source {
 public:
  explicit IdsSource(std::shared_ptr<const Layout> layout) : layout_(std::move(layout)) {}

  std::uint64_t size() const override { return layout_->cells() * sizeof(std::int64_t); }

  void copy(std::uint64_t offset, std::size_t size, std::byte* out, pipeline::Store /*store*/,
            std::uint64_t* checksums) const override {
    const auto first = static_cast<std::int64_t>(offset / sizeof(std::int64_t));
    if (layout_->global.kind == LayoutKind::list) {
      std::memcpy(out, layout_->ids.data() + first, size);
    } else {
      auto* ids = reinterpret_cast<std::int64_t*>(out);
      std::iota(ids, ids + size / sizeof(std::int64_t), layout_->box().start[0] + first);
    }
    pipeline::for_each_granule(size, [&](std::size_t done, std::size_t length) {
      *checksums++ = base::checksum(out + done, length);
    });
  }

 private:
  std::shared_ptr<const Layout> layout_;
};

}  // namespace

std::uint64_t Layout::cells() const {
  std::uint64_t cells = 0;
  for (const Block& block : blocks) cells += base::volume(block.box.count);
  return cells;
}

std::shared_ptr<Layout> make_box_layout(Team& team, const BoxArguments& arguments) {
  auto layout = std::make_shared<Layout>();
  team.together([&] { read_box(*layout, arguments); });
  team.require_same("the global shape", format::describe(layout->global.shape));
  gather_boxes(team, *layout);
  team.together([&] {
    if (team.root()) format::check_tiling(layout->global);
  });
  return layout;
}

std::shared_ptr<Layout> make_list_layout(Team& team, std::int64_t count, const std::int64_t* ids) {
  auto layout = std::make_shared<Layout>();
  team.together([&] {
    check_entries(team, count, "count");
    if (ids != nullptr) layout->ids.assign(ids, ids + count);
  });

  // A rank with no entries may pass anything for its ids, and has no say in the kind.
  const std::int64_t mine[] = {count, ids != nullptr ? count : 0};
  std::int64_t totals[2] = {};
  MPI_Allreduce(mine, totals, 2, MPI_INT64_T, MPI_SUM, team.comm());
  const auto [entries, named] = totals;
  if (named != 0 && named != entries) {
    fail(Code::mismatch, "the ranks disagree: some give global_ids, and others give NULL");
  }
  layout->global.kind = named != 0 ? LayoutKind::list : LayoutKind::numbered;
  put_in_rank_order(team, *layout, count);
  return layout;
}

// The count need not be set yet, since a restart learns it from the snapshot.
std::shared_ptr<Layout> make_particle_layout(Team& team, const std::int64_t* count) {
  team.together([&] {
    if (count == nullptr) fail(Code::argument, "the pointer to the count of particles is NULL");
  });
  auto layout = std::make_shared<Layout>();
  layout->global.kind = LayoutKind::particles;
  layout->particles = count;
  put_in_rank_order(team, *layout, 0);
  return layout;
}

bool count_particles(Team& team, Layout& layout) {
  const std::int64_t count = *layout.particles;
  team.together([&] { check_entries(team, count, "the count of particles"); });
  bool changed = count != layout.box().count[0];
  MPI_Allreduce(MPI_IN_PLACE, &changed, 1, MPI_C_BOOL, MPI_LOR, team.comm());
  if (changed) put_in_rank_order(team, layout, count);
  return changed;
}

std::unique_ptr<pipeline::Source> ids_source(std::shared_ptr<const Layout> layout) {
  return std::make_unique<IdsSource>(std::move(layout));
}

}  // namespace apio::runtime
