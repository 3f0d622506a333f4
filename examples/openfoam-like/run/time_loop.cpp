#include "run/time_loop.hpp"

#include <fmt/format.h>

#include <utility>

#include "run/observer.hpp"

namespace fv {

// The pragmas tell apio-cc that an observer only reads, since it may call a library that is unseen.

TimeLoop::TimeLoop(Run& run) : run_(run), now_(run.start_), full_(run.full_) {
  if (run.pictures_) pictures_.emplace(*run.pictures_);
#pragma apio segment reads(run.views_)
  observer::on_fields(run.views_);
}

bool TimeLoop::begin_step() {
  const std::int64_t last = run_.settings_.steps;
  if (now_.step >= last) return false;
  if (full_.stop_requested()) {
    run_.job_.say(fmt::format("stopping after step {}; --restart goes on", now_.step));
    return false;
  }
  now_ = {now_.step + 1, now_.time + run_.setup_.dt};
#pragma apio segment reads(run_.views_)
  observer::on_begin_step(now_.step);
  full_.begin_step(now_.step, now_.time);
  if (pictures_) pictures_->begin_step(now_.step, now_.time);

  // A stream sets its old future aside with its first new snapshot. If the rare stream did that
  // long after the frequent one, a job killed in between would leave them on different courses.
  const bool forks = std::exchange(run_.changes_course_, false);
  if (forks || now_.step == last) {
    full_.request_snapshot();
    if (pictures_) pictures_->request_snapshot();
  }
  return true;
}

void TimeLoop::end_step(std::optional<int> pressure_iterations) {
  full_.end_step();
  if (pictures_) pictures_->end_step();
#pragma apio segment reads(run_.views_)
  observer::on_end_step(now_.step, now_.time);
  run_.job_.show_progress(now_.step, run_.settings_.steps, now_.time, pressure_iterations);
}

bool TimeLoop::rewind_if_asked() {
  const std::optional<std::int64_t> step = full_.rewind_requested();
  const std::optional<apio::Moment> moment = step ? run_.full_.restore(*step) : std::nullopt;
  if (!moment) return false;
  now_ = *moment;
  run_.job_.say(fmt::format("going back to step {}", now_.step));
  return true;
}

void TimeLoop::finish() {
  run_.full_.flush();
  if (run_.pictures_) run_.pictures_->flush();
#pragma apio segment reads(run_.views_)
  observer::on_finish();
}

}  // namespace fv
