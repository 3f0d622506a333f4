#include "writers/hdf5_reader.hpp"

#include <fmt/format.h>

#include "writers/hdf5.hpp"

namespace bench {

std::filesystem::path Hdf5Reader::path(std::int64_t step) const {
  return job_.directory / fmt::format("step-{:010}.h5", step);
}

void Hdf5Reader::read(std::int64_t step, std::size_t field, double* to) {
  const Field& box = job_.fields[field];
  const hdf5::Handle file(H5Fopen(path(step).c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  const int level = job_.level_of(field);
  const std::string group = level > 0 ? fmt::format("/levels/{}", level) : "";
  const hdf5::Handle dataset(H5Dopen2(file, (group + "/fields/" + box.name).c_str(), H5P_DEFAULT));
  const hdf5::Handle file_space(H5Dget_space(dataset));
  hdf5::select_box(file_space, box, box.start);
  hdf5::check(H5Dread(dataset, H5T_NATIVE_DOUBLE, hdf5::make_space(box, box.count), file_space,
                      H5P_DEFAULT, to));
}

}  // namespace bench
