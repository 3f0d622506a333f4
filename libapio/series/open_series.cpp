#include "series/open_series.hpp"

#include <utility>

namespace apio::series {

// While commits follow each other, series.xmf is changed at most this often.
constexpr std::chrono::milliseconds list_interval{500};

OpenSeries::OpenSeries(Paths paths, const Options& options, std::string stream_name, Role role)
    : stream_name_(std::move(stream_name)),
      directory_(std::move(paths),
                 [this](const auto& text) { base::say(stream_name_, "note", text); }),
      publisher_(directory_,
                 [this, role](const auto& text) {
                   if (role == Role::series) base::say(stream_name_, "note", text);
                 }),
      pruner_(directory_.paths(), options) {
  const Paths& own = directory_.paths();
  warn_of(base::attempt([&] { remove_hidden_files(own); }));
  if (role == Role::series) series_file_.emplace(own.directory, own.temporary("series"));
}

OpenSeries::~OpenSeries() {
  warn_of(publisher_.close(leaves_unfinished_));
}

void OpenSeries::warn_of(const std::optional<base::Failure>& failure) const {
  if (failure) base::say(stream_name_, "warning", failure->what());
}

// After a failure, the next change writes the whole file again.
template <class Change>
void OpenSeries::change_series_file(const Change& change) {
  if (!series_file_) return;
  const auto failure = base::attempt([&] { change(*series_file_); });
  if (std::exchange(series_file_current_, !failure) && failure) {
    base::say(stream_name_, "warning",
              fmt::format("series.xmf is out of date: {}", failure->what()));
  }
}

void OpenSeries::refresh_series_file() {
  unlisted_.clear();
  change_series_file([](SeriesFile& file) { file.refresh(); });
}

bool OpenSeries::listing_is_due(bool more_follow) const {
  return !unlisted_.empty() &&
         (!more_follow || std::chrono::steady_clock::now() - listed_ >= list_interval);
}

void OpenSeries::catch_up(bool more_follow) {
  if (listing_is_due(more_follow) && !base::attempt([&] { directory_.require_lock(); })) {
    list_new_snapshots();
  }
}

void OpenSeries::list_new_snapshots() {
  if (unlisted_.empty()) return;
  change_series_file([&](SeriesFile& list) { list.add(unlisted_); });
  unlisted_.clear();
  listed_ = std::chrono::steady_clock::now();
}

void OpenSeries::add_series_files_to_branches() const {
  const Paths& paths = directory_.paths();
  warn_of(base::attempt([&] {
    for (const std::int64_t branch : branches(paths.directory)) {
      SeriesFile::make_once(branch_directory(paths.directory, branch), paths.temporary("series"));
    }
  }));
}

void OpenSeries::start_series(const SeriesStart& start) {
  pruner_.start_series();
  publisher_.start_series(start);
}

// A snapshot leaves series.xmf before it goes, so that a viewer never misses a file that is listed.
std::optional<base::Failure> OpenSeries::publish(const storage::Path& file,
                                                 const format::Header& header, bool more_follow) {
  Publisher::Outcome outcome;
  try {
    outcome = publisher_.publish(file, header, [&](std::int64_t first) {
      change_series_file([&](SeriesFile& list) { list.drop_from(first); });
    });
  } catch (...) {
    refresh_series_file();
    throw;
  }
  unlisted_.push_back(header.step);
  if (listing_is_due(more_follow)) list_new_snapshots();
  if (outcome.late) return outcome.late;
  if (outcome.made_branch) add_series_files_to_branches();
  warn_of(base::attempt([&] {
    pruner_.prune(header.step, [&](std::int64_t step) {
      list_new_snapshots();
      change_series_file([&](SeriesFile& list) { list.drop(step); });
    });
  }));
  return std::nullopt;
}

}  // namespace apio::series
