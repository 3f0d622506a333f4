// Converts Python objects to the arguments of a C call. Each lives until that call has returned.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <type_traits>
#include <vector>

namespace apio::python {

namespace nb = nanobind;

// A number or an enum.
template <class Type>
class Argument {
 public:
  explicit Argument(nb::handle given) {
    if constexpr (std::is_floating_point_v<Type>) {
      value_ = PyFloat_AsDouble(given.ptr());
    } else {
      const long long number = PyLong_AsLongLong(given.ptr());
      value_ = static_cast<Type>(number);
      if (static_cast<long long>(value_) != number)
        PyErr_Format(PyExc_OverflowError, "%lld is too large", number);
    }
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
  }
  Type get() const { return value_; }

 private:
  Type value_;
};

// None, an address, or a contiguous buffer, which the caller's reference keeps alive.
template <class Type>
class Argument<Type*> {
 public:
  explicit Argument(nb::handle given) {
    if (given.is_none()) return;
    if (PyLong_Check(given.ptr())) {
      address_ = PyLong_AsVoidPtr(given.ptr());
    } else if (Py_buffer view; PyObject_GetBuffer(given.ptr(), &view, PyBUF_C_CONTIGUOUS) == 0) {
      address_ = view.buf;
      PyBuffer_Release(&view);
    }
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
  }
  Type* get() const { return reinterpret_cast<Type*>(address_); }

 private:
  void* address_ = nullptr;
};

// A list of bytes.
template <>
class Argument<const char* const*> {
 public:
  explicit Argument(nb::handle given) {
    for (const nb::handle each : nb::cast<nb::list>(given))
      texts_.push_back(nb::cast<nb::bytes>(each).c_str());
    texts_.push_back(nullptr);
  }
  const char* const* get() const { return texts_.data(); }

 private:
  std::vector<const char*> texts_;
};

}  // namespace apio::python
