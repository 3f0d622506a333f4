// apio steer
#include <CLI/CLI.hpp>

#include "commands.hpp"
#include "console.hpp"
#include "options/option_values.hpp"
#include "sender.hpp"

namespace apio::tool {
namespace {

using base::Code;
using base::fail;
using orders::Order;
using Kind = Order::Kind;

// "a=1 b = 2" is read as it is meant, however the shell has split it.
std::map<std::string, double> read_settings(const std::vector<std::string>& words) {
  std::vector<std::string> settings;
  for (const std::string& word : words) {
    const bool goes_on =
        !settings.empty() && (settings.back().back() == '=' || word.rfind('=', 0) == 0);
    if (!trim(word).empty()) (goes_on ? settings.back() : settings.emplace_back()) += trim(word);
  }
  std::map<std::string, double> values;
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.rfind('=');
    const std::string name(trim(std::string_view(setting).substr(0, equals)));
    const std::string number(trim(std::string_view(setting).substr(equals + 1)));
    double value = 0;
    // Recent versions of CLI11 would read 1,5 as 15.
    if (equals == std::string::npos || name.empty() || number.find(',') != std::string::npos ||
        !CLI::detail::lexical_cast(number, value))
      fail(Code::argument, "'{:.100}' is not NAME=NUMBER, as in lid_speed=1.5", setting);
    if (!values.emplace(name, value).second) fail(Code::argument, "'{}' is set twice", name);
  }
  return values;
}

Order read_order(const std::string& name, const std::vector<std::string>& words) {
  Order order;
  order.kind = orders::kind_named(name);
  if (order.kind == Kind::window) fail(Code::argument, "for a window, use apio watch");
  const bool has_number = order.kind == Kind::every || order.kind == Kind::rewind;
  if (order.kind == Kind::set) {
    order.values = read_settings(words);
  } else if (words.size() != (has_number ? 1 : 0)) {
    fail(Code::argument, "{} takes {}", name, has_number ? "one number" : "nothing more");
  } else if (has_number && base::attempt([&] { order.number = read_count(trim(words[0])); })) {
    fail(Code::argument, "{} takes a whole number from 0 on, and not '{:.100}'", name, words[0]);
  }
  orders::check(order);
  return order;
}

std::string cadence_of(const orders::Answer& answer) {
  if (answer.every_time != 0) return fmt::format("a snapshot every {} of time", answer.every_time);
  if (answer.every == 0) return "snapshots only on request";
  return "a snapshot every " + counted(static_cast<std::uint64_t>(answer.every), "step");
}

void tell(const Order& order, const orders::Answer& answer) {
  const auto line = [&](const std::string& text) {
    print_line(fmt::format("step {}, time {:g}: {}", answer.step, answer.time, text));
  };
  const bool all = order.kind == Kind::status;
  if (order.kind == Kind::snapshot) line("a snapshot is written");
  if (order.kind == Kind::stop) line("a snapshot is written, and then the job stops");
  if (all || order.kind == Kind::every) line(cadence_of(answer));
  for (const auto& [name, value] : answer.controls) {
    if (all || order.values.count(name) != 0) line(fmt::format("{} = {}", name, value));
  }
  if (answer.rewinds_to) line(fmt::format("the job goes back to step {}", *answer.rewinds_to));
}

}  // namespace

bool steer(const Request& request) {
  const std::vector<std::string>& words = request.paths;
  if (words.size() < 2)
    fail(Code::argument, "steer takes a directory and an order; see apio steer --help");
  const Order order = read_order(words[1], {words.begin() + 2, words.end()});
  const Sender sender(words[0]);
  end_on_signals();
  const std::optional<orders::Answer> answer = sender.send(order);
  if (!answer) {
    complain(interrupted() ? "the order is withdrawn" : "the job has ended without an answer");
    return false;
  }
  if (answer->refusal) fail(Code::argument, "{}", answer->refusal->what());
  request.json ? print_raw(orders::to_json(*answer) + "\n") : tell(order, *answer);
  if (!answer->warning.empty()) complain("warning: " + answer->warning);
  return true;
}

}  // namespace apio::tool
