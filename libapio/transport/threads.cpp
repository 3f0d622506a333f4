#include "transport/threads.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <system_error>
#include <utility>

#include "base/error.hpp"
#include "transport/openmp.hpp"

namespace apio::transport {
namespace {

using pipeline::Pipeline;

struct Claims {
  std::weak_ptr<Pipeline> writer;
  std::weak_ptr<Pipeline> sync_thread;
  std::weak_ptr<Pipeline> drain;  // The sync thread of streams with a stage, which is far slower.
  std::weak_ptr<Pipeline> commit_thread;
  std::set<const BackgroundThreads*> all;
  pipeline::SpillCap cap;
};

// Never destroyed, since a stream may itself be a static object.
Claims& claims() {
  static auto* const instance = new Claims;
  return *instance;
}

std::shared_ptr<Pipeline> claim(std::weak_ptr<Pipeline>& known, const std::vector<int>& cpus,
                                const char* name = "apio-writer") {
  std::shared_ptr<Pipeline> thread = known.lock();
  if (!thread) {
    known = thread = std::make_shared<Pipeline>(pipeline::usual_linger, name);
    if (const std::vector<int> all = openmp_cpus(); !all.empty()) thread->set_affinity(all);
  }
  if (const int error = cpus.empty() ? 0 : thread->set_affinity(cpus)) {
    base::fail(
        base::Code::argument,
        "the writer cannot be pinned to writer_cpus={:.100}: {}; the job must be allowed one "
        "of these CPUs",
        fmt::to_string(fmt::join(cpus, "+")), std::generic_category().message(error));
  }
  return thread;
}

}  // namespace

BackgroundThreads::BackgroundThreads(const Options& options, bool root, int ranks_on_node)
    : writer_(claim(claims().writer, options.writer_cpus)),
      sync_thread_(claim(options.stage.empty() ? claims().sync_thread : claims().drain,
                         options.writer_cpus)),
      commit_thread_(root ? claim(claims().commit_thread, options.writer_cpus, "apio-commit")
                          : nullptr),
      buffer_(options.buffer),
      ranks_on_node_(ranks_on_node) {
  claims().all.insert(this);
  update_spill_cap();
}

BackgroundThreads::~BackgroundThreads() {
  claims().all.erase(this);
  update_spill_cap();
}

void BackgroundThreads::expect_snapshots_of(std::uint64_t bytes) {
  if (std::exchange(snapshot_bytes_, bytes) != bytes) update_spill_cap();
}

void BackgroundThreads::update_spill_cap() const {
  std::uint64_t fixed = 0;
  std::uint64_t bytes = 0;
  int ranks = 0;
  for (const BackgroundThreads* each : claims().all) {
    fixed = std::max(fixed, each->buffer_.value_or(0));
    bytes += each->snapshot_bytes_;
    if (!each->buffer_) ranks = std::max(ranks, each->ranks_on_node_);
  }
  claims().cap = ranks > 0 ? pipeline::SpillCap::automatic(bytes, ranks) : pipeline::SpillCap();
  claims().cap.fixed = fixed;
  writer_->set_spill_cap(claims().cap);
}

std::chrono::nanoseconds BackgroundThreads::cpu_time() const {
  std::chrono::nanoseconds time = writer_->cpu_time() + sync_thread_->cpu_time();
  if (commit_thread_) time += commit_thread_->cpu_time();
  return time;
}

void BackgroundThreads::wait() const {
  writer_->run([] {});
  sync_thread_->run([] {});
  if (commit_thread_) commit_thread_->run([] {});
}

const pipeline::SpillCap& spill_cap() {
  return claims().cap;
}

}  // namespace apio::transport
