#include "support/random.hpp"

#include "support/world.hpp"

namespace apio::test {

Axes random_shape(Random& shared, std::int64_t cells) {
  Axes global(shared.between(1, 4));
  std::int64_t rows = 1;
  for (std::size_t axis = 0; axis + 1 < global.size(); ++axis) {
    rows *= global[axis] = shared.between(1, 7);
  }
  global.back() = (cells / rows) + 1;
  return global;
}

// Cuts a random box on a random axis until each rank has one. A cut at an edge makes an empty box.
Cells random_box(Random& shared, Random& local, const Axes& global, int parts) {
  std::vector<Cells> boxes{{global, Axes(global.size(), 0), global}};
  while (static_cast<int>(boxes.size()) < parts) {
    Cells& box = boxes[shared.between(0, static_cast<int>(boxes.size()) - 1)];
    const auto axis = shared.between(0, static_cast<int>(global.size()) - 1);
    Cells rest = box;
    box.count[axis] = shared.between(0, box.count[axis]);
    rest.start[axis] += box.count[axis];
    rest.count[axis] -= box.count[axis];
    boxes.insert(boxes.begin() + shared.between(0, static_cast<int>(boxes.size())), rest);
  }

  Cells box = boxes[rank() % parts];
  if (local.one_in(2)) return box;
  for (const std::int64_t count : box.count) {
    const bool padded = !local.one_in(3);
    box.memory_start.push_back(padded ? local.between(0, 2) : 0);
    box.memory_shape.push_back(box.memory_start.back() + count +
                               (padded ? local.between(0, 1) : 0));
  }
  return box;
}

}  // namespace apio::test
