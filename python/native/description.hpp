// A snapshot's schema as Python objects. apio/_format.pyi gives their types.
#pragma once

#include <nanobind/nanobind.h>

#include <string>

#include "format/reader.hpp"

namespace apio::python {

// The file of a stored mesh, for the snapshot at that path.
std::string mesh_file(const std::string& snapshot, std::uint64_t id);

nanobind::dict describe(const format::Reader& reader);

}  // namespace apio::python
