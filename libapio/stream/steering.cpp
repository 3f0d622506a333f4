#include "stream/steering.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "parallel/field_match.hpp"
#include "series/listing.hpp"
#include "steer/live_source.hpp"

namespace apio::runtime {
namespace {

using base::Code;
using base::fail;
using orders::Order;
using Kind = Order::Kind;

// After a step this long the root looks for orders itself. Otherwise one that has just come would
// wait for a third step, and for over a second.
constexpr std::chrono::milliseconds long_step{300};

std::map<std::string, double*> controls_of(const Contents& contents) {
  std::map<std::string, double*> controls;
  for (const Value& value : contents.values()) {
    if (value.is_control) controls[value.stored.name] = static_cast<double*>(value.data);
  }
  return controls;
}

bool is_past(const sample::Selection& selection, std::int64_t step) {
  const auto& steps = selection.steps;
  return !steps.empty() &&
         std::all_of(steps.begin(), steps.end(), [&](auto& range) { return range.last < step; });
}

}  // namespace

Steering::Steering(Team& team, Contents& contents, Output& output, Cadence& cadence)
    : team_(team), contents_(contents), output_(output), cadence_(cadence), polls_(team.comm()) {
  team.together([&] {
    if (team.root()) inbox_.emplace(output.paths());
  });
}

void Steering::begin_step(const Moment& step, const Heeds& heeds, Wishes& wishes) {
  if (polls_.take_result() != 0) {
    std::istringstream taken(team_.broadcast(inbox_ ? decide(step, heeds, wishes) : ""));
    for (std::string line; !inbox_ && std::getline(taken, line);)
      apply(orders::read_order(line), wishes);
  }
  if (!wishes.rewind && std::exchange(pauses_pruning_, false)) output_.pause_pruning(false);
  const Clock::time_point now = Clock::now();
  if (inbox_ && now - std::exchange(last_step_, now) > long_step) inbox_->look_now();
  polls_.start_broadcast(inbox_ && inbox_->has_orders() ? 1 : 0);
}

// On the root, which applies the orders at once. Returns them, one on each line.
std::string Steering::decide(const Moment& step, const Heeds& heeds, Wishes& wishes) {
  std::string taken;
  for (const auto& [id, order] : inbox_->waiting()) {
    if (must_wait(order, step) || !inbox_->take(id)) continue;
    const auto refusal = base::attempt([&, &order = order] {
      check(order, step, heeds, wishes);
      if (order.kind != Kind::status && order.kind != Kind::window)
        inbox_->record(orders::record_of(order, step.step, step.time));
    });
    if (!refusal) {
      apply(order, wishes);
      taken += orders::to_json(order) + "\n";
    }
    if (order.kind == Kind::window && !refusal) {
      window_->id = id;
      continue;
    }
    orders::Answer answer = state_at(step);
    answer.refusal = refusal;
    answer.rewinds_to = wishes.rewind;
    if (order.kind == Kind::stop && !heeds.stop)
      answer.warning = "the program has never called apio_stop_requested, so it may go on";
    inbox_->answer(id, std::move(answer));
    if (order.kind == Kind::rewind) break;  // The restore would undo what follows.
  }
  return taken;
}

bool Steering::must_wait(const Order& order, const Moment& step) const {
  if (order.kind == Kind::rewind) return output_.is_in_flight(order.number);
  const sample::Selection& selection = order.selection;
  return order.kind == Kind::window && !is_past(selection, step.step) &&
         (window_ || !selection.has_step(step.step));
}

void Steering::check(const Order& order, const Moment& step, const Heeds& heeds,
                     const Wishes& wishes) {
  const std::map<std::string, double*> controls = controls_of(contents_);
  for (const auto& [name, value] : order.values) {
    if (controls.count(name) != 0) continue;
    std::vector<std::string> names;
    names.reserve(controls.size());
    for (const auto& control : controls) names.push_back(control.first);
    fail(Code::argument, "the job has no control '{}'; {}", name,
         names.empty() ? "its program adds none with apio_add_control"
                       : "it has " + list_names(names));
  }
  if (order.kind == Kind::set && wishes.rewind) {
    fail(Code::argument, "the job has yet to go back to step {}, which would undo the change",
         *wishes.rewind);
  }
  if (order.kind == Kind::window && is_past(order.selection, step.step))
    fail(Code::order, "the job is past those steps, at step {}", step.step);
  if (order.kind != Kind::rewind) return;
  if (!heeds.rewind)
    fail(Code::argument, "the job cannot rewind: its program never calls apio_rewind_requested");
  check_rewind(order.number);
}

// A restore that fails would end most solvers, so all that can be known of it is checked here.
void Steering::check_rewind(std::int64_t step) {
  const Options& options = contents_.options();
  require_exact(options);
  output_.pause_pruning(true);
  pauses_pruning_ = true;
  const std::vector<std::int64_t> steps = series::list_steps(output_.directory());
  if (!std::binary_search(steps.begin(), steps.end(), step)) {
    const auto after = std::lower_bound(steps.begin(), steps.end(), step);
    fail(Code::argument, "step {} is not stored; the nearest: {}", step,
         steps.empty() ? "none"
                       : fmt::to_string(fmt::join(after - (after != steps.begin() ? 1 : 0),
                                                  after + (after != steps.end() ? 1 : 0), ", ")));
  }
  format::Reader reader(output_.directory() / format::snapshot_name(step));
  reader.check_subfiles();
  const bool keeps = options.absent == Absent::keep;
  for (const Field& field : contents_.fields()) {
    // A solver sizes these by the snapshot before it restores.
    if (field.layout->particles == nullptr && !field.address.has_blocks)
      match_field(reader, field, keeps);
  }
  for (const Value& value : contents_.values())
    match_value(reader, value.stored, keeps || value.is_control);
}

void Steering::apply(const Order& order, Wishes& wishes) {
  const std::map<std::string, double*> controls = controls_of(contents_);
  for (const auto& [name, value] : order.values) *controls.at(name) = value;
  if (order.kind == Kind::snapshot) wishes.snapshot = true;
  if (order.kind == Kind::every) cadence_.set_every(order.number);
  if (order.kind == Kind::rewind) wishes.rewind = order.number;
  if (order.kind == Kind::stop) wishes.stop = true;
  if (order.kind == Kind::window) window_ = {"", order};
}

orders::Answer Steering::state_at(const Moment& step) const {
  orders::Answer answer;
  answer.step = step.step;
  answer.time = step.time;
  answer.every = cadence_.every();
  answer.every_time = cadence_.interval();
  for (const auto& [name, value] : controls_of(contents_)) answer.controls[name] = *value;
  return answer;
}

void Steering::end_step(const Moment& step) {
  if (!window_) return;
  const Letter letter = *std::exchange(window_, std::nullopt);
  // This fails on all ranks or on none.
  std::optional<base::Failure> failure = base::attempt([&] { output_.prepare_window(); });
  if (!failure && !inbox_) steer::Holder(contents_).serve(polls_.comm());
  if (!failure && inbox_) {
    steer::LiveSource source(polls_.comm(), contents_);
    failure = base::attempt([&] {
      source.describe(output_.directory(), step.step, step.time, letter.id);
      taker_.take(source, letter, state_at(step), *inbox_);
    });
  }
  if (!failure || !inbox_) return;
  orders::Answer answer;
  answer.refusal = failure;
  inbox_->answer(letter.id, std::move(answer));
}

}  // namespace apio::runtime
