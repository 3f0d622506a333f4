// Whether a stored field or value fits the program's.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "fields/field.hpp"
#include "format/reader.hpp"

namespace apio::runtime {

// These two give the index of the stored array or value, and throw Code::mismatch unless it fits.
// They give nothing only if the snapshot lacks the name, and that is `allowed`.
std::optional<std::size_t> match_field(format::Reader& reader, const Field& field, bool allowed);
std::optional<std::size_t> match_value(const format::Reader& reader, const format::Value& value,
                                       bool allowed);

// Throws Code::mismatch unless the snapshot has every cell of that box of a level of the field.
// `array` is that of level 0, and the levels must have their boxes.
void require_cells(format::Reader& reader, std::size_t array, int level, const base::Box& box);

// "'p', 'u'", or "none"
std::string list_names(const std::vector<std::string>& names);
// Each once.
std::vector<std::string> field_names(const format::Schema& schema);
std::vector<std::string> value_names(const format::Schema& schema);

}  // namespace apio::runtime
