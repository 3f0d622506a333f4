#include "extract_series.hpp"

#include <algorithm>

#include "catalog.hpp"

namespace apio::tool {

void require_only_extracts(const std::string& directory) {
  for (const std::string& name : storage::list(directory)) {
    const std::string path = fmt::format("{}/{}", without_last_slash(directory), name);
    if (series::step_of(name)) {
      const std::optional<format::Header> header = header_of(path);
      if (header && header->extracted_from != 0) continue;
    } else if (name != series::journal_name) {
      continue;
    }
    base::fail(base::Code::exists, "'{}' is not an extract; extracts need a directory of their own",
               path);
  }
}

std::string set_aside(TargetDirectory& place, const std::vector<std::int64_t>& steps) {
  const series::Branching branching{
      series::next_branch(place.directory()), {}, steps.front(), 0, steps, ""};
  const storage::Path branch = series::branch_directory(place.directory(), *branching.branch);
  TargetDirectory(branch).put_record(series::branch_record_name, series::to_json(branching));
  for (const std::int64_t step : steps) {
    place.series_file().drop(step);
    storage::rename(place.path_of(step), branch / format::snapshot_name(step));
  }
  storage::sync_directory(branch);
  storage::sync_directory(place.directory());
  return branch.text();
}

std::uint64_t Watch::identity(std::int64_t step) const {
  const auto header = header_of(fmt::format("{}/{}", source_, format::snapshot_name(step)));
  return header ? header->identity() : 0;
}

// The first step that a branch has displaced since the last look.
std::optional<std::int64_t> Watch::new_branching(const std::vector<std::int64_t>& branches) {
  std::optional<std::int64_t> first;
  for (const std::int64_t branch : branches) {
    if (!branches_ || branches_->count(branch) > 0) continue;
    const auto branching = read_series(series::branch_directory(source_, branch).text()).branching;
    if (!branching) continue;
    first =
        std::min(first.value_or(INT64_MAX), branching->restored_step ? *branching->restored_step + 1
                                                                     : branching->first_new_step);
  }
  branches_.emplace(branches.begin(), branches.end());
  return first;
}

// `keep` removes only the oldest, so any other snapshot that has gone was displaced.
std::vector<std::int64_t> Watch::abandoned(std::optional<std::int64_t> branched_at) const {
  const auto oldest =
      std::find_if(seen_.begin(), seen_.end(), [](const auto& step) { return step.second != 0; });
  const std::int64_t first =
      std::min(branched_at.value_or(INT64_MAX), oldest == seen_.end() ? INT64_MAX : oldest->first);
  std::vector<std::int64_t> steps;
  for (const std::int64_t step : series::list_steps(place_.directory())) {
    const auto source = seen_.find(step);
    if (step < first || (source != seen_.end() && source->second == 0)) continue;
    const std::optional<format::Header> header = header_of(place_.path_of(step));
    if (source == seen_.end() || !header || header->extracted_from != source->second) {
      steps.push_back(step);
    }
  }
  return steps;
}

Watch::News Watch::look(bool live) {
  // A branching in progress shows a mix of two runs. One that starts later shows in the next look.
  const auto is_branching = [&] {
    return live && storage::exists(fmt::format("{}/{}", source_, series::journal_name));
  };
  if (is_branching()) return {};
  const std::vector<std::int64_t> branches = series::branches(source_);
  const std::vector<std::int64_t> steps = series::list_steps(source_);
  if (is_branching() || branches != series::branches(source_)) return {};

  // Whatever a restart displaces, the newest snapshot is among it.
  const std::optional<std::int64_t> branched_at = new_branching(branches);
  const bool only_grown = !branched_at && !seen_.empty() &&
                          std::binary_search(steps.begin(), steps.end(), seen_.rbegin()->first) &&
                          identity(seen_.rbegin()->first) == seen_.rbegin()->second;
  News news;
  std::map<std::int64_t, std::uint64_t> now;
  for (const std::int64_t step : steps) {
    const auto known = seen_.find(step);
    const bool is_known = known != seen_.end();
    now[step] = is_known && only_grown ? known->second : identity(step);
    if (!is_known || now[step] != known->second) news.fresh.push_back(step);
  }
  seen_ = std::move(now);
  if (!only_grown) news.abandoned = abandoned(branched_at);
  return news;
}

}  // namespace apio::tool
