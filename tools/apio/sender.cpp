#include "sender.hpp"

#include <chrono>
#include <random>
#include <thread>

#include "console.hpp"
#include "series/directory_lock.hpp"

namespace apio::tool {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds look_interval{10};
constexpr std::chrono::milliseconds touch_interval{500};
constexpr std::chrono::seconds long_wait{5};
constexpr std::uint64_t longest_answer = std::uint64_t{16} << 20;

std::string new_id() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return fmt::format("{:016x}-{:08x}", now.count(), std::random_device()());
}

}  // namespace

bool Sender::job_is_there() const {
  return !channel_.is_gone() && series::in_use(directory_) &&
         storage::exists(series::Paths{directory_, channel_.run()}.votes());
}

std::optional<orders::Answer> Sender::wait_for(const std::string& id) const {
  const Clock::time_point start = Clock::now();
  bool told = false;
  bool there = true;
  for (Clock::time_point touched = start;; std::this_thread::sleep_for(look_interval)) {
    storage::list(channel_.path());  // This makes NFS forget that a name was absent.
    if (const auto text = orders::Channel::read(channel_.answer(id), longest_answer))
      return orders::read_answer(*text);
    if (!there || (interrupted() && channel_.claim(id))) return std::nullopt;
    if (Clock::now() - touched < touch_interval) continue;
    touched = Clock::now();
    channel_.touch(id);
    there = job_is_there();
    if (touched - start > long_wait && !std::exchange(told, true))
      complain("waiting for the job's next step; Ctrl-C withdraws the order");
  }
}

std::optional<orders::Answer> Sender::send(
    orders::Order order,
    const std::function<void(const std::string& id, const orders::Answer&)>& fetch) const {
  order.run = channel_.run();
  const std::string text = orders::to_json(order);
  if (text.size() > orders::longest_order)
    base::fail(base::Code::argument, "an order has at most {} bytes", orders::longest_order);
  const std::string id = new_id();
  std::optional<orders::Answer> answer;
  const auto failure = base::attempt([&] {
    orders::Channel::put(channel_.order(id), text);
    answer = wait_for(id);
    if (answer && !answer->refusal && fetch) fetch(id, *answer);
  });
  base::attempt([&] {
    for (const std::string& name : storage::list(channel_.path())) {
      if (name.rfind(id, 0) == 0) storage::remove(channel_.path() / name);
    }
  });
  if (failure && channel_.is_listed()) throw base::Failure(*failure);
  return failure ? std::nullopt : answer;
}

}  // namespace apio::tool
