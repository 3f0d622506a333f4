#include "cavity/run.hpp"

#include <fmt/core.h>

#include <tuple>
#include <utility>

#include "core/error.hpp"

namespace {

auto numbers(const Parameters& parameters) {
  return std::tie(parameters.lid_speed, parameters.nu, parameters.dt, parameters.tolerance);
}

}  // namespace

Run::Run(const Settings& settings, fv::Job& job)
    : parameters(settings.over_defaults()),
      full(MPI_COMM_WORLD, settings.output,
           "every=100,stop_signal=USR1+TERM," + settings.apio_options),
      pictures(MPI_COMM_WORLD, settings.output + "/pictures",
               "every=10,precision=f32," + settings.apio_options),
      settings_(settings),
      job_(job) {
  for (apio::Stream* stream : {&full, &pictures}) {
    stream->add_value("cells", parameters.cells);
    stream->add_value("lid_speed", parameters.lid_speed);
    stream->add_value("nu", parameters.nu);
    stream->add_value("dt", parameters.dt);
    stream->add_value("tolerance", parameters.tolerance);
  }
  // The mesh comes before the fields. With none added yet, this reads only the values.
  if (settings.restart && !settings.cells) full.restore(*settings.restart);
}

void Run::start() {
  if (!settings_.restart) return;
  if (const auto moment = full.restore(*settings_.restart)) {
    now_ = *moment;
    const Parameters stored = std::exchange(parameters, settings_.over(parameters));
    changes_course_ = numbers(parameters) != numbers(stored);
    job_.say(fmt::format("restarting from step {}, time {:.4g}: lid speed {:g}, Re {:g}, dt {:g}",
                         now_.step, now_.time, parameters.lid_speed,
                         parameters.lid_speed / parameters.nu, parameters.dt));
    if (now_.step >= settings_.steps) {
      job_.say(fmt::format("nothing to do: --steps is {}", settings_.steps));
    }
  } else if (*settings_.restart == APIO_LATEST) {
    job_.say(fmt::format("no snapshot in '{}': starting afresh", settings_.output));
  } else {
    throw fv::Error(
        fmt::format("--restart {}: '{}' has no snapshot", *settings_.restart, settings_.output));
  }
}

void Run::close() {
  full.close();
  pictures.close();
}

bool TimeLoop::begin_step() {
  apio::Moment& now = run_.now_;
  const std::int64_t last = run_.settings_.steps;
  if (now.step >= last) return false;
  if (full_.stop_requested()) {
    run_.job_.say(fmt::format("stopping on a signal after step {}; --restart goes on", now.step));
    return false;
  }
  now = {now.step + 1, now.time + run_.parameters.dt};
  // A stream sets its old future aside with its first new snapshot. If the rare stream did that
  // long after the frequent one, a job killed in between would leave them on different courses.
  const bool forks = std::exchange(run_.changes_course_, false);
  for (apio::Loop* loop : {&full_, &pictures_}) {
    loop->begin_step(now.step, now.time);
    if (forks || now.step == last) loop->request_snapshot();
  }
  return true;
}

void TimeLoop::end_step(int pressure_iterations) {
  full_.end_step();
  pictures_.end_step();
  run_.job_.show_progress(run_.now_.step, run_.settings_.steps, time(), pressure_iterations);
}
