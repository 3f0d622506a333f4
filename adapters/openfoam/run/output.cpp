#include "run/output.hpp"

#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <thread>

#include "base/error.hpp"
#include "directives/hooks.hpp"
#include "run/collate.hpp"
#include "run/report.hpp"

namespace apio::foam {
namespace {

using Foam::FatalError;
using Foam::UPstream;

// A utility may have several handlers at once. Only the first writes in the background.
Output* active = nullptr;

// A launcher drops what it has not yet passed on when a rank aborts.
void announce(const std::string& cause) {
  std::cout << std::flush;
  std::cerr << "\nAP-IO: " + cause + "\n";
  if (UPstream::parRun()) std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

[[noreturn]] void stop(const std::string& cause) {
  if (UPstream::parRun()) announce(cause);
  FatalErrorIn("AP-IO") << "AP-IO: " << cause.c_str() << Foam::exit(FatalError);
  std::abort();
}

stream::Options read_options() {
  stream::Options options;
  const auto failure = base::attempt([&] {
    options = stream::parse_options("openfoam", "report=on", Foam::getEnv("APIO_OPTIONS"));
  });
  if (failure) stop(failure->what());
  if (options.mode != stream::Mode::pipeline && options.mode != stream::Mode::copy) {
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

}  // namespace

std::string name_in_time(const Foam::IOobject& object) {
  return object.db().dbDir() / object.local() / object.name();
}

Output::Output() : options_(read_options()) {
  if (active != nullptr) return;
  active = this;
  [[maybe_unused]] static const int once = std::atexit(at_exit);
  if (&apio_foam_hooks == nullptr || options_.mode == stream::Mode::copy) return;
  loans_.emplace(writer_.emplace(options_.buffer, options_.direct));
  apio_foam_hooks.first_update = [](const void* array) { active->first_update(array); };
  apio_foam_hooks.last_update = [](const void* array) { active->last_update(array); };
}

Output::~Output() {
  if (active != this) return;
  if (loans_) apio_foam_hooks.first_update = apio_foam_hooks.last_update = nullptr;
  active = nullptr;
  if (!snapshots_) return;
  const Clock::time_point start = Clock::now();
  close();
  snapshots_->finish();
  if (const auto failure = writer_->failure()) {
    // A FatalError would call exit(), which would destroy the handler again.
    announce(*failure);
    if (UPstream::parRun()) UPstream::shutdown(EXIT_FAILURE);
    std::_Exit(EXIT_FAILURE);
  }
  if (!options_.report || snapshots_->written() == 0) return;
  print_report({snapshots_->written(), mean_step_, Clock::now() - start,
                writer_->pipeline().cpu_time(), writer_->pipeline().spill_memory()},
               tallies_);
}

// exit() was called, and MPI may be gone. After a FatalError, dying() has done what can be done.
void Output::at_exit() {
  Output* const output = std::exchange(active, nullptr);
  if (output == nullptr) return;
  if (output->loans_) apio_foam_hooks.first_update = apio_foam_hooks.last_update = nullptr;
  const bool fatal =
      FatalError.sourceFileLineNumber() != 0 || Foam::FatalIOError.sourceFileLineNumber() != 0;
  if (!output->snapshots_ || output->writer_->failure()) return;
  if (fatal) {
    output->dying(true);
  } else {
    output->close();
    output->snapshots_->finish_alone();
  }
  if (const auto failure = output->writer_->failure()) {
    announce(*failure);
    std::_Exit(EXIT_FAILURE);
  }
}

// In parallel this only seals. The next program that loads the library publishes.
void Output::dying(bool safe) {
  if (safe && writer_->failure()) return;
  if (safe && !in_write_ && !may_be_writing_a_time()) close();
  const Clock::duration waited = writer_->outwait();
  if (!UPstream::parRun()) return;
  constexpr std::string_view note =
      "AP-IO: the newest times may be in processor*/.apio; reconstructPar or a restart shows "
      "them\n";
  std::ignore = ::write(STDERR_FILENO, note.data(), note.size());
  // This rank's end is the end of all, and their writers have about as much to do.
  std::this_thread::sleep_for(waited / 2 + std::chrono::seconds(1));
}

bool Output::takes(const Foam::regIOobject& object) const {
  const Foam::Time& time = object.time();
  const bool in_time_loop = time.writeTime() || !time.functionObjects().empty();
  return active == this && in_time_loop && !time.subCycling() &&
         object.instance() == time.timeName() && time.processorCase() == UPstream::parRun() &&
         (time_ == nullptr || (time_ == &time && case_ == time.path()));
}

void Output::start(const Foam::Time& time, const Sharing& sharing) {
  if (!writer_) writer_.emplace(options_.buffer, options_.direct);
  const bool writes = sharing.communicator < 0 || UPstream::master(sharing.communicator);
  const auto failure =
      base::attempt([&] { snapshots_.emplace(*writer_, writes ? sharing.root : ""); });
  if (failure) writer_->fail(failure->what());
  check();
  time_ = &time;
  case_ = time.path();
  sharing_ = sharing;
  first_step_ = time.timeIndex();
  started_ = Clock::now();
  crash_watch_.emplace([this](bool safe) { dying(safe); });
}

void Output::open(const Foam::Time& time) {
  if (snapshots_->open_time() == time.timeName()) return;
  if (!snapshots_->open_time().empty()) close();
  snapshots_->open(time.timeName());
  open_value_ = time.value();
}

void Output::close() {
  if (loans_) loans_->end_step();
  if (snapshots_) snapshots_->close();
}

// A function object may catch the error, so it is raised again at every call.
void Output::check() {
  if (!writer_) return;
  if (const auto failure = writer_->failure()) stop(*failure);
  if (snapshots_) snapshots_->poll();
}

void Output::set_time(const Foam::Time& time) {
  time_is_current_ = &time == time_;
  if (active != this || time.subCycling() || (time_ != nullptr && !time_is_current_)) return;
  // A sub-cycle starts by going back, and function objects write until the next step begins.
  const bool open = snapshots_ && !snapshots_->open_time().empty();
  if (!open || time.value() > open_value_) close();
  check();
}

bool Output::write(const Foam::regIOobject& object, Foam::IOstreamOption option, bool on_this_rank,
                   const Sharing& sharing) {
  const Foam::Time& time = object.time();
  const std::string name = name_in_time(object);
  const Stopwatch stopwatch(tallies_[name].solver);
  if (!snapshots_) start(time, sharing);
  check();
  open(time);
  // Time writes this first.
  if (name == "uniform/time" && !object.registered()) {
    snapshots_->count_write();
    CrashWatch::renew();
    if (time.timeIndex() > first_step_) {
      mean_step_ = (Clock::now() - started_) / (time.timeIndex() - first_step_);
    }
  }
  in_write_ = true;
  const bool written = sharing_.communicator >= 0
                           ? write_shared(object, option, name, on_this_rank)
                           : !on_this_rank || write_file(object, option, name);
  in_write_ = false;
  // No step is left to hide it behind.
  if (is_last_step(time)) writer_->drain();
  check();
  return written;
}

bool Output::write_file(const Foam::regIOobject& object, Foam::IOstreamOption option,
                        const std::string& name) {
  const ObjectFile contents(object, option, Framing::file);
  const std::string path = snapshots_->path_for(name);
  Tally& tally = tallies_[name];
  bool written = true;
  if (!loans_ || !loans_->finish({contents, name, path, tally})) {
    QueuedFile file(*writer_, path, contents.style(), tally);
    written = contents.write(file);
    file.close();
  }
  ++tally.files;
  snapshots_->add(name);
  return written;
}

bool Output::write_shared(const Foam::regIOobject& object, Foam::IOstreamOption option,
                          const std::string& name, bool on_this_rank) {
  const bool master = UPstream::master(sharing_.communicator);
  const bool global = object.global() || object.globalObject();
  // On all ranks, so that all of them reveal it together.
  if (on_this_rank || !global) snapshots_->add(name);
  if (global) {
    if (master && on_this_rank) return write_file(object, option, name);
    // Its writeData may be collective.
    const ObjectFile contents(object, option, Framing::file);
    Memory ignored(contents.style());
    return contents.write(ignored);
  }
  if (!master) return collate(object, option, sharing_.communicator, nullptr);
  Tally& tally = tallies_[name];
  const Style style{false, option.compression() == Foam::IOstreamOption::COMPRESSED, 0};
  QueuedFile file(*writer_, snapshots_->path_for(name), style, tally);
  const bool written = collate(object, option, sharing_.communicator, &file);
  file.close();
  ++tally.files;
  return written;
}

void Output::first_update(const void* array) {
  loans_->first_update(array);
  check();
}

void Output::last_update(const void* array) {
  if (!loans_->last_update(array) || !time_is_current_ || sharing_.communicator >= 0) return;
  if (!time_->writeTime() || time_->subCycling()) return;
  const Foam::regIOobject* field = field_at(*time_, array);
  if (field == nullptr || field->writeOpt() != Foam::IOobject::AUTO_WRITE) return;
  const std::string name = name_in_time(*field);
  Tally& tally = tallies_[name];
  if (!tally.history.trusted()) return;
  const Stopwatch stopwatch(tally.solver);
  open(*time_);
  if (snapshots_->has(name)) return;

  // The header names the time, which runTime.write() has yet to give the field.
  Foam::fileName& instance = const_cast<Foam::regIOobject*>(field)->instance();
  const Foam::fileName before = std::exchange(instance, time_->timeName());
  const ObjectFile contents(*field, time_->writeStreamOption(), Framing::file);
  if (contents.numbers()) loans_->lend({contents, name, snapshots_->path_for(name), tally});
  instance = before;
}

// What follows the directory of the times.
std::optional<std::string> Output::inside(const std::string& path) const {
  if (!snapshots_ || active != this) return std::nullopt;
  for (const std::string& root : {case_, sharing_.root}) {
    if ((path + "/").rfind(root + "/", 0) == 0) {
      return path.substr(std::min(path.size(), root.size() + 1));
    }
  }
  return std::nullopt;
}

bool Output::may_purge(const Foam::fileName& path) const {
  const auto time = inside(path);
  return time && snapshots_->may_purge(*time);
}

void Output::purge(const Foam::fileName& path) {
  snapshots_->purge(path.name());
}

void Output::reveal(const std::string& time, const std::string& name) {
  if (!snapshots_->holds(time, name)) return;
  if (time == snapshots_->open_time()) close();
  snapshots_->publish_now();
  check();
}

void Output::reveal(const Foam::fileName& path) {
  const auto rest = inside(path);
  if (!rest) return;
  const std::size_t slash = std::min(rest->find('/'), rest->size());
  reveal(rest->substr(0, slash), rest->substr(std::min(slash + 1, rest->size())));
}

void Output::reveal_in_any_time(const std::string& name) {
  for (const std::string& time : hidden_times(case_)) reveal(time, name);
}

std::vector<std::string> Output::hidden_times(const Foam::fileName& directory) const {
  return inside(directory) == "" ? snapshots_->unpublished_times() : std::vector<std::string>();
}

}  // namespace apio::foam
