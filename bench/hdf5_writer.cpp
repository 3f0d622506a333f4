// The peer: blocking parallel HDF5, one synced file per step. It never writes fill values,
// allocates early, writes metadata collectively, and reuses its property lists and selections.
// What helps on one file system and hurts on another is a setting, and run.py tries those.
#include <sstream>
#include <utility>
#include <vector>

#include "contender.hpp"
#include "hdf5.hpp"
#include "read_back.hpp"

namespace bench {
namespace {

using hdf5::check;
using hdf5::Handle;

struct Settings {
  bool collective = false;  // Collective transfers, in place of independent ones.
  bool aligned = false;     // Data starts on a multiple of 1 MiB.
  bool chunked = false;     // One chunk per rank, in place of a contiguous dataset.
  bool packed = false;      // Ghosts are stripped by a plain copy, in place of a selection.
};

Settings parse_settings(const std::string& text) {
  Settings settings;
  std::istringstream words(text);
  for (std::string word; std::getline(words, word, ',');) {
    if (word == "collective") {
      settings.collective = true;
    } else if (word == "aligned") {
      settings.aligned = true;
    } else if (word == "chunked") {
      settings.chunked = true;
    } else if (word == "packed") {
      settings.packed = true;
    } else {
      throw std::invalid_argument("unknown HDF5 setting '" + word + "'");
    }
  }
  return settings;
}

class Hdf5Writer : public Contender {
 public:
  Hdf5Writer(const Settings& settings, Job job)
      : job_(std::move(job)),
        file_space_(hdf5::make_space(job_.stencil.global_shape())),
        memory_space_(hdf5::make_space(settings.packed ? job_.stencil.count()
                                                       : job_.stencil.memory_shape())) {
    const Stencil& stencil = job_.stencil;
    check(H5Pset_fapl_mpio(access_, MPI_COMM_WORLD, MPI_INFO_NULL));
    check(H5Pset_libver_bounds(access_, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    check(H5Pset_all_coll_metadata_ops(access_, true));
    check(H5Pset_coll_metadata_write(access_, true));
    check(H5Pset_fill_time(creation_, H5D_FILL_TIME_NEVER));
    check(H5Pset_alloc_time(creation_, H5D_ALLOC_TIME_EARLY));
    if (settings.aligned) check(H5Pset_alignment(access_, 64 << 10, 1 << 20));
    if (settings.chunked) check(H5Pset_chunk(creation_, 3, hdf5::sizes(stencil.count()).data()));
    if (settings.collective) check(H5Pset_dxpl_mpio(transfer_, H5FD_MPIO_COLLECTIVE));
    hdf5::select_box(file_space_, stencil.start(), stencil.count());
    if (settings.packed) {
      packed_.resize(stencil.count()[0] * Stencil::plane_cells);
    } else if (stencil.has_ghosts()) {
      hdf5::select_box(memory_space_, stencil.memory_start(), stencil.count());
    }
  }

  void end_step(std::int64_t step) override {
    const Handle file(
        H5Fcreate(snapshot_path(job_, step).c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access_));
    const Handle group(H5Gcreate2(file, "fields", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    for (int field = 0; field < Stencil::field_count; ++field) {
      const Handle dataset(H5Dcreate2(group, Stencil::name(field).c_str(), H5T_NATIVE_DOUBLE,
                                      file_space_, H5P_DEFAULT, creation_, H5P_DEFAULT));
      check(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory_space_, file_space_, transfer_,
                     cells_of(field)));
    }
    // This is MPI_File_sync, which closing alone does not call.
    check(H5Fflush(file, H5F_SCOPE_LOCAL));
  }

  void verify(std::int64_t last_step) const override { verify_snapshots(job_, last_step); }

 private:
  const double* cells_of(int field) {
    if (packed_.empty()) return job_.stencil.data(field);
    for (std::int64_t plane = 0; plane < job_.stencil.count()[0]; ++plane) {
      job_.stencil.copy_plane(field, plane, &packed_[plane * Stencil::plane_cells]);
    }
    return packed_.data();
  }

  Job job_;
  Handle file_space_;
  Handle memory_space_;
  Handle access_{H5Pcreate(H5P_FILE_ACCESS)};
  Handle creation_{H5Pcreate(H5P_DATASET_CREATE)};
  Handle transfer_{H5Pcreate(H5P_DATASET_XFER)};
  std::vector<double> packed_;
};

}  // namespace

std::unique_ptr<Contender> make_hdf5_writer(const std::string& settings, const Job& job) {
  return std::make_unique<Hdf5Writer>(parse_settings(settings), job);
}

}  // namespace bench
