// How a rank's blocks reach their file: by its own writer thread, or by an I/O rank.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "pipeline/pipeline.hpp"
#include "stream/field.hpp"
#include "stream/snapshot.hpp"
#include "windows/transfer.hpp"

namespace apio::stream {

// One snapshot on its way. The last call is finish or drop, and the rest goes on without it.
class Shipment {
 public:
  virtual ~Shipment() = default;
  // The carrier may bounce a source that it cannot take straight.
  virtual std::shared_ptr<windows::Transfer> submit(std::unique_ptr<pipeline::Source> source,
                                                    std::size_t array, pipeline::Route route,
                                                    Clock::time_point expected_release) = 0;
  // In time, this gives the snapshot its receipt.
  virtual void finish() = 0;
  virtual void drop() = 0;
};

class Carrier {
 public:
  virtual ~Carrier() = default;

  // Of the node that does the writing.
  virtual std::uint64_t node() const = 0;
  // The time on its clock.
  virtual Clock::time_point writers_time() { return Clock::now(); }
  // Runs probe_files() there.
  virtual std::optional<std::uint64_t> probe(const storage::Path& path,
                                             const std::string& stage) = 0;
  virtual std::unique_ptr<Shipment> open(std::shared_ptr<Snapshot> snapshot) = 0;

  // For the step calls. Does what cannot be done in the background, and makes no call if idle.
  virtual void drive() {}
  // For close and exit. Waits for work that no commit has waited for, if this thread can.
  virtual void settle() {}
  // Whether a field may be lent to it until an FU.
  virtual bool borrows() const { return true; }
  // If not, it reads arrays only inside AP-IO's calls. It then takes one straight only from
  // Shipment::submit to Shipment::finish, which must be in one such call.
  virtual bool reads_in_background() const { return true; }
};

// Leaves a path that leads nowhere unpinned, for probe_files() to find nothing there.
storage::Path pin_if_present(const storage::Path& directory);
// The inode of the file at `path`, if there is one to write. Throws unless the stage can be used.
std::optional<std::uint64_t> probe_files(const storage::Path& path, const std::string& stage);

// `writer` takes the pieces, and `finisher`, which may be the same, drains and syncs.
std::unique_ptr<Carrier> make_thread_carrier(pipeline::Pipeline& writer,
                                             pipeline::Pipeline& finisher);

}  // namespace apio::stream
