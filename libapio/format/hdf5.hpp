// RAII over HDF5's C API.
#pragma once

#include <hdf5.h>

#include <string>

#include "base/error.hpp"

namespace apio::format::hdf5 {

// Passes `result` on, or throws the innermost cause on HDF5's error stack.
template <class Result>
Result checked(Result result) {
  if (result >= 0) return result;
  std::string cause;
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* out) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(out) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  base::fail(base::Code::system, "HDF5 failed: {}", cause);
}

class Id {
 public:
  explicit Id(hid_t id) : id_(checked(id)) {}
  Id(const Id&) = delete;
  Id& operator=(const Id&) = delete;
  ~Id() { H5Idec_ref(id_); }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

}  // namespace apio::format::hdf5
