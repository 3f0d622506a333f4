// RAII over HDF5's C API.
#pragma once

#include <hdf5.h>

#include <string>

#include "base/error.hpp"

namespace apio::hdf5 {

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

// If the solver links another HDF5, our calls reach that one, unless both have versioned symbols. A
// library of another release series would misread our structures, or abort the job. A series is
// 1.x, and from version 2 on it is the major number.
inline void require_own_series() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  checked(H5get_libversion(&major, &minor, &release));
  if (major == H5_VERS_MAJOR && (major > 1 || minor == H5_VERS_MINOR)) return;
  base::fail(base::Code::system,
             "AP-IO was built with HDF5 {}.{}.{}, but this program has loaded HDF5 {}.{}.{}; build "
             "AP-IO with the program's HDF5 (-DHDF5_ROOT=DIR)",
             H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE, major, minor, release);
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

}  // namespace apio::hdf5
