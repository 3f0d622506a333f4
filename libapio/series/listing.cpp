#include "series/listing.hpp"

#include <fcntl.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "format/reader.hpp"
#include "storage/file.hpp"

namespace apio::series {
namespace {

using Json = nlohmann::ordered_json;

// Room for some millions of steps.
constexpr std::uint64_t largest_branching = std::uint64_t{64} << 20;

std::optional<std::int64_t> leading_number(std::string_view text) {
  std::int64_t number = -1;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number >= 0 && number < INT64_MAX ? std::optional(number) : std::nullopt;
}

std::optional<std::int64_t> branch_of(std::string_view name) {
  const auto number = leading_number(name);
  return number && std::to_string(*number) == name ? number : std::nullopt;
}

template <class Parse>
std::vector<std::int64_t> numbered_entries(const storage::Path& directory, const Parse& parse) {
  std::vector<std::int64_t> numbers;
  for (const std::string& name : storage::list(directory)) {
    if (const auto number = parse(name)) numbers.push_back(*number);
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

Json or_null(const std::optional<std::int64_t>& number) {
  return number ? Json(*number) : Json();
}

std::optional<std::int64_t> unless_null(const Json& number) {
  return number.is_null() ? std::nullopt : std::optional(number.get<std::int64_t>());
}

}  // namespace

std::optional<std::int64_t> step_of(std::string_view name) {
  const auto step = leading_number(name.substr(std::min(name.size(), sizeof "step-" - 1)));
  return step && format::snapshot_name(*step) == name ? step : std::nullopt;
}

std::vector<std::int64_t> list_steps(const storage::Path& directory) {
  std::vector<std::int64_t> steps = numbered_entries(directory, step_of);
  const auto branching = read_branching(directory / journal_name);
  if (!branching || !committed(*branching, directory)) return steps;
  const auto displaced = [&](std::int64_t step) {
    return step != branching->first_new_step &&
           std::binary_search(branching->steps.begin(), branching->steps.end(), step);
  };
  steps.erase(std::remove_if(steps.begin(), steps.end(), displaced), steps.end());
  return steps;
}

std::string to_json(const Branching& branching) {
  Json record = {{"branch", or_null(branching.branch)},
                 {"restored_step", or_null(branching.restored_step)},
                 {"first_new_step", branching.first_new_step},
                 {"first_new_seal", branching.first_new_header},
                 {"steps", branching.steps}};
  if (!branching.overwritten_subfiles.empty())
    record["overwritten_parts"] = branching.overwritten_subfiles;
  return record.dump() + "\n";
}

std::optional<Branching> read_branching(const storage::Path& path) {
  auto file = storage::File::open_if_present(path, O_RDONLY | O_NONBLOCK);
  if (!file) return std::nullopt;
  const std::string text = file->read_all(largest_branching);
  try {
    const Json record = Json::parse(text);
    const std::string subfiles = record.value("overwritten_parts", "");
    if (!subfiles.empty() && !format::is_subfiles_name(subfiles))
      format::damaged(path, "it names no parts");
    return Branching{unless_null(record.at("branch")),
                     unless_null(record.at("restored_step")),
                     record.at("first_new_step"),
                     record.at("first_new_seal"),
                     record.at("steps"),
                     subfiles};
  } catch (const Json::exception& error) {
    base::fail(base::Code::damaged, "'{}' is damaged: {}", path, error.what());
  }
}

bool committed(const Branching& branching, const storage::Path& directory) {
  const std::string name = format::snapshot_name(branching.first_new_step);
  const storage::Path path = directory / name;
  if (!storage::exists(path)) return false;
  // The old snapshot of that step may equal the new one, but it goes to the branch first.
  if (branching.branch &&
      std::binary_search(branching.steps.begin(), branching.steps.end(),
                         branching.first_new_step) &&
      !storage::exists(branch_directory(directory, *branching.branch) / name)) {
    return false;
  }
  const auto header = header_if_sound(path);
  return header && header->own_checksum == branching.first_new_header;
}

std::optional<format::Header> header_if_sound(const storage::Path& path) {
  try {
    return format::read_header(path);
  } catch (const base::Failure& failure) {
    if (failure.code() == base::Code::io) throw;
    return std::nullopt;
  }
}

std::int64_t next_branch(const storage::Path& directory) {
  const std::vector<std::int64_t> taken = branches(directory);
  return taken.empty() ? 1 : taken.back() + 1;
}

std::vector<std::int64_t> branches(const storage::Path& directory) {
  return numbered_entries(directory / "branches", branch_of);
}

storage::Path branch_directory(const storage::Path& directory, std::int64_t branch) {
  return directory / "branches" / std::to_string(branch);
}

}  // namespace apio::series
