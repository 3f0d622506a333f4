// The burst buffer of the option `stage`: one rank's blocks of one snapshot, in a node-local file.
// The file has no name, so no crash leaves it behind. One thread at a time.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "format/block_writer.hpp"
#include "transport/request.hpp"

namespace apio::transport {

// Makes the directory if need be.
storage::File make_nameless_file(const std::string& directory);

// It takes only raw blocks.
class Stage {
 public:
  explicit Stage(const WriteRequest& request);

  // If it throws, the stage has nothing of these pieces, not even from before.
  void put(const base::Batch& batch);
  // Hands on all that it has, once that has matched the checksums that `blocks` took.
  void drain(const format::BlockWriter& blocks,
             const std::function<void(const base::Batch&)>& sink);

 private:
  void mark(const base::Batch& batch, bool held);

  const WriteRequest& request_;
  storage::File file_;
  std::vector<std::uint64_t> starts_;    // Of each block in the file.
  std::vector<std::vector<bool>> held_;  // For each granule of each block.
};

}  // namespace apio::transport
