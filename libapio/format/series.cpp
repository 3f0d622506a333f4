#include "format/series.hpp"

#include <fcntl.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "format/parts.hpp"
#include "format/reader.hpp"
#include "storage/file.hpp"

namespace apio::format {
namespace {

using Json = nlohmann::ordered_json;

// Room for some millions of steps.
constexpr std::uint64_t largest_fork = std::uint64_t{64} << 20;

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

std::string snapshot_name(std::int64_t step) {
  return fmt::format("step-{:010}.h5", step);
}

std::optional<std::int64_t> step_of(std::string_view name) {
  const auto step = leading_number(name.substr(std::min(name.size(), sizeof "step-" - 1)));
  return step && snapshot_name(*step) == name ? step : std::nullopt;
}

std::vector<std::int64_t> series_steps(const storage::Path& directory) {
  std::vector<std::int64_t> steps = numbered_entries(directory, step_of);
  const auto fork = read_fork(directory / journal_name);
  if (!fork || !committed(*fork, directory)) return steps;
  const auto displaced = [&](std::int64_t step) {
    return step != fork->first_new_step &&
           std::binary_search(fork->steps.begin(), fork->steps.end(), step);
  };
  steps.erase(std::remove_if(steps.begin(), steps.end(), displaced), steps.end());
  return steps;
}

std::string to_json(const Fork& fork) {
  Json record = {{"branch", or_null(fork.branch)},
                 {"restored_step", or_null(fork.restored_step)},
                 {"first_new_step", fork.first_new_step},
                 {"first_new_seal", fork.first_new_seal},
                 {"steps", fork.steps}};
  if (!fork.overwritten_parts.empty()) record["overwritten_parts"] = fork.overwritten_parts;
  return record.dump() + "\n";
}

std::optional<Fork> read_fork(const storage::Path& path) {
  auto file = storage::File::open_if_present(path, O_RDONLY | O_NONBLOCK);
  if (!file) return std::nullopt;
  std::string text(std::min(file->status().size, largest_fork), '\0');
  text.resize(file->read(text.data(), text.size(), 0));
  try {
    const Json record = Json::parse(text);
    const std::string parts = record.value("overwritten_parts", "");
    if (!parts.empty() && !is_parts_name(parts)) damaged(path, "it names no parts");
    return Fork{unless_null(record.at("branch")),
                unless_null(record.at("restored_step")),
                record.at("first_new_step"),
                record.at("first_new_seal"),
                record.at("steps"),
                parts};
  } catch (const Json::exception& error) {
    base::fail(base::Code::damaged, "'{}' is damaged: {}", path, error.what());
  }
}

bool committed(const Fork& fork, const storage::Path& directory) {
  const std::string name = snapshot_name(fork.first_new_step);
  const storage::Path path = directory / name;
  if (!storage::exists(path)) return false;
  // The old snapshot of that step may equal the new one, but it goes to the branch first.
  if (fork.branch &&
      std::binary_search(fork.steps.begin(), fork.steps.end(), fork.first_new_step) &&
      !storage::exists(branch_directory(directory, *fork.branch) / name)) {
    return false;
  }
  try {
    return read_seal(path).own_checksum == fork.first_new_seal;
  } catch (const base::Failure& failure) {
    if (failure.code() == base::Code::io) throw;
    return false;
  }
}

std::vector<std::int64_t> branches(const storage::Path& directory) {
  return numbered_entries(directory / "branches", branch_of);
}

storage::Path branch_directory(const storage::Path& directory, std::int64_t branch) {
  return directory / "branches" / std::to_string(branch);
}

}  // namespace apio::format
