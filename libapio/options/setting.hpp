// What a source of options says, before any key or value is looked at.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace apio {

struct Setting {
  std::string place;                  // For messages.
  std::optional<std::string> stream;  // Nothing if it is for all.
  std::string key;                    // In lower case.
  std::string value;
};

// A place that addresses one stream.
struct Section {
  std::string place;
  std::string stream;  // As it is spelt there.
  bool mine = false;   // It is for the stream that is being opened.
};

struct Settings {
  std::vector<Setting> settings;  // Later ones override earlier ones.
  std::vector<Section> sections;
};

}  // namespace apio
