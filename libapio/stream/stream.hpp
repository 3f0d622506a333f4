// A series of snapshots: the order of its calls, and which steps are written. Each method is the
// API call of the same name, and throws the same Failure on every rank.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "fields/block_layout.hpp"
#include "fields/contents.hpp"
#include "fields/mesh.hpp"
#include "mpi/team.hpp"
#include "options/options.hpp"
#include "parallel/restore.hpp"
#include "stream/cadence.hpp"
#include "stream/deferred_requests.hpp"
#include "stream/output.hpp"
#include "stream/steering.hpp"
#include "stream/stop_signal.hpp"

namespace apio::runtime {

// The last component of `directory`.
std::string stream_name(const char* directory);

class Stream {
 public:
  // `entered` is when apio_open was.
  Stream(MPI_Comm comm, const char* directory, Clock::time_point entered);
  void open(const char* directory, const char* options, const void* result);

  Team& team() { return *team_; }
  const Options& options() const { return options_; }
  CallTimes& call_times() { return usage_.calls; }
  Language language() const { return usage_.language; }
  void set_language(Language language) { usage_.language = language; }

  const Layout* box_layout(const BoxArguments& arguments, const void* result);
  const Layout* list_layout(std::int64_t count, const std::int64_t* ids, const void* result);
  const Layout* particle_layout(const std::int64_t* count, const void* result);
  const Layout* block_layout(const BlockArguments& arguments, const void* result);
  void mesh_from_field(const Layout* layout, const char* positions);
  void uniform_mesh(const Layout* layout, int center, const double* origin, const double* spacing);
  void rectilinear_mesh(const Layout* layout, int center, const double* const* coordinates);
  void unstructured_mesh(const UnstructuredArguments& arguments);
  // `call` is the one that adds a field with such an address.
  void add_field(const char* call, const char* name, const Address& address, int type,
                 int components, const Layout* layout);
  void add_value(const char* name, void* data, int type, int count);
  void add_control(const char* name, double* value);
  void set_layout(const char* name, void* data, const Layout* layout);
  void free_layout(const Layout* layout);
  void set_attribute(const AttributeArguments& arguments);
  void name_components(const char* field, const char* const* names);
  void add_vector(const char* name, int count, const char* const* fields);

  std::optional<Moment> restore(std::int64_t wanted_step);
  std::optional<Moment> restore_from(const char* path, std::int64_t wanted_step);

  void begin_step(std::int64_t step, double time);
  void request_snapshot();
  bool snapshot_due();
  void end_step();
  bool stop_requested();
  std::optional<std::int64_t> rewind_requested();
  void flush();
  void release();
  // Only destruction may follow these two.
  void close(bool arrays_alive);
  void abandon();
  // Local, for a program that exits with the stream open. It may still be closed afterwards.
  void finish_at_exit();

  // Advances this stream's commits, during a step call on any stream.
  void drive();

 private:
  std::optional<Moment> fill_from(const storage::Path& source, std::int64_t wanted_step);
  void go_on_from(const Moment& moment, bool is_rewind);
  void follow_rewind(std::int64_t step);
  void enter_between_steps(const char* call, const Layout* unless_of_blocks = nullptr);
  void change_inside_step();
  void write_at_end(const Moment& step);
  void stop_after(const Moment& step);
  void require_result(const void* result);
  Moment open_step(const char* call);
  void write(const Moment& step);
  void abandon_step();
  void start_cadence(std::int64_t step);

  std::unique_ptr<Team> team_;
  Usage usage_;
  Options options_;
  Cadence cadence_{options_};
  storage::Path directory_;  // Absolute, and pinned unless mode=off.
  Contents contents_{options_};
  std::unique_ptr<Output> output_;              // None with mode=off.
  std::unique_ptr<DeferredRequests> deferred_;  // Likewise.
  std::unique_ptr<StopSignal> stop_signal_;
  std::unique_ptr<Steering> steering_;  // With steer=on.
  std::optional<std::int64_t> polled_;  // The step that those two have begun, until it ends.
  Wishes wishes_;
  Heeds heeds_;
  std::uint64_t rewinds_seen_ = 0;
  bool rewound_ = false;  // The series was last started by a rewind.

  std::optional<Moment> open_;
  std::optional<std::int64_t> restored_;
  std::int64_t last_ended_ = -1;
  bool fields_agreed_ = false;
  bool series_started_ = false;
  bool writes_at_end_ = false;  // The open step is to be written, and will be planned when it ends.
  bool said_not_due_ = false;   // apio_snapshot_due has given 0 in the open step.
  bool stopping_ = false;       // A signal or an order has come, and its step is yet to be written.
  bool stop_requested_ = false;
};

}  // namespace apio::runtime
