// The syntax of apio.toml. No MPI, and no knowledge of which keys there are.
#pragma once

#include <string>
#include <string_view>

#include "options/setting.hpp"

namespace apio {

struct OptionFile {
  std::string path;
  std::string text;
};

// The file that APIO_CONFIG names, or else apio.toml. Only the latter may be missing.
OptionFile read_option_file();

// The top-level keys, then the sections', each in the file's order. A section that names the stream
// `name` but for case counts as its own, unless another names it exactly.
Settings settings_in(const OptionFile& file, std::string_view name);

}  // namespace apio
