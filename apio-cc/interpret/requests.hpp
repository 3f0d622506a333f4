// Transfers that outlast the call that starts them: nonblocking MPI, and other threads.
//
// A request's buffers are kept in synthetic members at its address, since in some MPIs the handle
// is a mere number. Each call that may complete the request accesses its buffers again, so a window
// or a reordering that spans the transfer meets that access. A request that may or may not be
// complete keeps its buffers, with a null among them. Once a request is copied it is no longer
// tracked, and every later wait may use its buffers.
#pragma once

#include "interpret/recorder.hpp"

namespace apio::cc {

class Requests : RecorderClient {
 public:
  explicit Requests(Recorder& recorder) : RecorderClient(recorder) {}

  // Attaches `buffer` to the requests, in the role `member`.
  void attach(const Call& call, Value requests, Member member, Value buffer, Path& path);
  // In these three, `index` is the argument with the requests. An array of them follows its count.
  void start(const Call& call, std::size_t index, Path& path);
  void complete(const Call& call, std::size_t index, bool surely, Path& path);
  void abandon(const Call& call, std::size_t index, Path& path);
  // Call it when the memory at `address` is read, since that copies any request in it.
  void note_copy(Value address, Path& path);

  // The address may go into a datatype, so every later use of a datatype may write there.
  void note_address(Value buffer) { add_uses(Access::write, buffer, addressed_); }
  void use_datatypes(const Call& call, Path& path) { record_uses(call, addressed_, path); }

  // From now on, another thread may write whatever the call's arguments lead to. `owner` is a place
  // that stands for the thread.
  void start_thread(const Call& call, Id owner, Path& path);
  // The writes that were started earlier and may still go on.
  std::vector<Access> pending(const State& state) const;

 private:
  using Uses = std::set<std::pair<Access::Kind, Id>>;  // Each with its array.

  std::vector<std::pair<Slot, bool>> slots_of(const Call& call, std::size_t index, Path& path);
  void add_uses(Access::Kind use, Value buffers, Uses& uses);
  void record_uses(const Call& call, const Uses& uses, Path& path);

  std::map<Id, Access> started_;  // Pending writes, by the slot that holds their buffers.
  std::set<Id> request_roots_;    // The objects that have held a request.
  Uses untracked_;                // By requests that were copied.
  Uses addressed_;                // By datatypes that hold addresses, and by freed requests.
};

}  // namespace apio::cc
