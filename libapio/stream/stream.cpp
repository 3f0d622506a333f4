#include "stream/stream.hpp"

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <tuple>

namespace apio::stream {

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

const char* or_empty(const char* text) {
  return text != nullptr ? text : "";
}

}  // namespace

std::string stream_name(const char* directory) {
  return absolute_directory(or_empty(directory)).filename();
}

Stream::Stream(MPI_Comm comm, const char* directory)
    : team_(std::make_unique<Team>(comm, stream_name(directory))) {}

void Stream::open(const char* directory, const char* options, const void* result) {
  team_->enter("apio_open");
  require_result(result);
  Options parsed;
  team_->together([&] {
    if (*or_empty(directory) == '\0') fail(Code::argument, "the directory is NULL or empty");
    parsed = parse_options(team_->stream_name(), or_empty(options),
                           or_empty(std::getenv("APIO_OPTIONS")));
  });
  team_->require_same("the directory", fmt::format("'{}'", directory));
  team_->require_same("the options (does APIO_OPTIONS reach every node?)", describe(parsed));
  options_ = parsed;
  cadence_ = Cadence(options_);
  const std::string path = team_->broadcast(absolute_directory(directory));
  if (options_.mode != Mode::off) {
    output_ = std::make_unique<Output>(*team_, options_, contents_, path);
  }
}

void Stream::require_result(const void* result) {
  team_->together([&] {
    if (result == nullptr) fail(Code::argument, "the pointer for the result is NULL");
  });
}

void Stream::enter_between_steps(const char* call) {
  team_->enter(call);
  team_->together([&] {
    if (open_) fail(Code::order, "{} is called inside step {}", call, open_->number);
  });
  fields_agreed_ = false;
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

void Stream::add_field(const char* name, const Address& address, int type, int components,
                       const Layout* layout) {
  enter_between_steps("apio_add_field");
  contents_.add_field(*team_, name, address, type, components, layout);
}

void Stream::add_value(const char* name, void* data, int type, int count) {
  enter_between_steps("apio_add_value");
  contents_.add_value(*team_, name, data, type, count);
}

void Stream::begin_step(std::int64_t step, double time) {
  team_->enter("apio_begin_step");
  const auto misuse = base::attempt([&] {
    if (step < 0) fail(Code::argument, "step {} is negative", step);
    if (!std::isfinite(time)) fail(Code::argument, "the time of step {} is {}", step, time);
    if (step <= last_ended_) {
      fail(Code::order, "step {} goes backwards: step {} has ended already", step, last_ended_);
    }
  });
  if (misuse) team_->misuse(*misuse);
  abandon_step();
  if (!fields_agreed_) {
    // Meets a rank that is still adding fields, which would otherwise wait for ever.
    team_->agree(std::nullopt);
    if (output_) contents_.plan(*team_);
    fields_agreed_ = true;
  }
  if (output_ && cadence_.due(step, time)) output_->open_step(step, time);
  open_ = {step, time};
}

Stream::Step Stream::open_step(const char* call) {
  team_->enter(call);
  if (open_) return *open_;
  team_->misuse(Failure(Code::order, fmt::format("{} is called outside a step; apio_begin_step "
                                                 "must come first",
                                                 call)));
}

void Stream::request_snapshot() {
  const Step step = open_step("apio_request_snapshot");
  if (output_ && !output_->writing()) output_->open_step(step.number, step.time);
}

void Stream::end_step() {
  const Step step = open_step("apio_end_step");
  open_.reset();
  last_ended_ = step.number;
  cadence_.ended(step.time);
  if (output_ && output_->writing()) output_->end_step();
}

void Stream::abandon_step() {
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
  if (output_) {
    output_->close(arrays_alive);
  } else {
    team_->agree(std::nullopt);
  }
}

void Stream::abandon() {
  if (output_) output_->abandon();
  std::ignore = team_.release();  // Freeing its communicator would be collective.
}

void Stream::drive() {
  if (output_) output_->drive();
}

}  // namespace apio::stream
