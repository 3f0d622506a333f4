#include "learn/learner.hpp"

#include <algorithm>
#include <cmath>

#include "learn/sites.hpp"
#include "trace/segments.hpp"

namespace apio::learn {
namespace {

// The time for hashing, in steps. The first is aimed at, and the second is never passed.
constexpr double usual_hashing = 4;
constexpr double most_hashing = 7;
constexpr double shortest_step = 5e-4;  // In seconds. A shorter one gets as much time for hashing.
constexpr int most_other_steps = 64;

double seconds_since(runtime::Clock::time_point start) {
  return std::chrono::duration<double>(runtime::Clock::now() - start).count();
}

}  // namespace

Learner::Learner(const std::deque<runtime::Field>& fields, std::int64_t steps)
    : fields_(fields), steps_left_(steps > 0 ? steps + 1 : 0) {}

Learner::~Learner() {
  pause();
}

double Learner::elapsed() const {
  return seconds_since(started_) - spent_;
}

void Learner::start_step() {
  const Pass last = step_.passes.empty() ? Pass{} : step_.passes.back();
  step_ = {};
  step_.passes.push_back({last.site, 0, 0});
  step_.fields.resize(watches_.size());
  for (SiteCounts& site : counts_) site.passes = 0;
  looked_at_ = 0;
  other_steps_ = 0;
  spent_ = 0;
  started_ = Clock::now();
}

void Learner::begin_step() {
  if (steps_left_ == 0) return;
  const SitesLock lock;
  solver_ = std::this_thread::get_id();
  if (!following_) {
    following_ = true;
    hashing_ = false;
    start_step();
    follow(*this);
  }
  in_step_ = true;
  step_.begun = step_.passes.size();
}

void Learner::pause() {
  if (!following_) return;
  const SitesLock lock;
  following_ = false;
  unfollow(*this);
}

bool Learner::keeps_up_with_another_step() {
  if (++other_steps_ <= most_other_steps) return true;
  following_ = false;
  steps_left_ = 0;
  return false;
}

// A stretch that changes a field takes about as long as a hash of it, at least. So where a look at
// every pass is too dear, there is one on each side of a long stretch, and short ones are merged.
bool Learner::is_worth_a_look(const Pass& pass, std::size_t learners) const {
  const double step = std::max(step_seconds_, shortest_step) / static_cast<double>(learners);
  if (spent_ + (2 * look_seconds_) > most_hashing * std::max(step, pass.seconds / learners))
    return false;
  if (step_.passes.size() == 1 ||
      static_cast<double>(passes_in_step_) * look_seconds_ <= usual_hashing * step) {
    return true;
  }
  const std::vector<double>& known = counts_[pass.site].stretches;
  const double ahead = pass.nth <= known.size() ? known[pass.nth - 1] : HUGE_VAL;
  const double shortest = shortest_stretch_ * static_cast<double>(learners);
  return pass.seconds - step_.passes[looked_at_].seconds + ahead >= shortest;
}

// The first guess keeps within the usual time whatever the stretches are. Most solvers have few
// that are long, and leave time for finer looks.
void Learner::choose_shortest_stretch() {
  constexpr int most_halvings = 5;
  const auto hashing_with = [&](double shortest) {
    double looks = 0;
    for (const SiteCounts& site : counts_) {
      for (const double stretch : site.stretches) looks += 2 * std::min(1.0, stretch / shortest);
    }
    return looks * look_seconds_;
  };
  shortest_stretch_ = 2 * look_seconds_ / usual_hashing;
  for (int i = 0;
       i < most_halvings && hashing_with(shortest_stretch_ / 2) <= usual_hashing * step_seconds_;
       ++i)
    shortest_stretch_ /= 2;
}

bool Learner::pass(std::uint32_t site, Moment kind, std::size_t learners) {
  if (site >= counts_.size()) {
    counts_.resize(site + 1);
    record_.sites.resize(site + 1);
  }
  const std::uint32_t nth = ++counts_[site].passes;
  bool& hot = record_.sites[site].hot;
  hot = hot || nth > most_passes || std::this_thread::get_id() != solver_;
  if (hot) return false;
  const Pass pass{site, nth, elapsed()};
  if (hashing_ && is_worth_a_look(pass, learners)) {
    look(in_step_ ? kind : Moment::between_steps);
  }
  step_.passes.push_back(pass);
  return true;
}

// It comes before its own pass is added.
void Learner::look(Moment moment) {
  const trace::SegmentPause pause;
  const Clock::time_point start = Clock::now();
  const Change since{looked_at_, step_.passes.size()};
  for (std::size_t index = 0; index < watches_.size(); ++index) {
    const Clock::time_point begun = Clock::now();
    const FieldWatch::Seen seen = watches_[index].look(moment);
    double& least = record_.fields[index].hash_seconds;
    least = std::min(least, seconds_since(begun));
    if (index >= step_.fields.size()) continue;
    FieldChanges& changes = step_.fields[index];
    if (seen.box) changes.box.push_back(since);
    if (seen.ghosts) changes.ghosts.push_back(since);
    if (seen.overwritten) changes.overwritten = since;
  }
  looked_at_ = since.to;
  const double took = seconds_since(start);
  spent_ += took;
  look_seconds_ = look_seconds_ == 0 ? took : ((7 * look_seconds_) + took) / 8;
}

void Learner::keep_step() {
  for (std::size_t site = 0; site < counts_.size(); ++site) {
    record_.sites[site].ran = record_.sites[site].ran || counts_[site].passes > 0;
  }
  record_.steps.push_back(step_);
}

void Learner::end_step() {
  if (!following_) return;
  const SitesLock lock;
  in_step_ = false;
  step_.seconds = elapsed();
  step_seconds_ = step_seconds_ == 0 ? step_.seconds : std::min(step_seconds_, step_.seconds);
  passes_in_step_ = 0;
  for (std::size_t index = 1; index < step_.passes.size(); ++index) {
    const Pass& pass = step_.passes[index];
    std::vector<double>& known = counts_[pass.site].stretches;
    known.resize(std::max<std::size_t>(known.size(), pass.nth));
    known[pass.nth - 1] = step_.time_at(index + 1) - pass.seconds;
    passes_in_step_ += record_.sites[pass.site].hot ? 0 : 1;
  }
  // A program with no sites is never hashed.
  const bool has_sites = !counts_.empty();
  for (std::size_t index = watches_.size(); has_sites && index < fields_.size(); ++index) {
    const bool has_ghosts = watches_.emplace_back(fields_[index]).has_ghosts();
    record_.fields.push_back({fields_[index].name, has_ghosts, HUGE_VAL});
  }
  look(Moment::step_call);
  choose_shortest_stretch();
  for (FieldWatch& watch : watches_) watch.end_step();
  if (std::exchange(hashing_, has_sites)) keep_step();
  if (--steps_left_ == 0) {
    following_ = false;
    unfollow(*this);
  }
  note_step_of(*this);
  start_step();
}

void Learner::resume() {
  if (!following_) return;
  const SitesLock lock;
  if (step_.passes.size() == 1) started_ = Clock::now();
}

}  // namespace apio::learn
