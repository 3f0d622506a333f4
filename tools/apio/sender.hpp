// The tool's end of a job's channel.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "orders/channel.hpp"
#include "orders/order.hpp"

namespace apio::tool {

class Sender {
 public:
  // Throws a wrong call unless the directory has a job that takes this user's orders.
  explicit Sender(const std::string& directory)
      : directory_(directory), channel_(orders::Channel::find(directory)) {}

  const orders::Channel& channel() const { return channel_; }

  // Waits for the job's answer. Gives nothing if the job ends first, or if a signal has come and
  // the order could still be withdrawn. `fetch` gets the order's id while a window's files are
  // there.
  std::optional<orders::Answer> send(
      orders::Order order,
      const std::function<void(const std::string& id, const orders::Answer&)>& fetch = {}) const;

 private:
  std::optional<orders::Answer> wait_for(const std::string& id) const;
  bool job_is_there() const;

  std::string directory_;
  orders::Channel channel_;
};

}  // namespace apio::tool
