// The floor: a bare background thread that writes as many bytes as the fields have, from an aligned
// array of its own. Each rank has a file for each snapshot, with one direct write and one sync. It
// copies nothing, checks nothing, and never holds the solver back before the end.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "base/machine.hpp"
#include "writers/contender.hpp"

namespace bench {
namespace {

class FloorWriter : public Contender {
 public:
  explicit FloorWriter(const Job& job) : directory_(job.directory), every_(job.every) {
    constexpr std::size_t page = 4096;
    std::size_t size = 0;
    for (const Field& field : job.fields) size += packed_size(field) * sizeof(double);
    bytes_.assign((size + page - 1) / page * page, 1);
    thread_ = std::thread([this] { serve(); });
  }

  ~FloorWriter() override {
    queue(stop);
    thread_.join();
  }

  void end_step(std::int64_t step) override {
    if (step % every_ == 0) queue(step);
  }
  void drain() override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return steps_.empty(); });
  }
  void close() override { drain(); }

  // A write that failed has removed its file.
  bool has(std::int64_t step) override { return std::filesystem::exists(path(step)); }
  bool stores_values() const override { return false; }
  void read(std::int64_t /*step*/, std::size_t /*field*/, double* /*to*/) override {}

 private:
  static constexpr std::int64_t stop = -1;

  std::string path(std::int64_t step) const {
    return directory_ / fmt::format("{}-{}.bin", step, rank_);
  }

  void queue(std::int64_t step) {
    {
      const std::lock_guard lock(mutex_);
      steps_.push_back(step);
    }
    changed_.notify_all();
  }

  void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&] { return !steps_.empty(); });
      const std::int64_t step = steps_.front();
      if (step == stop) return;
      lock.unlock();
      if (!store(path(step))) unlink(path(step).c_str());
      lock.lock();
      steps_.pop_front();
      changed_.notify_all();
    }
  }

  bool store(const std::string& file) const {
    const int fd = open(file.c_str(), O_WRONLY | O_CREAT | O_DIRECT, 0666);
    bool sound = fd >= 0 && (fallocate(fd, 0, 0, static_cast<off_t>(bytes_.size())) == 0 ||
                             errno == EOPNOTSUPP);
    for (std::size_t done = 0; sound && done < bytes_.size();) {
      const ssize_t written = write(fd, bytes_.data() + done, bytes_.size() - done);
      sound = written > 0;
      done += written;
    }
    return sound && fsync(fd) == 0 && ::close(fd) == 0;
  }

  const std::filesystem::path directory_;
  const int every_;
  const int rank_ = this_rank();
  apio::Vector<char> bytes_;
  std::mutex mutex_;  // Guards steps_.
  std::condition_variable changed_;
  std::deque<std::int64_t> steps_;  // The first is being written.
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Contender> make_floor_writer(const Job& job) {
  return std::make_unique<FloorWriter>(job);
}

}  // namespace bench
