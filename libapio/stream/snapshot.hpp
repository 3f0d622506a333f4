// One snapshot on one rank, from the opening of its step to its commit.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/error.hpp"
#include "format/assignment.hpp"
#include "format/votes.hpp"
#include "stream/contents.hpp"
#include "stream/trace/events.hpp"

namespace apio::stream {

struct Snapshot {
  std::shared_ptr<RankPlan> plan;
  std::uint64_t serial = 0;       // In the temporaries' names.
  storage::Path temporary;        // Its own file.
  storage::Path temporary_parts;  // Their directory, if it has any.
  format::Assignment assignment;
  std::shared_ptr<trace::Log> log;  // With trace=on.

  // Settled by the end of the step.
  format::Stamp stamp;
  std::optional<base::Failure> failure;
  // A lent field that changed before it was read. Settled once every array has been read.
  std::atomic<const Field*> changed{nullptr};

  // The carrier's, until it sets `synced`.
  format::Receipt receipt;
  std::atomic<bool> synced{false};

  // On the root. The Publisher's, until it sets the flag after each.
  format::Seal seal;  // As it is written with the frame.
  std::optional<base::Failure> frame_failure;
  std::atomic<bool> framed{false};
  std::optional<base::Failure> lost;
  std::optional<base::Failure> late;  // Came after it had its name.
  std::atomic<bool> decided{false};
  std::atomic<bool> refused{false};  // The votes file shows that it will be lost.

  // This rank's, once every array has been read.
  format::Vote vote() const {
    format::Vote mine = format::Vote::for_stamp(serial, stamp);
    if (failure || changed != nullptr) mine.state = format::Vote::State::failed;
    return mine;
  }
};

}  // namespace apio::stream
