#include "series/paths.hpp"

#include <charconv>

#include "format/names.hpp"

namespace apio::series {
namespace {

// Returns the text between `start` and `end`, if it begins and ends with those.
std::optional<std::string_view> inside(std::string_view text, std::string_view start,
                                       std::string_view end) {
  if (text.size() < start.size() + end.size() || text.substr(0, start.size()) != start ||
      text.substr(text.size() - end.size()) != end) {
    return std::nullopt;
  }
  return text.substr(start.size(), text.size() - start.size() - end.size());
}

}  // namespace

std::optional<HiddenName> HiddenName::parse(std::string_view name) {
  HiddenName hidden;
  if (const auto run = inside(name, ".apio.", ".votes")) {
    hidden.run = *run;
    return hidden;
  }
  const auto both = inside(name, ".apio-", ".tmp");
  if (!both) return std::nullopt;
  hidden.run = both->substr(0, both->find('-'));
  std::string_view what = both->substr(std::min(hidden.run.size() + 1, both->size()));
  hidden.is_directory = inside(what, "parts-", "").has_value();
  std::uint64_t serial = 0;
  const auto digits = static_cast<std::size_t>(
      std::from_chars(what.data(), what.data() + what.size(), serial).ptr - what.data());
  if (digits > 0 && what.substr(digits, 1) == "-") {
    hidden.serial = serial;
    what.remove_prefix(digits + 1);
  }
  if (format::is_subfiles_name(what)) hidden.subfiles = what;
  return hidden;
}

}  // namespace apio::series
