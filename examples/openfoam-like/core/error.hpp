#pragma once

#include <stdexcept>

namespace fv {

// A failure that every rank meets at the same point, so that the run can end in good order.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace fv
