#include "stream/stream.hpp"

#include <cmath>
#include <filesystem>
#include <tuple>
#include <utility>

#include "stream/configure.hpp"
#include "transport/io_ranks/split.hpp"

namespace apio::runtime {

using base::Code;
using base::fail;
using base::Failure;

namespace {

// With no separator or dot at its end. Inner ".." stay, since they may follow a link.
std::filesystem::path absolute_directory(const char* directory) {
  std::error_code ignored;
  std::filesystem::path path = std::filesystem::absolute(directory, ignored);
  while (path.has_relative_path() && (path.filename().empty() || path.filename() == ".")) {
    path = path.parent_path();
  }
  return path;
}

// The step and time of this process's last restore, by any stream. A stream that does not restore
// takes up its cadence from there.
std::optional<Moment> last_restored;
// How many of its restores were for `apio steer rewind`, and where the last of those went.
std::uint64_t rewinds = 0;
Moment last_rewind{};

const char* or_empty(const char* text) {
  return text != nullptr ? text : "";
}

}  // namespace

std::string stream_name(const char* directory) {
  return absolute_directory(or_empty(directory)).filename();
}

Stream::Stream(MPI_Comm comm, const char* directory, Clock::time_point entered)
    : team_(std::make_unique<Team>(comm, stream_name(directory))), usage_(entered) {}

void Stream::open(const char* directory, const char* options, const void* result) {
  team_->enter("apio_open");
  require_result(result);
  team_->together([&] {
    if (*or_empty(directory) == '\0') fail(Code::argument, "the directory is NULL or empty");
  });
  const Options parsed = configure(*team_, options);
  team_->require_same("the directory", fmt::format("'{}'", directory));
  team_->require_same("the options (does APIO_OPTIONS reach every node?)", describe(parsed));
  options_ = parsed;
  if (team_->root() && options_.io_ranks > 0 && io_ranks::count() == 0) {
    base::say(team_->stream_name(), "warning",
              "io_ranks has no effect: apio_split has set no rank aside");
  }
  cadence_ = Cadence(options_);
  directory_ = team_->broadcast(absolute_directory(directory));
  io_ranks::ignore_signals(options_.stop_signals);
  if (options_.mode != Mode::off) {
    output_ = std::make_unique<Output>(*team_, options_, contents_, usage_, directory_);
    directory_ = output_->directory();
    deferred_ = std::make_unique<DeferredRequests>(*team_);
    if (options_.steer)
      steering_ = std::make_unique<Steering>(*team_, contents_, *output_, cadence_);
  }
  if (!options_.stop_signals.empty()) {
    stop_signal_ = std::make_unique<StopSignal>(team_->comm(), options_.stop_signals);
  }
}

void Stream::require_result(const void* result) {
  team_->together([&] {
    if (result == nullptr) fail(Code::argument, "the pointer for the result is NULL");
  });
}

// A regrid may come inside a step.
void Stream::enter_between_steps(const char* call, const Layout* unless_of_blocks) {
  team_->enter(call);
  team_->together([&] {
    if (!open_ || contents_.has_block_layout(unless_of_blocks)) return;
    fail(Code::order, "{} is called inside step {}", call, open_->step);
  });
  if (!open_) fields_agreed_ = false;
}

// For a change of the contents. It holds from the open step on, if there is one.
void Stream::change_inside_step() {
  if (!open_) return;
  contents_.note_change_in_step();
  if (!output_ || !output_->writing()) return;
  output_->plan_again(open_->step, open_->time);
  writes_at_end_ = true;
}

const Layout* Stream::box_layout(const BoxArguments& arguments, const void* result) {
  team_->enter("apio_box_layout");
  require_result(result);
  return contents_.add_layout(make_box_layout(*team_, arguments));
}

const Layout* Stream::list_layout(std::int64_t count, const std::int64_t* ids, const void* result) {
  team_->enter("apio_list_layout");
  require_result(result);
  return contents_.add_layout(make_list_layout(*team_, count, ids));
}

const Layout* Stream::particle_layout(const std::int64_t* count, const void* result) {
  team_->enter("apio_particle_layout");
  require_result(result);
  return contents_.add_layout(make_particle_layout(*team_, count));
}

const Layout* Stream::block_layout(const BlockArguments& arguments, const void* result) {
  team_->enter("apio_block_layout");
  require_result(result);
  return contents_.add_layout(make_block_layout(*team_, arguments));
}

void Stream::mesh_from_field(const Layout* layout, const char* positions) {
  enter_between_steps("apio_mesh_from_field");
  contents_.set_positions(*team_, layout, positions);
}

void Stream::uniform_mesh(const Layout* layout, int center, const double* origin,
                          const double* spacing) {
  enter_between_steps("apio_uniform_mesh", layout);
  const Layout& known = contents_.agree_on(*team_, layout, "the layout of a mesh");
  const auto made = std::make_shared<DescribedMesh>(
      runtime::uniform_mesh(*team_, known, center, origin, spacing));
  change_inside_step();
  contents_.set_mesh(layout, made, made->mesh.on_points);
}

void Stream::rectilinear_mesh(const Layout* layout, int center, const double* const* coordinates) {
  enter_between_steps("apio_rectilinear_mesh");
  const Layout& known = contents_.agree_on(*team_, layout, "the layout of a mesh");
  const auto made = std::make_shared<DescribedMesh>(
      runtime::rectilinear_mesh(*team_, known, center, coordinates));
  contents_.set_mesh(layout, made, made->mesh.on_points);
}

void Stream::unstructured_mesh(const UnstructuredArguments& arguments) {
  enter_between_steps("apio_unstructured_mesh");
  contents_.agree_on(*team_, arguments.points, "the layout of the points");
  team_->require_same("whether cells is NULL", arguments.cells != nullptr ? "no" : "yes");
  if (arguments.cells != nullptr) {
    contents_.agree_on(*team_, arguments.cells, "the layout of the cells");
  }
  const auto made = std::make_shared<DescribedMesh>(runtime::unstructured_mesh(*team_, arguments));
  if (arguments.cells != nullptr) contents_.set_mesh(arguments.cells, made, false);
  contents_.set_mesh(arguments.points, made, true);
}

void Stream::add_field(const char* call, const char* name, const Address& address, int type,
                       int components, const Layout* layout) {
  enter_between_steps(call);
  contents_.add_field(*team_, name, address, type, components, layout);
  Marks::exclusively([&] { contents_.fields().back().language = usage_.language; });
}

void Stream::add_value(const char* name, void* data, int type, int count) {
  enter_between_steps("apio_add_value");
  contents_.add_value(*team_, name, data, type, count);
}

void Stream::add_control(const char* name, double* value) {
  enter_between_steps("apio_add_control");
  contents_.add_control(*team_, name, value);
}

void Stream::set_layout(const char* name, void* data, const Layout* layout) {
  enter_between_steps("apio_set_layout", layout);
  contents_.set_layout(*team_, name, data, layout, [&](Field& field) {
    change_inside_step();
    if (output_) output_->release(field);
  });
}

void Stream::free_layout(const Layout* layout) {
  team_->enter("apio_free_layout");
  contents_.free_layout(*team_, layout);
}

void Stream::set_attribute(const AttributeArguments& arguments) {
  team_->enter(arguments.type ? "apio_set_attribute" : "apio_set_text");
  const std::uint64_t before = contents_.version();
  contents_.set_attribute(*team_, arguments);
  if (contents_.version() != before) change_inside_step();
}

void Stream::name_components(const char* field, const char* const* names) {
  enter_between_steps("apio_name_components");
  contents_.name_components(*team_, field, names);
}

void Stream::add_vector(const char* name, int count, const char* const* fields) {
  enter_between_steps("apio_add_vector");
  contents_.add_vector(*team_, name, count, fields);
}

std::optional<Moment> Stream::restore(std::int64_t wanted_step) {
  team_->enter("apio_restore");
  team_->together([&] {
    if (wanted_step < latest) {
      fail(Code::argument, "step {} is negative, and is not APIO_LATEST", wanted_step);
    }
    require_exact(options_);
  });
  team_->require_same("the step to restore", std::to_string(wanted_step));
  const bool is_rewind = std::exchange(wishes_.rewind, std::nullopt).has_value();
  const auto moment = fill_from(directory_, wanted_step);
  if (moment && is_rewind) {
    last_rewind = *moment;
    rewinds_seen_ = ++rewinds;
  }
  if (moment) go_on_from(*moment, is_rewind);
  return moment;
}

// After a rewind the first step is written, since that sets the abandoned future aside.
void Stream::go_on_from(const Moment& moment, bool is_rewind) {
  restored_ = moment.step;
  last_ended_ = moment.step - 1;
  cadence_.start_after(moment.time);
  series_started_ = false;
  rewound_ = is_rewind;
  wishes_.snapshot = wishes_.snapshot || is_rewind;
}

// The job's other streams go back with the one that was steered. Some of them could not restore.
void Stream::follow_rewind(std::int64_t step) {
  if (std::exchange(rewinds_seen_, rewinds) == rewinds || step > last_ended_ ||
      step < last_rewind.step) {
    return;
  }
  abandon_step();
  if (output_) output_->prepare_restore();
  go_on_from(last_rewind, true);
}

// The stream's own series is not concerned, so the next step may have any number that is new to it.
std::optional<Moment> Stream::restore_from(const char* path, std::int64_t wanted_step) {
  team_->enter("apio_restore_from");
  check_source(*team_, path, wanted_step);
  return fill_from(path, wanted_step);
}

std::optional<Moment> Stream::fill_from(const storage::Path& source, std::int64_t wanted_step) {
  abandon_step();
  if (output_) output_->prepare_restore();
  const auto moment = runtime::restore(*team_, contents_, source, wanted_step);
  if (moment) last_restored = moment;
  return moment;
}

void Stream::begin_step(std::int64_t step, double time) {
  team_->enter("apio_begin_step");
  follow_rewind(step);
  const auto misuse = base::attempt([&] {
    if (step < 0) fail(Code::argument, "step {} is negative", step);
    if (!std::isfinite(time)) fail(Code::argument, "the time of step {} is {}", step, time);
    if (restored_ && step < *restored_) {
      fail(Code::order, "step {} goes backwards: step {} was restored", step, *restored_);
    }
    if (step <= last_ended_) {
      fail(Code::order, "step {} goes backwards: step {} has ended already", step, last_ended_);
    }
  });
  if (misuse) team_->misuse(*misuse);
  abandon_step();
  // This collective meets any rank that is still adding fields, which would otherwise wait for
  // ever.
  if (!fields_agreed_) {
    team_->agree(std::nullopt);
    if (!output_) contents_.forget_mesh_data();
  }
  fields_agreed_ = true;
  if (!series_started_ && output_) {
    output_->start_series({restored_ ? *restored_ + 1 : step, restored_,
                           rewound_ ? Existing::branch : options_.existing});
  }
  if (!series_started_ && cadence_.needs_start()) start_cadence(step);
  series_started_ = true;
  if (output_) output_->begin_step(step);
  if (output_ && contents_.take_new_blocks()) output_->locate_blocks();
  // One rank may begin a step again on its own, and must not get ahead of the others' polls.
  const bool again = std::exchange(polled_, step) == step;
  if (steering_ && !again) steering_->begin_step({step, time}, heeds_, wishes_);
  stopping_ = std::exchange(wishes_.stop, false) || stopping_;
  if (cadence_.due(step, time) || stopping_ || wishes_.snapshot) {
    contents_.change_in_steps() ? write_at_end({step, time}) : write({step, time});
  }
  if (stop_signal_ && !again) stop_signal_->begin_step();
  open_ = {step, time};
  usage_.calls.count_step();
}

// The root's knowledge counts, since the restore may have been on other ranks than this stream's.
void Stream::start_cadence(std::int64_t step) {
  double before = last_restored && last_restored->step == step - 1 ? last_restored->time : NAN;
  MPI_Bcast(&before, 1, MPI_DOUBLE, 0, team_->comm());
  if (!std::isnan(before)) cadence_.start_after(before);
}

void Stream::write(const Moment& step) {
  if (!output_ || output_->writing() || step.step == restored_) return;
  output_->open_step(step.step, step.time);
}

Moment Stream::open_step(const char* call) {
  team_->enter(call);
  if (open_) return *open_;
  team_->misuse(Failure(Code::order, fmt::format("{} is called outside a step; apio_begin_step "
                                                 "must come first",
                                                 call)));
}

void Stream::request_snapshot() {
  const Moment step = open_step("apio_request_snapshot");
  if (!output_ || output_->writing() || writes_at_end_) return;
  ++usage_.requested;
  output_->opens_at_once() ? write(step) : write_at_end(step);
}

void Stream::write_at_end(const Moment& step) {
  writes_at_end_ = true;
  if (output_ && step.step != restored_) output_->announce_step(step.step, step.time);
}

bool Stream::snapshot_due() {
  if (!open_)
    fail(Code::order,
         "apio_snapshot_due is called outside a step; apio_begin_step must come first");
  if (steering_ && steering_->has_window()) return true;
  if (!output_ || open_->step == restored_) return false;
  const bool due = output_->writing() || writes_at_end_;
  said_not_due_ = said_not_due_ || !due;
  return due;
}

void Stream::end_step() {
  const Moment step = open_step("apio_end_step");
  if (output_) output_->leave_solver();
  open_.reset();
  polled_.reset();
  last_ended_ = step.step;
  cadence_.ended(step.step, step.time);
  if (output_ && contents_.take_new_blocks()) output_->locate_blocks();
  if (output_ && !output_->writing() && !output_->opens_at_once() && !contents_.change_in_steps()) {
    deferred_->end_step(step.step, writes_at_end_);
  }
  if (std::exchange(writes_at_end_, false)) write(step);
  if (stop_signal_ && stop_signal_->end_step()) stopping_ = true;
  if (stopping_) stop_after(step);
  if (step.step != restored_) wishes_.snapshot = false;
  if (steering_) steering_->end_step(step);
  if (output_) output_->end_step();
}

bool Stream::stop_requested() {
  heeds_.stop = true;
  return stop_requested_;
}

std::optional<std::int64_t> Stream::rewind_requested() {
  heeds_.rewind = true;
  return wishes_.rewind;
}

// A rank that was told that no snapshot is due may have left its derived fields stale.
void Stream::stop_after(const Moment& step) {
  bool stale = said_not_due_ && !output_->writing();
  MPI_Allreduce(MPI_IN_PLACE, &stale, 1, MPI_C_BOOL, MPI_LOR, team_->comm());
  if (stale) return;
  stopping_ = false;
  stop_requested_ = true;
  write(step);
}

void Stream::abandon_step() {
  writes_at_end_ = said_not_due_ = false;
  open_.reset();
  if (output_) output_->abandon_step();
}

void Stream::flush() {
  team_->enter("apio_flush");
  if (output_) {
    output_->flush(open_.has_value());
  } else {
    team_->agree(std::nullopt);
  }
}

void Stream::release() {
  open_.reset();
  if (output_) output_->release();
}

void Stream::close(bool arrays_alive) {
  team_->enter("apio_close");
  if (steering_) steering_->close();
  if (output_) {
    output_->close(arrays_alive);
  } else {
    team_->agree(std::nullopt);
  }
}

void Stream::abandon() {
  if (output_) output_->abandon();
  if (deferred_) deferred_->abandon();
  if (stop_signal_) stop_signal_->abandon();
  if (steering_) steering_->abandon();
  std::ignore = team_.release();  // Freeing its communicator would be collective.
}

void Stream::finish_at_exit() {
  if (steering_) steering_->close();
  if (output_) output_->finish_alone("the program exits without MPI_Finalize");
}

void Stream::drive() {
  if (output_) output_->drive();
}

}  // namespace apio::runtime
