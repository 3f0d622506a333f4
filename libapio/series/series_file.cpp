#include "series/series_file.hpp"

#include <fcntl.h>

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "format/reader.hpp"
#include "series/listing.hpp"
#include "series/stored_mesh.hpp"

namespace apio::series {
namespace {

// These open, close and blank a processing instruction. Each is written at a multiple of its size,
// so that no reader sees half of it.
constexpr std::string_view opening = "<?x ";
constexpr std::string_view closing = "?> \n";
constexpr std::string_view gap = "    ";

constexpr std::uint64_t short_series = std::uint64_t{32} << 10;
// libxml2 refuses an instruction of 10 MB.
constexpr std::uint64_t most_room = std::uint64_t{8} << 20;
// A series whose mesh or layout changes has a template for each snapshot.
constexpr std::size_t most_templates = 8;
// Small, since malloc would keep a larger buffer for the rest of the run.
constexpr std::size_t write_size = std::size_t{256} << 10;

std::string aligned(std::string text) {
  return text.append((gap.size() - text.size() % gap.size()) % gap.size(), ' ');
}

}  // namespace

SeriesFile::SeriesFile(storage::Path directory, storage::Path temporary)
    : directory_(std::move(directory)), temporary_(std::move(temporary)) {}

// A snapshot that cannot be read is left out, since a viewer could not read it either.
template <class Read>
void SeriesFile::try_reading(const Read& read) const {
  try {
    read();
  } catch (const base::Failure& failure) {
    if (never_refreshed_ && failure.code() == base::Code::io) throw;
  }
}

const xdmf::EntryTemplate& SeriesFile::template_of(const Entry& entry) {
  const auto known = std::find_if(templates_.begin(), templates_.end(), [&](const auto& known_one) {
    return known_one.first == entry.manifest;
  });
  if (known != templates_.end()) {
    templates_.splice(templates_.begin(), templates_, known);
  } else {
    format::Reader reader(directory_ / format::snapshot_name(entry.step), storage::Direct::off,
                          format::Reader::Boxes::none);
    for (std::size_t i = 0; i < reader.schema().layouts.size(); ++i) {
      if (reader.schema().layouts[i].sparse()) reader.read_boxes(i);
    }
    const auto find = [&](std::uint64_t id) { return find_mesh(directory_, id); };
    templates_.emplace_front(reader.header().manifest_checksum,
                             xdmf::EntryTemplate(reader.schema(), reader.offsets(), find));
    if (templates_.size() > most_templates) templates_.pop_back();
  }
  return templates_.front().second;
}

std::optional<SeriesFile::Entry> SeriesFile::read_entry(std::int64_t step) {
  std::optional<Entry> found;
  try_reading([&] {
    const format::Header header = format::read_header(directory_ / format::snapshot_name(step));
    Entry entry{step, header.time, header.manifest_checksum, 0, {}};
    entry.data_set = template_of(entry).data_set();
    if (header.step == step) found = entry;
  });
  return found;
}

void SeriesFile::scan() {
  std::deque<Entry> found;
  auto known = trusted_ ? entries_.begin() : entries_.end();
  for (const std::int64_t step : list_steps(directory_)) {
    while (known != entries_.end() && known->step < step) ++known;
    const auto entry = known != entries_.end() && known->step == step ? *known : read_entry(step);
    if (entry) found.push_back(*entry);
  }
  entries_ = std::move(found);
}

// The numbers that an earlier run has left are written again, since they were never synced.
void SeriesFile::provide_vertices(std::int64_t count) {
  if (count <= vertices_) return;
  storage::File file(directory_ / xdmf::vertices_file, O_WRONLY | O_CREAT | O_NOFOLLOW);
  std::vector<std::int32_t> numbers(write_size / sizeof(std::int32_t));
  while (vertices_ < count) {
    numbers.resize(std::min<std::size_t>(numbers.size(), count - vertices_));
    std::iota(numbers.begin(), numbers.end(), static_cast<std::int32_t>(vertices_));
    file.write(numbers.data(), numbers.size() * sizeof numbers[0], vertices_ * sizeof numbers[0]);
    vertices_ += static_cast<std::int64_t>(numbers.size());
  }
  if (never_refreshed_) file.sync();
  file.close();
}

// An entry has four blanks at each end, into which an instruction's start and end can be written to
// hide it.
std::string SeriesFile::text_of(const Entry& entry) {
  const double time = times_rise_ ? entry.time : static_cast<double>(entry.step);
  std::string element;
  std::int64_t vertices = 0;
  try_reading([&] {
    element = template_of(entry).entry(entry.step, time, one_data_set_);
    vertices = template_of(entry).vertices();
  });
  provide_vertices(vertices);
  return aligned(fmt::format("{}{}", gap, element)) + "   \n";
}

void SeriesFile::rewrite(bool with_room) {
  file_.reset();
  const storage::Path path = directory_ / series_file_name;
  if (entries_.empty() && !storage::exists(path)) return;
  // Viewers merge the snapshots of one time, and sort by it.
  times_rise_ = true;
  one_data_set_ = !entries_.empty() && entries_.front().data_set != 0;
  for (std::size_t i = 1; i < entries_.size(); ++i) {
    times_rise_ = times_rise_ && xdmf::shown_apart(entries_[i - 1].time, entries_[i].time);
    one_data_set_ = one_data_set_ && entries_[i].data_set == entries_[0].data_set;
  }

  try {
    write_temporary(with_room);
    storage::rename(temporary_, path);
  } catch (...) {
    base::attempt([&] { storage::remove(temporary_); });
    throw;
  }
  if (!rooms_.empty()) file_.emplace(path, O_WRONLY);
}

void SeriesFile::write_temporary(bool with_room) {
  storage::File file(temporary_, O_WRONLY | O_CREAT | O_TRUNC);
  std::uint64_t written = 0;
  std::string text = aligned(std::string(xdmf::head));
  const auto write = [&] {
    file.write(text.data(), text.size(), written);
    written += text.size();
    text.clear();
  };
  for (Entry& entry : entries_) {
    const std::string its = text_of(entry);
    entry.place = {written + text.size(), its.size()};
    if ((text += its).size() >= write_size) write();
  }
  const std::uint64_t used = written + text.size();
  rooms_.clear();
  for (std::uint64_t wanted = with_room && used > short_series ? used : 0; wanted > 0;) {
    const format::Extent& room =
        rooms_.emplace_back(format::Extent{written + text.size(), std::min(wanted, most_room)});
    wanted -= room.size;
    text += opening;
    for (std::uint64_t left = room.size; left > 0;) {
      if (text.size() >= write_size) write();
      const std::size_t size = std::min<std::uint64_t>(left, write_size - text.size());
      text.append(size, ' ');
      left -= size;
    }
    text += closing;
  }
  text += xdmf::tail();
  write();
  if (never_refreshed_) file.sync();
  file.close();
}

// Shows the entries from `first` on, if there is room for all.
bool SeriesFile::append(std::size_t first) {
  if (!file_) return false;
  std::string text;
  const auto show = [&] {
    format::Extent& room = rooms_.front();
    const std::size_t size = text.size();
    if (size == 0) return;
    text += opening;
    file_->write(text.data() + gap.size(), size, room.offset + gap.size());
    file_->write(gap.data(), gap.size(), room.offset);
    room = {room.offset + size, room.size - size};
    text.clear();
  };
  for (std::size_t i = first; i < entries_.size(); ++i) {
    const std::string its = text_of(entries_[i]);
    while (text.size() + its.size() > rooms_.front().size) {
      if (rooms_.size() == 1) return false;
      show();
      rooms_.pop_front();
    }
    entries_[i].place = {rooms_.front().offset + text.size(), its.size()};
    text += its;
  }
  show();
  return true;
}

// `work` changes the entries, and says whether it has changed the file to match.
template <class Change>
void SeriesFile::change(const Change& work) {
  if (!trusted_) {
    file_.reset();
    scan();
  }
  const bool trusted = std::exchange(trusted_, false);
  if (!work() || !trusted) rewrite(true);
  trusted_ = true;
}

void SeriesFile::make_once(const storage::Path& directory, const storage::Path& temporary) {
  if (storage::exists(directory / series_file_name)) return;
  SeriesFile file(directory, temporary);
  file.never_refreshed_ = true;
  file.refresh();
}

void SeriesFile::refresh() {
  scan();
  trusted_ = false;
  rewrite(false);
  trusted_ = true;
}

void SeriesFile::add(const std::vector<std::int64_t>& steps) {
  change([&] {
    const std::size_t before = entries_.size();
    bool fits = before > 0;
    for (const std::int64_t step : steps) {
      const auto entry = read_entry(step);
      auto at = std::partition_point(entries_.begin(), entries_.end(),
                                     [&](const Entry& other) { return other.step < step; });
      fits = fits && at == entries_.end();
      if (at != entries_.end() && at->step == step) at = entries_.erase(at);
      if (!entry) continue;
      fits = fits && (!times_rise_ || xdmf::shown_apart(entries_.back().time, entry->time)) &&
             (!one_data_set_ || entry->data_set == entries_.back().data_set);
      entries_.insert(at, *entry);
    }
    return fits && (entries_.size() == before || append(before));
  });
}

void SeriesFile::drop(std::int64_t step) {
  change([&] {
    const auto at = std::partition_point(entries_.begin(), entries_.end(),
                                         [&](const Entry& other) { return other.step < step; });
    if (at == entries_.end() || at->step != step) return true;
    const format::Extent place = at->place;
    entries_.erase(at);
    if (!file_ || place.size > most_room) return false;
    // Until the instruction starts, its end is harmless text.
    file_->write(closing.data(), closing.size(), place.end() - closing.size());
    file_->write(opening.data(), opening.size(), place.offset);
    return true;
  });
}

void SeriesFile::drop_from(std::int64_t step) {
  change([&] {
    const std::size_t before = entries_.size();
    while (!entries_.empty() && entries_.back().step >= step) entries_.pop_back();
    return entries_.size() == before;
  });
}

}  // namespace apio::series
