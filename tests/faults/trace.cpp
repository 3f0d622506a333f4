#include "trace.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <stdexcept>

#include "support/world.hpp"

namespace apio::test {
namespace {

// Followed by the path and the data.
struct Header {
  Action action;
  int fd;
  int rank;
  std::int64_t number;
  std::size_t path_size;
  std::size_t data_size;
};

}  // namespace

std::string describe(const Event& event) {
  static const char* const verbs[] = {"opens",   "allocates", "writes", "syncs",
                                      "renames", "removes",   "makes",  "is told of step"};
  return "rank " + std::to_string(event.rank) + " " + verbs[static_cast<int>(event.action)] + " " +
         (event.action == Action::acknowledge ? std::to_string(event.number) : event.path) +
         (event.action == Action::rename ? " to " + event.data : "");
}

bool is_for_viewers(const Event& event) {
  return event.path.find("-series.tmp") != std::string::npos;
}

bool is_commit(const Event& event, int first_step) {
  return event.action == Action::rename && event.path.find(".tmp") != std::string::npos &&
         event.data.find("/step-") != std::string::npos &&
         event.data.find(".parts") == std::string::npos &&
         std::stoi(event.data.substr(event.data.rfind('-') + 1)) >= first_step;
}

struct SharedTrace::Memory {
  pthread_mutex_t mutex;  // Guards the rest.
  std::size_t used;
  char bytes[std::size_t{16} << 20];
};

SharedTrace::SharedTrace() : rank_(rank()) {
  const int fd = open((scratch() / "trace").c_str(), O_RDWR | O_CREAT, 0600);
  if (fd < 0 || ftruncate(fd, sizeof(Memory)) < 0) throw std::runtime_error("no trace file");
  void* mapped = mmap(nullptr, sizeof(Memory), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  close(fd);
  if (mapped == MAP_FAILED) throw std::runtime_error("cannot map the trace");
  memory_ = static_cast<Memory*>(mapped);
  if (rank_ == 0) {
    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&memory_->mutex, &shared);
    pthread_mutexattr_destroy(&shared);
  }
  barrier();
}

SharedTrace::~SharedTrace() {
  munmap(memory_, sizeof(Memory));
}

void SharedTrace::lock() {
  pthread_mutex_lock(&memory_->mutex);
}

void SharedTrace::unlock() {
  pthread_mutex_unlock(&memory_->mutex);
}

void SharedTrace::append(const Event& event) {
  const auto put = [&](const void* data, std::size_t size) {
    // An exception would pass for a failure of the disk.
    if (size > sizeof memory_->bytes - memory_->used) std::abort();
    std::memcpy(memory_->bytes + memory_->used, data, size);
    memory_->used += size;
  };
  const Header header{event.action, event.fd,          rank_,
                      event.number, event.path.size(), event.data.size()};
  put(&header, sizeof header);
  put(event.path.data(), event.path.size());
  put(event.data.data(), event.data.size());
}

Trace SharedTrace::take() {
  Trace trace;
  for (const char* next = memory_->bytes; next < memory_->bytes + memory_->used;) {
    Header header{};
    std::memcpy(&header, next, sizeof header);
    const char* path = next + sizeof header;
    const char* data = path + header.path_size;
    next = data + header.data_size;
    trace.push_back({header.action, std::string(path, data), std::string(data, next), header.fd,
                     header.number, header.rank});
  }
  memory_->used = 0;
  return trace;
}

}  // namespace apio::test
