// An HDF5 file in memory that holds only the pages that HDF5 writes. HDF5's own core driver would
// allocate the raw data too, and a scratch file would be subject to quotas and RLIMIT_FSIZE.
#pragma once

#include <hdf5.h>

#include <array>
#include <cstdint>
#include <map>

#include "base/pages.hpp"

namespace apio::hdf5 {

class SparseImage {
 public:
  SparseImage();
  ~SparseImage();
  SparseImage(const SparseImage&) = delete;
  SparseImage& operator=(const SparseImage&) = delete;

  // Sends files that are created with this access list here. They must close before this dies.
  void attach(hid_t file_access);

  std::uint64_t size() const { return size_; }
  void resize(std::uint64_t size) { size_ = size; }
  // What was never written reads as zeros.
  void read(std::uint64_t offset, std::size_t size, void* out) const;
  void write(std::uint64_t offset, std::size_t size, const void* data);

 private:
  hid_t driver_;
  std::uint64_t size_ = 0;
  std::map<std::uint64_t, std::array<std::byte, base::page_size>> pages_;
};

}  // namespace apio::hdf5
