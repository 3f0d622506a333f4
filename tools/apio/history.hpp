// Writes what is extracted from a series as one CSV file: a row for each step and place.
#pragma once

#include <string>
#include <vector>

#include "sample/extractor.hpp"

namespace apio::tool {

// Whether extract's destination means such a file.
bool is_csv(const std::string& destination);

// Returns whether every snapshot could be read. The file has the others in any case.
bool write_history(const std::vector<std::string>& paths, sample::Extractor& extractor,
                   const std::string& destination, bool json);

}  // namespace apio::tool
