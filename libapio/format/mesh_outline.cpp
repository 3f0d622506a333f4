#include "format/mesh_outline.hpp"

#include <algorithm>

namespace apio::format {

void read_points(Reader& mesh, const PointSink& sink) {
  const std::size_t index = mesh.mesh_field(points_field, Type::f64, 3);
  constexpr std::int64_t at_once = 1 << 18;
  const std::int64_t total = mesh.schema().layout_of(index).shape[0];
  std::vector<double> points(3 * std::min(at_once, total));
  for (std::int64_t start = 0; start < total; start += at_once) {
    const std::int64_t count = std::min(at_once, total - start);
    mesh.read_packed(index, {{start}, {count}}, points.data());
    sink(points.data(), static_cast<std::size_t>(count));
  }
}

void Bounds::add(const double* points, std::size_t count) {
  for (std::size_t i = 0; i < 3 * count; ++i) {
    least[i % 3] = std::min(least[i % 3], points[i]);
    greatest[i % 3] = std::max(greatest[i % 3], points[i]);
  }
}

double Bounds::gap(const Bounds& other) const {
  const auto apart = [](double a, double b) { return a == b ? 0 : std::abs(a - b); };
  double gap = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    gap = std::max(
        {gap, apart(least[axis], other.least[axis]), apart(greatest[axis], other.greatest[axis])});
  }
  return gap;
}

double Bounds::longest_side() const {
  return std::max({0.0, greatest[0] - least[0], greatest[1] - least[1], greatest[2] - least[2]});
}

double Bounds::largest_coordinate() const {
  return std::max({0.0, greatest[0], greatest[1], greatest[2], -least[0], -least[1], -least[2]});
}

MeshOutline::MeshOutline(const Bounds& bounds, std::int64_t points) : origin_(bounds.least) {
  // A flat mesh needs no probes across its plane, even if rounding has given it some thickness.
  const auto spans = [&](std::size_t axis) {
    const double side = bounds.greatest[axis] - bounds.least[axis];
    return std::isfinite(side) && side > 1e-6 * bounds.longest_side();
  };
  const int axes = std::max(1, (spans(0) ? 1 : 0) + (spans(1) ? 1 : 0) + (spans(2) ? 1 : 0));
  const double wanted = std::clamp(64 * static_cast<double>(points), 0x1p12, 0x1p21);
  const auto along = static_cast<std::size_t>(std::pow(wanted, 1.0 / axes));
  for (std::size_t axis = 0; axis < 3; ++axis) {
    probes_[axis] = spans(axis) ? along : 1;
    spacing_[axis] =
        spans(axis) ? (bounds.greatest[axis] - bounds.least[axis]) / static_cast<double>(along - 1)
                    : 0;
  }
  distances_.assign(probes_[0] * probes_[1] * probes_[2], 1);
}

// Only the corners of the lattice's cell that a point lies in are within one spacing of it.
void MeshOutline::add(const double* points, std::size_t count) {
  for (const double* point = points; point != points + 3 * count; point += 3) {
    std::array<double, 3> place{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double steps = spacing_[axis] > 0 ? (point[axis] - origin_[axis]) / spacing_[axis] : 0;
      place[axis] = steps > 0 ? std::min(steps, static_cast<double>(probes_[axis] - 1)) : 0;
    }
    for (unsigned corner = 0; corner < 8; ++corner) {
      std::size_t index = 0;
      double distance = 0;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const double probe =
            (corner >> axis & 1) != 0 ? std::ceil(place[axis]) : std::floor(place[axis]);
        index = index * probes_[axis] + static_cast<std::size_t>(probe);
        distance += (place[axis] - probe) * (place[axis] - probe);
      }
      distances_[index] = std::min(distances_[index], std::sqrt(distance));
    }
  }
}

double MeshOutline::gap(const MeshOutline& other) const {
  double most = 0;
  for (std::size_t i = 0; i < distances_.size(); ++i) {
    most = std::max(most, std::abs(distances_[i] - other.distances_[i]));
  }
  double least_spacing = HUGE_VAL;
  for (const double spacing : spacing_) {
    if (spacing > 0) least_spacing = std::min(least_spacing, spacing);
  }
  return most > 0 ? most * least_spacing : 0;
}

}  // namespace apio::format
