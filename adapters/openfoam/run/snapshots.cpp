#include "run/snapshots.hpp"

#include <algorithm>
#include <random>

#include "base/error.hpp"
#include "disk/file_writer.hpp"
#include "disk/last_times.hpp"
#include "release.hpp"
#include "run/partial_times.hpp"

namespace apio::foam {

using Foam::UPstream;

bool Snapshots::Snapshot::has_file(const std::string& path) const {
  return files.count(path) != 0 || files.count(other_variant(path)) != 0;
}

bool Snapshots::Snapshot::has_below(const std::string& path) const {
  const std::string prefix = path.empty() ? "" : path + "/";
  const auto next = files.lower_bound(prefix);
  return next != files.end() && next->rfind(prefix, 0) == 0;
}

Snapshots::Snapshots(Writer& writer, const std::string& root) : writer_(writer) {
  if (root.empty()) return;
  hidden_.emplace(root);
  std::optional<storage::File> lock = hidden_->lock();
  if (!lock) base::fail(base::Code::busy, "another run is writing in '{}'", root);
  lock_.emplace(std::move(*lock));
  for (const std::string& time : partial_times_in(root)) hidden_->purge(time);
  hidden_->clear();
}

void Snapshots::open(const std::string& time, bool just_made) {
  open_ = std::make_shared<Snapshot>();
  open_->time = time;
  const auto purges_it = [&](const auto& purge) { return purge.second == time; };
  purges_.erase(std::remove_if(purges_.begin(), purges_.end(), purges_it), purges_.end());
  if (!hidden_) return;
  writer_.attempt([&] {
    const auto same = [&](const auto& snapshot) { return snapshot->time == time; };
    if (std::any_of(closed_.begin(), closed_.end(), same)) {
      open_->visible = true;
    } else if (hidden_->is_visible(time)) {
      if (just_made) hidden_->hide(time);
      (just_made ? open_->solver_touched : open_->visible) = true;
    }
  });
}

std::string Snapshots::path_for(const std::string& name) const {
  return hidden_->unfinished_path(open_->time) + "/" + name;
}

void Snapshots::add(const std::string& name) {
  open_->files.insert(name);
}

void Snapshots::count_write() {
  if (writes_ == 0) {
    forget_partial_times();
    run_ = UPstream::master() ? std::random_device()() : 0;
    Foam::reduce(run_, Foam::maxOp<std::uint64_t>());
    if (hidden_) writer_.attempt([&] { hidden_->start_progress(run_); });
    if (UPstream::parRun()) {
      communicator_ = UPstream::worldComm;
      Foam::List<Foam::string> roots;
      if (hidden_) roots.append(Foam::string(hidden_->root()));
      release::combine_all(roots, [](auto& all, const auto& more) { all.append(more); });
      roots_.assign(roots.begin(), roots.end());
    }
  }
  // Created now, and not by the writer: after a kill, this directory is the sign of a partial time.
  if (hidden_) {
    writer_.attempt(
        [&] { storage::make_unsynced_directories(hidden_->unfinished_path(open_->time)); });
  }
  ++writes_;
  open_->has_write = true;
  purgeable_.insert(open_->time);
}

void Snapshots::close() {
  if (const std::shared_ptr<Snapshot> snapshot = std::move(open_)) close(snapshot);
  if (communicator_ < 0) purge_up_to(writes_);
}

void Snapshots::close(const std::shared_ptr<Snapshot>& snapshot) {
  const bool empty = snapshot->files.empty() && !snapshot->solver_touched;
  if (empty && hidden_) writer_.post([this, snapshot] { hidden_->discard(snapshot->time); });
  if (empty && !snapshot->has_write) return;
  snapshot->name = {++closings_, writes_, snapshot->time};
  writer_.post([this, snapshot, empty] {
    const std::uint64_t write = snapshot->name.write;
    if (hidden_) {
      snapshot->stored = !empty && hidden_->sync(snapshot->name, snapshot->solver_touched);
      if (snapshot->has_write) hidden_->advance_progress({run_, synced_here_}, write);
    }
    snapshot->synced = true;
    if (snapshot->has_write) synced_here_ = write;
  });
  if (snapshot->has_write) closed_here_ = writes_;
  const bool in_turn = closed_.empty() || closed_.back()->publish_queued;
  closed_.push_back(snapshot);
  if (communicator_ < 0 || (in_turn && writes_ <= synced_by_all_))
    writer_.post(publish_job(snapshot));
}

bool Snapshots::may_purge(const std::string& time) const {
  return open_ && open_->has_write && time != open_->time && purgeable_.count(time) != 0;
}

void Snapshots::purge(const std::string& time) {
  purgeable_.erase(time);
  if (hidden_) purges_.emplace_back(writes_, time);
}

void Snapshots::purge_up_to(std::uint64_t write) {
  for (; !purges_.empty() && purges_.front().first <= write; purges_.pop_front()) {
    const auto work = [this, time = purges_.front().second] { hidden_->purge(time); };
    // In a serial run, the time that takes its place is still in the queue.
    communicator_ < 0 ? writer_.post(work) : writer_.post_urgent(work);
  }
}

Writer::Work Snapshots::publish_job(const std::shared_ptr<Snapshot>& snapshot) {
  snapshot->publish_queued = true;
  return [this, snapshot] {
    if (snapshot->stored) hidden_->publish(snapshot->name);
    if (snapshot->has_write) published_here_ = snapshot->name.write;
    snapshot->published = true;
  };
}

// The ranks rename straight after a reduction, and not on their writers, which may be busy. So a
// time is partial, or visible on only some ranks, for no more than a moment.
void Snapshots::step() {
  if (communicator_ >= 0 && published_by_all_ < writes_) {
    std::int64_t counts[] = {static_cast<std::int64_t>(synced_here_),
                             static_cast<std::int64_t>(published_here_)};
    release::reduce_to_least(counts, communicator_);
    closed_by_all_ = closed_here_.load();
    synced_by_all_ = counts[0];
    published_by_all_ = counts[1];
  }
  for (const std::shared_ptr<Snapshot>& snapshot : closed_) {
    if (snapshot->publish_queued) continue;
    if (!snapshot->synced || snapshot->name.write > synced_by_all_) break;
    if (snapshot->stored) writer_.attempt([&] { hidden_->rename_into_place(snapshot->name); });
    writer_.post_urgent(publish_job(snapshot));
  }
  while (!closed_.empty() && closed_.front()->published) closed_.pop_front();
  purge_up_to(published_by_all_);
}

std::vector<std::string> Snapshots::unpublished_times() const {
  std::vector<std::string> times;
  times.reserve(closed_.size() + 1);
  for (const auto& snapshot : closed_) times.push_back(snapshot->time);
  if (open_ && (open_->solver_touched || !open_->files.empty())) times.push_back(open_->time);
  return times;
}

bool Snapshots::must_publish_for(const TimePath& path) const {
  if (!hidden_ || !open_ || open_->time != path.time || !open_->visible) return false;
  const std::string top = path.name.substr(0, path.name.find('/'));
  if (top.empty() && path.use != Use::any) return false;
  return open_->has_file(top) || open_->has_below(top);
}

std::optional<std::string> Snapshots::locate(const TimePath& path) {
  if (!hidden_) return std::nullopt;
  const auto is_in_the_way = [&](const std::shared_ptr<Snapshot>& snapshot) {
    return snapshot->time == path.time && !snapshot->published &&
           (path.use != Use::query || snapshot->solver_touched || snapshot->has_file(path.name) ||
            snapshot->has_below(path.name));
  };
  if (std::any_of(closed_.begin(), closed_.end(), is_in_the_way)) publish_closed();
  if (!open_ || open_->time != path.time || open_->visible) return std::nullopt;
  if (open_->files.empty() && !open_->solver_touched && path.use != Use::make_time)
    return std::nullopt;

  // The writer may not have created these directories yet.
  const auto provide = [&](const std::string& directory) {
    if (open_->directories.insert(directory).second) storage::make_unsynced_directories(directory);
  };
  provide(hidden_->unfinished_path(""));
  for (const std::string& file : open_->files) {
    provide(storage::Path(path_for(file)).parent().text());
  }
  if (open_->has_file(path.name) || (path.use == Use::any && open_->has_below(path.name))) {
    writer_.drain();
  }
  if (path.use != Use::query) open_->solver_touched = true;
  return path.name.empty() ? hidden_->unfinished_path(path.time) : path_for(path.name);
}

void Snapshots::publish_closed() {
  if (closed_.empty()) return;
  for (const auto& snapshot : closed_) {
    if (!snapshot->publish_queued) writer_.post(publish_job(snapshot));
  }
  writer_.drain();
  closed_.clear();
}

void Snapshots::publish_open() {
  if (open_ && (open_->solver_touched || !open_->files.empty())) {
    const auto part = std::make_shared<Snapshot>();
    part->time = open_->time;
    part->files.swap(open_->files);
    part->solver_touched = std::exchange(open_->solver_touched, false);
    open_->visible = true;
    close(part);
  }
  publish_closed();
}

void Snapshots::finish() {
  // The first round has the last times published, and the second has older ones purged.
  for (int round = 0; round < 2; ++round) {
    writer_.drain();
    if (writer_.failure()) return;
    step();
  }
  clean_up();
}

bool Snapshots::finish_alone(bool clean_exit) {
  const Clock::time_point start = Clock::now();
  const std::uint64_t wanted = closed_here_;
  writer_.drain();
  if (writer_.failure()) return false;
  if (wanted == 0 || communicator_ < 0) return true;
  // The other ranks' writers have about as much to do, so the time just taken scales the wait.
  const Clock::duration grace = (Clock::now() - start) / 2 + std::chrono::seconds(1);
  const std::uint64_t certain = clean_exit ? wanted : closed_by_all_.load();
  Outcome outcome = Outcome::some_unsynced;
  writer_.attempt([&] { outcome = publish_last_times({roots_, run_, certain, wanted, grace}); });
  // After a crash, this rank alone would purge, and leave each old time on only some ranks.
  return clean_exit && outcome != Outcome::some_unsynced;
}

void Snapshots::clean_up() {
  if (open_ || !hidden_) return;
  publish_closed();
  purge_up_to(writes_);
  writer_.post([this] { hidden_->remove(); });
  writer_.drain();
}

}  // namespace apio::foam
