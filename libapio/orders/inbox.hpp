// The job's end of a channel. A thread looks for orders and writes the answers, so a step with no
// order touches no file.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "orders/channel.hpp"
#include "orders/order.hpp"

namespace apio::orders {

class Inbox {
 public:
  struct Letter {
    std::string id;
    Order order;
  };

  explicit Inbox(series::Paths paths);
  // Gives the last answers a moment to be fetched, and removes the channel.
  ~Inbox();

  const Channel& channel() const { return channel_; }
  bool has_orders() const { return has_orders_.load(std::memory_order_relaxed); }
  // Has the thread look at once, and waits a moment for that.
  void look_now();
  // The oldest first.
  std::vector<Letter> waiting();
  // False if the order has been withdrawn. If not, an answer must follow.
  bool take(const std::string& id);
  // `prepare` runs on the thread, and if it throws, that is the answer.
  void answer(std::string id, Answer answer, std::function<void()> prepare = {});
  // Adds a line to the record, durably, or throws.
  void record(const std::string& line);

 private:
  using Clock = std::chrono::steady_clock;
  struct Sighting {
    std::int64_t modified = -1;
    Clock::time_point since;  // By this node's clock, which need not agree with the sender's.
    bool read = false;
  };

  void forget(const std::string& id);
  void post(std::function<void()> task);
  void run();
  void look();
  void examine(const std::string& id, Sighting& sighting);
  void send(const std::string& id, const Answer& answer);
  void close();

  const series::Paths paths_;
  const Channel channel_;
  std::atomic<bool> has_orders_{false};

  std::mutex mutex_;  // Guards these three.
  std::vector<Letter> waiting_;
  std::deque<std::function<void()>> tasks_;
  bool leaving_ = false;
  std::condition_variable woken_;

  // The thread's own.
  std::map<std::string, Sighting> seen_;  // By the name of a file.
  Clock::time_point answered_;
  std::thread thread_;
};

}  // namespace apio::orders
