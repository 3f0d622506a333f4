#include "run/run.hpp"

#include <fmt/format.h>

#include "core/error.hpp"

namespace fv {
namespace {

void add_values(apio::Stream& stream, Setup& setup, bool with_controls) {
  stream.add_value("cells", setup.cells);
  for (const Setup::Value& value : setup.values()) {
    with_controls&& value.is_control ? stream.add_control(value.name, *value.number)
                                     : stream.add_value(value.name, *value.number);
  }
  stream.add_value("dt", setup.dt);
  stream.add_value("tolerance", setup.tolerance);
}

std::vector<double> numbers(Setup& setup) {
  std::vector<double> all{setup.dt, setup.tolerance};
  for (const Setup::Value& value : setup.values()) all.push_back(*value.number);
  return all;
}

Index3 zyx(const Index3& axes, Index added = 0) {
  return {axes[2] + added, axes[1] + added, axes[0] + added};
}

}  // namespace

Run::Run(const Settings& settings, Setup& setup, Job& job)
    : settings_(settings),
      setup_(setup),
      job_(job),
      full_(MPI_COMM_WORLD, settings.output,
            "every=100,stop_signal=USR1+TERM," + settings.apio_options) {
  settings.apply_over_defaults(setup);
  add_values(full_, setup, true);
  if (!settings.no_pictures) {
    pictures_.emplace(MPI_COMM_WORLD, settings.output + "/pictures",
                      "every=10,precision=f32," + settings.apio_options);
    add_values(*pictures_, setup, false);
  }
  // The mesh comes before the fields. With none added yet, this reads only the values.
  if (settings.restart && !settings.cells) full_.restore(*settings.restart);
}

const FieldView& Run::describe(const char* name, const void* data, int components, const Mesh& mesh,
                               Index ghosts) {
  views_.push_back({name,
                    static_cast<const double*>(data),
                    components,
                    zyx(mesh.cells),
                    zyx(mesh.start),
                    zyx(mesh.count),
                    zyx(mesh.count, 2 * ghosts),
                    {ghosts, ghosts, ghosts}});
  return views_.back();
}

apio::Layout Run::layout(apio::Stream& stream, const FieldView& view, const Mesh& mesh) {
  apio::Layout box = stream.box_layout(view.global_shape, view.start, view.count, view.memory_shape,
                                       view.memory_start);
  const Vector& step = mesh.spacing;
  stream.uniform_mesh(box, APIO_CELLS, {0, 0, 0}, {step[2], step[1], step[0]});
  return box;
}

bool Run::start() {
  if (!settings_.restart) return false;
  const auto moment = full_.restore(*settings_.restart);
  if (!moment) {
    if (*settings_.restart != APIO_LATEST) {
      throw Error(
          fmt::format("--restart {}: '{}' has no snapshot", *settings_.restart, settings_.output));
    }
    job_.say(fmt::format("no snapshot in '{}': starting afresh", settings_.output));
    return false;
  }
  start_ = *moment;
  const std::vector<double> stored = numbers(setup_);
  settings_.apply(setup_);
  changes_course_ = numbers(setup_) != stored;
  job_.say(fmt::format("restarting from step {}, time {:.4g}: {}, dt {:g}", start_.step,
                       start_.time, setup_.summary(), setup_.dt));
  if (start_.step >= settings_.steps) {
    job_.say(fmt::format("nothing to do: --steps is {}", settings_.steps));
  }
  return true;
}

void Run::close() {
  full_.close();
  if (pictures_) pictures_->close();
}

}  // namespace fv
