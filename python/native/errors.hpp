// Turns AP-IO's error codes into the exceptions of apio/errors.py.
#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

namespace apio::python {

namespace nb = nanobind;

// Paths and names in a file need not be UTF-8.
inline nb::str text(std::string_view bytes) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "surrogateescape"));
}

// Needs the GIL.
inline void set_error(int code, std::string_view cause) {
  const nb::object error =
      nb::module_::import_("apio.errors").attr("_from_code")(code, text(cause));
  PyErr_SetObject(error.type().ptr(), error.ptr());
}

}  // namespace apio::python
