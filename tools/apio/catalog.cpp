#include "catalog.hpp"

#include <algorithm>
#include <filesystem>

#include "console.hpp"

namespace apio::tool {
namespace {

namespace fs = std::filesystem;

template <class Work>
void noting_problem(Series& series, const Work& work) {
  if (const auto failure = base::attempt(work)) series.problems.emplace_back(failure->what());
}

void add_branches(std::vector<Series>& all) {
  const std::string directory = all.back().directory;
  std::vector<std::int64_t> numbers;
  noting_problem(all.back(), [&] { numbers = series::branches(directory); });
  for (const std::int64_t number : numbers) {
    all.push_back(read_series(series::branch_directory(directory, number).text()));
    all.back().branch = number;
    add_branches(all);  // A run that restarts in a branch may fork it.
  }
}

bool is_stream(const std::string& directory) {
  std::vector<std::string> names;
  base::attempt([&] { names = storage::list(directory); });
  return std::any_of(names.begin(), names.end(), [](const std::string& name) {
    return series::step_of(name) || name == ".apio.lock" || name == "series.xmf" ||
           name == "report.json";
  });
}

}  // namespace

std::vector<std::string> with_streams_inside(const std::vector<std::string>& paths) {
  std::vector<std::string> all;
  for (const std::string& path : paths) {
    std::vector<std::string> names;
    if (is_directory(path) && !is_stream(path)) base::attempt([&] { names = storage::list(path); });
    std::sort(names.begin(), names.end());
    const std::size_t before = all.size();
    for (const std::string& name : names) {
      if (is_stream(fs::path(path) / name)) all.push_back(fs::path(path) / name);
    }
    if (all.size() == before) all.push_back(path);
  }
  return all;
}

bool is_directory(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) base::fail(base::Code::argument, "cannot open '{}': {}", path, error.message());
  return fs::is_directory(status);
}

Series read_series(const std::string& directory) {
  Series series;
  series.directory = without_last_slash(directory);
  std::vector<std::int64_t> steps;
  noting_problem(series, [&] { steps = series::list_steps(series.directory); });
  if (!series.problems.empty()) {
    // A damaged journal must not hide the snapshots. A failure to list has been noted.
    base::attempt([&] {
      for (const std::string& name : storage::list(series.directory)) {
        if (const auto step = series::step_of(name)) steps.push_back(*step);
      }
    });
    std::sort(steps.begin(), steps.end());
  }
  const fs::path root(series.directory);
  for (const std::int64_t step : steps) series.paths.push_back(root / format::snapshot_name(step));
  noting_problem(series, [&] {
    series.branching = series::read_branching(root / series::branch_record_name);
  });
  if (series.branching) series.branch = series.branching->branch;
  return series;
}

std::vector<Series> find_series(const std::vector<std::string>& paths) {
  std::vector<Series> all;
  for (const std::string& path : paths) {
    if (is_directory(path)) {
      all.push_back(read_series(path));
      add_branches(all);
    } else {
      if (all.empty() || !all.back().directory.empty()) all.emplace_back();
      all.back().paths.push_back(path);
    }
  }
  return all;
}

void require_snapshots(const std::vector<Series>& all) {
  for (auto series = all.begin(); series != all.end(); ++series) {
    if (series->paths.empty() && series->problems.empty() && !series->branch &&
        (series + 1 == all.end() || !series[1].branch)) {
      base::fail(base::Code::argument, "'{}' holds no snapshots", series->directory);
    }
  }
}

std::string file_name(const std::string& path) {
  return fs::path(path).filename();
}

std::string directory_of(const std::string& file) {
  const fs::path path(file);
  return path.has_parent_path() ? path.parent_path() : ".";
}

std::string without_last_slash(const std::string& directory) {
  return directory.substr(0, std::max<std::size_t>(directory.find_last_not_of('/') + 1, 1));
}

std::optional<format::Header> header_of(const storage::Path& path) {
  std::optional<format::Header> header;
  base::attempt([&] { header = format::read_header(path); });
  return header;
}

void require_sound(format::Reader& reader) {
  Progress progress("verifying " + file_name(reader.path()), reader.stored_size());
  std::optional<format::Fault> first;
  format::verify(reader, {[&](const format::Fault& fault) { first = first.value_or(fault); },
                          [&](std::uint64_t bytes) { progress.advance(bytes); }});
  if (first) throw as_failure(reader.path(), *first);
}

bool is_sound(const storage::Path& path) {
  return !base::attempt([&] {
    format::Reader reader(path);
    require_sound(reader);
  });
}

base::Failure as_failure(const std::string& path, const format::Fault& fault) {
  const std::string opening = fmt::format(
      "'{}' {}: ", path, fault.code == base::Code::damaged ? "is damaged" : "could not be checked");
  return {fault.code, fault.cause.rfind(opening, 0) == 0 ? fault.cause : opening + fault.cause};
}

std::optional<std::string> misnamed(const format::Reader& reader) {
  const auto named = series::step_of(file_name(reader.path()));
  if (!named || *named == reader.header().step) return std::nullopt;
  return fmt::format("it is named for step {}, but holds step {}", *named, reader.header().step);
}

format::Reader open_snapshot(const std::string& path) {
  format::Reader reader(path);
  if (const auto cause = misnamed(reader)) format::damaged(path, *cause);
  return reader;
}

bool vanished(const std::string& path) {
  std::error_code error;
  return fs::symlink_status(path, error).type() == fs::file_type::not_found;
}

std::string_view read_status(const base::Failure& failure) {
  if (failure.code() == base::Code::damaged) return "damaged";
  if (failure.code() == base::Code::missing) return "mesh-missing";
  return failure.code() == base::Code::mismatch ? "unsupported" : "unreadable";
}

std::string_view write_status(const base::Failure& failure) {
  return read_status(failure) == "unreadable" ? "failed" : read_status(failure);
}

}  // namespace apio::tool
