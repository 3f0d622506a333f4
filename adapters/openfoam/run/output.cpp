#include "run/output.hpp"

#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <thread>

#include "base/error.hpp"
#include "directives/hooks.hpp"
#include "intercept/imports.hpp"
#include "release.hpp"
#include "run/collate.hpp"
#include "run/report.hpp"
#include "run/write_end.hpp"

namespace apio::foam {
namespace {

using Foam::FatalError;
using Foam::UPstream;

// Null once the process is ending, and on a system where the solver's own files would be lost.
std::atomic<Output*> active = nullptr;
pid_t process = 0;  // A forked child has no writer.

// Pauses after printing, because mpirun drops the output that it still holds when a rank aborts.
void print_failure(const std::string& cause) {
  std::cout << std::flush;
  std::cerr << "\nAP-IO: " + cause + "\n";
  if (UPstream::parRun()) std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

[[noreturn]] void stop(const std::string& cause) {
  if (UPstream::parRun()) print_failure(cause);
  FatalErrorIn("AP-IO") << "AP-IO: " << cause.c_str() << Foam::exit(FatalError);
  std::abort();
}

Options read_options() {
  Options options;
  const auto failure = base::attempt(
      [&] { options = parse_options("openfoam", "report=on", Foam::getEnv("APIO_OPTIONS")); });
  if (failure) stop(failure->what());
  if (options.mode != Mode::pipeline && options.mode != Mode::copy) {
    stop("in OpenFOAM, the mode in APIO_OPTIONS must be pipeline or copy");
  }
  return options;
}

// NOLINTNEXTLINE(misc-no-recursion): registries form a tree
const Foam::regIOobject* field_at(const Foam::objectRegistry& registry, const void* array) {
  for (const Foam::regIOobject* object : registry) {
    if (const auto numbers = numbers_of(*object)) {
      if (numbers->data == array) return object;
    } else if (const auto* inner = dynamic_cast<const Foam::objectRegistry*>(object)) {
      if (const auto* found = inner == &registry ? nullptr : field_at(*inner, array)) return found;
    }
  }
  return nullptr;
}

bool is_last_step(const Foam::Time& time) {
  return time.value() >= time.endTime().value() - time.deltaTValue() / 2;
}

// An object's path inside its time directory.
std::string name_in_time(const Foam::IOobject& object) {
  return object.db().dbDir() / object.local() / object.name();
}

}  // namespace

std::shared_ptr<Output> Output::shared() {
  static std::weak_ptr<Output> existing;
  std::shared_ptr<Output> output = existing.lock();
  if (!output) existing = output = std::make_shared<Output>();
  return output;
}

Output::Output() : options_(read_options()) {
  static const bool sees_file_calls = [] {
    process = getpid();
    on_exit(at_exit, nullptr);
    return watch_file_calls({[](const TimePath& path) {
                               Output* const output = active;
                               return output != nullptr ? output->locate(path) : std::nullopt;
                             },
                             [] {
                               if (Output* const output = active) output->publish_now();
                             }});
  }();
  if (!sees_file_calls) {
    Foam::InfoErr << "AP-IO: file calls cannot be intercepted here, so OpenFOAM does the writing\n";
    return;
  }
  active = this;
  if (&apio_foam_hooks == nullptr || options_.mode == Mode::copy) return;
  lent_fields_.emplace(writer_.emplace(options_.buffer, options_.direct));
  apio_foam_hooks.first_update = [](const void* array) { active.load()->first_update(array); };
  apio_foam_hooks.last_update = [](const void* array) { active.load()->last_update(array); };
}

Output::~Output() {
  if (active != this) return;
  if (lent_fields_) apio_foam_hooks.first_update = apio_foam_hooks.last_update = nullptr;
  active = nullptr;
  if (!snapshots_) return;
  const Lock lock(mutex_);
  const Clock::time_point start = Clock::now();
  close();
  snapshots_->finish();
  if (const auto failure = writer_->failure()) {
    // A FatalError would call exit(), which would destroy the handler again.
    print_failure(*failure);
    if (UPstream::parRun()) UPstream::abort();
    std::_Exit(EXIT_FAILURE);
  }
  if (!options_.report || snapshots_->written() == 0) return;
  print_report({snapshots_->written(), mean_step_, Clock::now() - start,
                writer_->pipeline().cpu_time(), writer_->pipeline().spill_memory()},
               stats_);
}

// exit() was called, as by a FatalError in a serial run. MPI may be gone.
void Output::at_exit(int status, void* /*unused*/) {
  Output* const output = getpid() == process ? active.exchange(nullptr) : nullptr;
  if (output == nullptr) return;
  if (output->lent_fields_) apio_foam_hooks.first_update = apio_foam_hooks.last_update = nullptr;
  if (!output->snapshots_ || output->failure_reported_) return;
  output->crash_watch_.reset();
  output->dying(true, status == EXIT_SUCCESS);
  if (output->writer_->failure()) std::_Exit(EXIT_FAILURE);
}

// A signal from outside may come while function objects are adding to the open time.
void Output::dying(bool from_solver, bool clean_exit) {
  if (failure_reported_) return;
  const Lock lock = from_solver ? Lock(mutex_, std::try_to_lock) : Lock();
  if (lock && !in_write_ && !may_be_writing_a_time()) close();
  if (snapshots_->finish_alone(clean_exit) && lock) snapshots_->clean_up();
  if (const auto failure = writer_->failure()) print_failure(*failure);
}

bool Output::takes(const Foam::regIOobject& object, const WriteTarget& target) const {
  const Foam::Time& time = object.time();
  const bool in_time_loop = time.writeTime() || !time.functionObjects().empty();
  return active == this && in_time_loop && !time.subCycling() &&
         object.instance() == time.timeName() && time.processorCase() == UPstream::parRun() &&
         (time_ == nullptr || (time_ == &time && case_ == time.path() && target_ == target));
}

void Output::start(const Foam::Time& time, const WriteTarget& target) {
  if (!writer_) writer_.emplace(options_.buffer, options_.direct);
  const bool writes = target.communicator < 0 || UPstream::master(target.communicator);
  const auto failure =
      base::attempt([&] { snapshots_.emplace(*writer_, writes ? target.root : ""); });
  if (failure) writer_->fail(failure->what());
  stop_on_failure();
  time_ = &time;
  case_ = time.path();
  target_ = target;
  first_step_ = time.timeIndex();
  started_ = Clock::now();
  last_value_ = time.value();
  root_ = id_of(target.root);
  has_root_ = writes;
  crash_watch_.emplace([this](bool from_solver) { dying(from_solver, false); });
}

void Output::open(const Foam::Time& time) {
  if (snapshots_->open_time() == time.timeName()) return;
  if (!snapshots_->open_time().empty()) close();
  snapshots_->open(time.timeName(), just_made_.erase({root_, time.timeName()}) != 0);
  open_value_ = time.value();
}

void Output::close() {
  if (lent_fields_) lent_fields_->end_step();
  if (snapshots_) snapshots_->close();
  if (writer_) writer_->end_time();
}

// A function object may catch the error, so it is raised again at every call.
void Output::stop_on_failure() {
  if (!writer_) return;
  if (const auto failure = writer_->failure()) {
    failure_reported_ = true;
    stop(*failure);
  }
}

void Output::set_time(const Foam::Time& time) {
  const Lock lock(mutex_);
  time_is_current_ = &time == time_;
  if (active != this || time.subCycling() || (time_ != nullptr && !time_is_current_)) return;
  // A sub-cycle starts by going back, and function objects write until the next step begins.
  const bool open = snapshots_ && !snapshots_->open_time().empty();
  if (!open || time.value() > open_value_) {
    close();
    note_write_end();
    just_made_.clear();
  }
  apply_interceptions();
  stop_on_failure();
  const bool forward = time.value() > std::exchange(last_value_, time.value());
  if (snapshots_ && forward && time.processorCase() == UPstream::parRun()) snapshots_->step();
  stop_on_failure();
}

bool Output::write(const Foam::regIOobject& object, Foam::IOstreamOption option, bool on_this_rank,
                   const WriteTarget& target) {
  const Lock lock(mutex_);
  const Foam::Time& time = object.time();
  const std::string name = name_in_time(object);
  const Stopwatch stopwatch(stats_[name].solver);
  if (!snapshots_) start(time, target);
  stop_on_failure();
  open(time);
  // runTime.write() always begins with this file.
  if (name == "uniform/time" && !object.registerObject()) {
    snapshots_->count_write();
    watch_for_write_end(time);
    apply_interceptions();
    CrashWatch::renew();
    if (time.timeIndex() > first_step_) {
      mean_step_ = (Clock::now() - started_) / (time.timeIndex() - first_step_);
    }
  }
  in_write_ = true;
  const bool written = target_.communicator >= 0
                           ? write_collated(object, option, name, on_this_rank)
                           : !on_this_rank || write_file(object, option, name);
  in_write_ = false;
  // No computation is left to overlap with the writing.
  if (is_last_step(time)) writer_->drain();
  stop_on_failure();
  return written;
}

bool Output::write_file(const Foam::regIOobject& object, Foam::IOstreamOption option,
                        const std::string& name) {
  const ObjectFile contents(object, option, Framing::file);
  const std::string path = snapshots_->path_for(name);
  // Added before it is written, since the object may write a file of its own beside this one.
  snapshots_->add(name);
  FieldStats& stats = stats_[name];
  bool written = true;
  if (!lent_fields_ || !lent_fields_->finish({contents, name, path, stats})) {
    QueuedFile file(*writer_, path, contents.style(), stats);
    written = contents.write(file);
    file.close();
  }
  ++stats.files;
  return written;
}

bool Output::write_collated(const Foam::regIOobject& object, Foam::IOstreamOption option,
                            const std::string& name, bool on_this_rank) {
  const bool master = UPstream::master(target_.communicator);
  const bool global = release::is_global(object);
  // On all ranks, so that all of them list the time.
  if (on_this_rank || !global) snapshots_->add(name);
  if (global) {
    if (master && on_this_rank) return write_file(object, option, name);
    // Its writeData may be collective.
    const ObjectFile contents(object, option, Framing::file);
    StringDestination ignored(contents.style());
    return contents.write(ignored);
  }
  const Foam::fileName path = Foam::fileName(target_.root) / object.instance() / name;
  if (!master) return collate(object, option, target_.communicator, path, nullptr);
  FieldStats& stats = stats_[name];
  const Style style{false, option.compression() == Foam::IOstreamOption::COMPRESSED, 0};
  QueuedFile file(*writer_, snapshots_->path_for(name), style, stats);
  const bool written = collate(object, option, target_.communicator, path, &file);
  file.close();
  ++stats.files;
  return written;
}

void Output::first_update(const void* array) {
  const Lock lock(mutex_);
  lent_fields_->first_update(array);
  stop_on_failure();
}

void Output::last_update(const void* array) {
  const Lock lock(mutex_);
  if (!lent_fields_->last_update(array) || !time_is_current_ || target_.communicator >= 0) return;
  if (!time_->writeTime() || time_->subCycling()) return;
  const Foam::regIOobject* field = field_at(*time_, array);
  if (field == nullptr || field->writeOpt() != Foam::IOobject::AUTO_WRITE) return;
  const std::string name = name_in_time(*field);
  FieldStats& stats = stats_[name];
  if (!stats.history.trusted()) return;
  const Stopwatch stopwatch(stats.solver);
  open(*time_);
  if (snapshots_->has(name)) return;

  // The header names the time, which runTime.write() has yet to give the field.
  Foam::fileName& instance = const_cast<Foam::regIOobject*>(field)->instance();
  const Foam::fileName before = std::exchange(instance, time_->timeName());
  const Foam::IOstreamOption option(time_->writeFormat(), time_->writeCompression());
  const ObjectFile contents(*field, option, Framing::file);
  if (contents.numbers()) lent_fields_->lend({contents, name, snapshots_->path_for(name), stats});
  instance = before;
}

// Returns the path relative to the directory that holds the times, or nothing if it is outside.
std::optional<std::string> Output::relative_to_root(const std::string& path) const {
  if (!snapshots_ || active != this) return std::nullopt;
  for (const std::string& root : {case_, target_.root}) {
    if ((path + "/").rfind(root + "/", 0) == 0) {
      return path.substr(std::min(path.size(), root.size() + 1));
    }
  }
  return std::nullopt;
}

bool Output::may_purge(const Foam::fileName& path) const {
  const Lock lock(mutex_);
  const auto time = relative_to_root(path);
  return time && snapshots_->may_purge(*time);
}

void Output::purge(const Foam::fileName& path) {
  const Lock lock(mutex_);
  snapshots_->purge(path.name());
}

// For any thread. MPI's threads use other directories with numeric names, so those paths must
// return before the mutex is taken.
std::optional<std::string> Output::locate(const TimePath& path) {
  const bool ours = has_root_ && path.parent == root_;
  if (!ours && path.use != Use::make_time) return std::nullopt;
  const Lock lock(mutex_);
  std::optional<std::string> other;
  if (ours) {
    writer_->attempt([&] {
      if (snapshots_->must_publish_for(path)) publish_open();
      other = snapshots_->locate(path);
    });
  }
  if (!other && path.use == Use::make_time) just_made_.emplace(path.parent, path.time);
  return other;
}

void Output::publish_open() {
  if (lent_fields_) lent_fields_->end_step();
  snapshots_->publish_open();
}

// For any thread.
void Output::publish_now() {
  if (!has_root_) return;
  const Lock lock(mutex_);
  in_write_ || may_be_writing_a_time() ? snapshots_->publish_closed() : publish_open();
}

std::vector<std::string> Output::hidden_times(const Foam::fileName& directory) const {
  const Lock lock(mutex_);
  return relative_to_root(directory) == "" ? snapshots_->unpublished_times()
                                           : std::vector<std::string>();
}

}  // namespace apio::foam
