#include "run/snapshots.hpp"

#include <algorithm>
#include <random>
#include <thread>

#include "PstreamReduceOps.H"
#include "base/error.hpp"
#include "disk/file_writer.hpp"
#include "disk/last_times.hpp"
#include "run/half_times.hpp"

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
  staging_.emplace(root);
  std::optional<storage::File> lock = staging_->lock();
  if (!lock) base::fail(base::Code::busy, "another run is writing in '{}'", root);
  lock_.emplace(std::move(*lock));
  for (const std::string& time : half_times_in(root)) staging_->purge(time);
  staging_->clear();
}

void Snapshots::open(const std::string& time, bool just_made) {
  open_ = std::make_shared<Snapshot>();
  open_->time = time;
  const auto purges_it = [&](const auto& purge) { return purge.second == time; };
  purges_.erase(std::remove_if(purges_.begin(), purges_.end(), purges_it), purges_.end());
  if (!staging_) return;
  writer_.attempt([&] {
    const auto same = [&](const auto& snapshot) { return snapshot->time == time; };
    if (std::any_of(closed_.begin(), closed_.end(), same)) {
      open_->shows = true;
    } else if (staging_->shows(time)) {
      if (just_made) staging_->hide(time);
      (just_made ? open_->foreign : open_->shows) = true;
    }
  });
}

std::string Snapshots::path_for(const std::string& name) const {
  return staging_->unfinished(open_->time) + "/" + name;
}

void Snapshots::add(const std::string& name) {
  open_->files.insert(name);
}

void Snapshots::count_write() {
  if (writes_ == 0) {
    forget_half_times();
    run_ = std::random_device()();
    Foam::Pstream::broadcast(run_);
    if (staging_) writer_.attempt([&] { staging_->make_mark(run_); });
    if (UPstream::parRun()) {
      communicator_ = UPstream::worldComm;
      Foam::List<Foam::string> roots(UPstream::nProcs());
      if (staging_) roots[UPstream::myProcNo()] = staging_->root();
      Foam::Pstream::allGatherList(roots);
      std::copy_if(roots.begin(), roots.end(), std::back_inserter(roots_),
                   [](const Foam::string& root) { return !root.empty(); });
    }
  }
  // Not left to the writer: after a kill, it is what tells of half a time.
  if (staging_) {
    writer_.attempt([&] { storage::make_unsynced_directories(staging_->unfinished(open_->time)); });
  }
  ++writes_;
  open_->counted = true;
  purgeable_.insert(open_->time);
}

void Snapshots::close() {
  if (const std::shared_ptr<Snapshot> snapshot = std::move(open_)) close(snapshot);
  if (communicator_ < 0) purge_up_to(writes_);
}

void Snapshots::close(const std::shared_ptr<Snapshot>& snapshot) {
  const bool empty = snapshot->files.empty() && !snapshot->foreign;
  if (empty && staging_) writer_.post([this, snapshot] { staging_->discard(snapshot->time); });
  if (empty && !snapshot->counted) return;
  snapshot->name = {++closings_, writes_, snapshot->time};
  writer_.post([this, snapshot, empty] {
    const std::uint64_t write = snapshot->name.write;
    if (staging_) {
      snapshot->stored = !empty && staging_->seal(snapshot->name, snapshot->foreign);
      if (snapshot->counted) staging_->move_mark({run_, sealed_here_}, write);
    }
    snapshot->sealed = true;
    if (snapshot->counted) sealed_here_ = write;
  });
  if (snapshot->counted) closed_here_ = writes_;
  const bool in_turn = closed_.empty() || closed_.back()->released;
  closed_.push_back(snapshot);
  if (communicator_ < 0 || (in_turn && writes_ <= sealed_by_all_)) writer_.post(release(snapshot));
}

bool Snapshots::may_purge(const std::string& time) const {
  return open_ && open_->counted && time != open_->time && purgeable_.count(time) != 0;
}

void Snapshots::purge(const std::string& time) {
  purgeable_.erase(time);
  if (staging_) purges_.emplace_back(writes_, time);
}

void Snapshots::purge_up_to(std::uint64_t write) {
  for (; !purges_.empty() && purges_.front().first <= write; purges_.pop_front()) {
    const auto work = [this, time = purges_.front().second] { staging_->purge(time); };
    // In a serial run, the time that takes its place is still in the queue.
    communicator_ < 0 ? writer_.post(work) : writer_.post_urgent(work);
  }
}

Writer::Work Snapshots::release(const std::shared_ptr<Snapshot>& snapshot) {
  snapshot->released = true;
  return [this, snapshot] {
    if (snapshot->stored) staging_->publish(snapshot->name);
    if (snapshot->counted) published_here_ = snapshot->name.write;
    snapshot->published = true;
  };
}

// The ranks rename straight after a reduction, and not on their writers, which may be busy. So a
// time shows on only some of them for no more than a moment.
void Snapshots::step() {
  if (communicator_ >= 0 && published_by_all_ < writes_) {
    std::int64_t counts[] = {static_cast<std::int64_t>(sealed_here_),
                             static_cast<std::int64_t>(published_here_)};
    Foam::reduce(counts, 2, Foam::minOp<std::int64_t>(), UPstream::msgType(), communicator_);
    closed_by_all_ = closed_here_.load();
    sealed_by_all_ = counts[0];
    published_by_all_ = counts[1];
  }
  for (const std::shared_ptr<Snapshot>& snapshot : closed_) {
    if (snapshot->released) continue;
    if (!snapshot->sealed || snapshot->name.write > sealed_by_all_) break;
    if (snapshot->stored) writer_.attempt([&] { staging_->show(snapshot->name); });
    writer_.post_urgent(release(snapshot));
  }
  while (!closed_.empty() && closed_.front()->published) closed_.pop_front();
  purge_up_to(published_by_all_);
}

std::vector<std::string> Snapshots::unpublished_times() const {
  std::vector<std::string> times;
  times.reserve(closed_.size() + 1);
  for (const auto& snapshot : closed_) times.push_back(snapshot->time);
  if (open_ && (open_->foreign || !open_->files.empty())) times.push_back(open_->time);
  return times;
}

bool Snapshots::must_publish_for(const TimePath& path) const {
  if (!staging_ || !open_ || open_->time != path.time || !open_->shows) return false;
  const std::string top = path.name.substr(0, path.name.find('/'));
  if (top.empty() && path.use != Use::any) return false;
  return open_->has_file(top) || open_->has_below(top);
}

std::optional<std::string> Snapshots::locate(const TimePath& path) {
  if (!staging_) return std::nullopt;
  const auto is_in_the_way = [&](const std::shared_ptr<Snapshot>& snapshot) {
    return snapshot->time == path.time && !snapshot->published &&
           (path.use != Use::look || snapshot->foreign || snapshot->has_file(path.name) ||
            snapshot->has_below(path.name));
  };
  if (std::any_of(closed_.begin(), closed_.end(), is_in_the_way)) publish_closed();
  if (!open_ || open_->time != path.time || open_->shows) return std::nullopt;
  if (open_->files.empty() && !open_->foreign && path.use != Use::make_time) return std::nullopt;

  // The writer may not have come to these yet.
  const auto provide = [&](const std::string& directory) {
    if (open_->directories.insert(directory).second) storage::make_unsynced_directories(directory);
  };
  provide(staging_->unfinished(""));
  for (const std::string& file : open_->files) {
    provide(storage::Path(path_for(file)).parent().text());
  }
  if (open_->has_file(path.name) || (path.use == Use::any && open_->has_below(path.name))) {
    writer_.drain();
  }
  if (path.use != Use::look) open_->foreign = true;
  return path.name.empty() ? staging_->unfinished(path.time) : path_for(path.name);
}

void Snapshots::publish_closed() {
  if (closed_.empty()) return;
  for (const auto& snapshot : closed_) {
    if (!snapshot->released) writer_.post(release(snapshot));
  }
  writer_.drain();
  closed_.clear();
}

void Snapshots::publish_open() {
  if (open_ && (open_->foreign || !open_->files.empty())) {
    const auto part = std::make_shared<Snapshot>();
    part->time = open_->time;
    part->files.swap(open_->files);
    part->foreign = std::exchange(open_->foreign, false);
    open_->shows = true;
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

bool Snapshots::finish_alone(bool orderly) {
  const Clock::time_point start = Clock::now();
  const std::uint64_t wanted = closed_here_;
  writer_.drain();
  if (writer_.failure()) return false;
  if (wanted == 0 || communicator_ < 0) return true;
  // The other writers have about as much to do.
  const Clock::duration grace = (Clock::now() - start) / 2 + std::chrono::seconds(1);
  const std::uint64_t certain = orderly ? wanted : closed_by_all_.load();
  Outcome outcome = Outcome::some_unsealed;
  writer_.attempt([&] { outcome = publish_last_times({roots_, run_, certain, wanted, grace}); });
  // After a crash, this rank alone would purge, and leave the others with half of each old time.
  return orderly && outcome != Outcome::some_unsealed;
}

void Snapshots::clean_up() {
  if (open_ || !staging_) return;
  publish_closed();
  purge_up_to(writes_);
  writer_.post([this] { staging_->remove(); });
  writer_.drain();
}

}  // namespace apio::foam
