// The disk's own speed: the fields' bytes and nothing else, with blocking direct writes into one
// file per rank. No writer that syncs can take less time per snapshot than this adds to a step.
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <system_error>
#include <utility>
#include <vector>

#include "contender.hpp"
#include "machine.hpp"

namespace bench {
namespace {

class RawWriter : public Contender {
 public:
  explicit RawWriter(Job job)
      : job_(std::move(job)), size_(job_.stencil.count()[0] * Stencil::plane_cells * 8) {}

  void end_step(std::int64_t step) override {
    const int fd = open(path(step).c_str(), O_WRONLY | O_CREAT | O_DIRECT, 0666);
    bool sound = fd >= 0 && posix_fallocate(fd, 0, size_ * Stencil::field_count) == 0;
    for (int field = 0; sound && field < Stencil::field_count; ++field) {
      sound = write(fd, job_.stencil.data(field), size_) == size_;
    }
    if (!sound || fsync(fd) != 0 || ::close(fd) != 0) {
      throw std::system_error(errno, std::generic_category(), "direct write of " + path(step));
    }
  }

  void verify(std::int64_t last_step) const override {
    std::ifstream file(path(last_step), std::ios::binary);
    std::vector<char> stored(size_);
    for (int field = 0; field < Stencil::field_count; ++field) {
      if (!file.read(stored.data(), size_) ||
          std::memcmp(stored.data(), job_.stencil.data(field), size_) != 0) {
        throw std::runtime_error(path(last_step) + " differs from memory");
      }
    }
  }

 private:
  std::string path(std::int64_t step) const {
    return job_.directory / fmt::format("{}-{}.bin", step, this_rank());
  }

  Job job_;
  std::int64_t size_;  // Of a field.
};

}  // namespace

std::unique_ptr<Contender> make_raw_writer(const Job& job) {
  return std::make_unique<RawWriter>(job);
}

}  // namespace bench
