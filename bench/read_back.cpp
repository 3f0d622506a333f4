#include "read_back.hpp"

#include <fmt/core.h>

#include <cstring>
#include <vector>

#include "hdf5.hpp"

namespace bench {
namespace {

void verify_field(hid_t file, const Stencil& stencil, int field) {
  const std::string name = "/fields/" + Stencil::name(field);
  const hdf5::Handle dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
  const hdf5::Handle file_space(H5Dget_space(dataset));
  const Shape plane_shape{1, Stencil::side, Stencil::side};
  const hdf5::Handle plane_space = hdf5::make_space(plane_shape);
  std::vector<double> stored(Stencil::plane_cells);
  std::vector<double> expected(Stencil::plane_cells);
  for (std::int64_t plane = 0; plane < stencil.count()[0]; ++plane) {
    const std::int64_t global_plane = stencil.start()[0] + plane;
    hdf5::select_box(file_space, {global_plane, 0, 0}, plane_shape);
    hdf5::check(
        H5Dread(dataset, H5T_NATIVE_DOUBLE, plane_space, file_space, H5P_DEFAULT, stored.data()));
    stencil.copy_plane(field, plane, expected.data());
    if (std::memcmp(stored.data(), expected.data(), stored.size() * sizeof(double)) != 0) {
      throw std::runtime_error(
          fmt::format("{} differs from memory in plane {}", name, global_plane));
    }
  }
}

}  // namespace

std::filesystem::path snapshot_path(const Job& job, std::int64_t step) {
  return job.directory / fmt::format("step-{:010}.h5", step);
}

void verify_snapshots(const Job& job, std::int64_t last_step) {
  for (std::int64_t step = 1; step <= last_step; ++step) {
    if (!std::filesystem::exists(snapshot_path(job, step))) {
      throw std::runtime_error(snapshot_path(job, step).string() + " was not written");
    }
  }
  const hdf5::Handle file(
      H5Fopen(snapshot_path(job, last_step).c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  for (int field = 0; field < Stencil::field_count; ++field) verify_field(file, job.stencil, field);
}

}  // namespace bench
