// One snapshot on one rank, from the opening of its step to its commit.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "format/block_writer.hpp"
#include "format/frame.hpp"
#include "stream/contents.hpp"

namespace apio::stream {

// The checksums of an array's granules.
using Fingerprint = std::vector<std::uint64_t>;

struct Snapshot {
  Snapshot(std::string temporary_path, std::shared_ptr<RankPlan> rank_plan, storage::Direct direct)
      : temporary(std::move(temporary_path)),
        plan(std::move(rank_plan)),
        writer(temporary, direct, plan->blocks) {}

  const std::string temporary;
  const std::shared_ptr<RankPlan> plan;

  // Settled by the end of the step.
  std::uint64_t serial = 0;  // In the temporary's name.
  format::Stamp stamp;
  std::optional<base::Failure> failure;
  struct Expected {
    std::size_t array;
    const Field* field;
    Fingerprint fingerprint;
  };
  std::vector<Expected> expected;  // For check=on: what each queued field held at its LU.

  // The writer thread's, until it sets `synced`.
  format::BlockWriter writer;
  Clock::duration syncing{};
  std::atomic<bool> synced{false};
};

}  // namespace apio::stream
