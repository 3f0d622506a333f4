// A series of snapshots: the order of its calls, and which steps are written. Each method is the
// API call of the same name, and throws the same Failure on every rank.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "stream/cadence.hpp"
#include "stream/contents.hpp"
#include "stream/options.hpp"
#include "stream/output.hpp"
#include "stream/team.hpp"

namespace apio::stream {

// The last component of `directory`.
std::string stream_name(const char* directory);

class Stream {
 public:
  Stream(MPI_Comm comm, const char* directory);
  void open(const char* directory, const char* options, const void* result);

  Team& team() { return *team_; }
  const Options& options() const { return options_; }

  const Layout* box_layout(const BoxArguments& arguments, const void* result);
  const Layout* list_layout(std::int64_t count, const std::int64_t* ids, const void* result);
  void add_field(const char* name, const Address& address, int type, int components,
                 const Layout* layout);
  void add_value(const char* name, void* data, int type, int count);

  void begin_step(std::int64_t step, double time);
  void request_snapshot();
  void end_step();
  void flush();
  void release();
  // Only destruction may follow these two.
  void close(bool arrays_alive);
  void abandon();

  // Advances this stream's commits, during a step call on any stream.
  void drive();

 private:
  struct Step {
    std::int64_t number;
    double time;
  };

  void enter_between_steps(const char* call);
  void require_result(const void* result);
  Step open_step(const char* call);
  void abandon_step();

  std::unique_ptr<Team> team_;
  Options options_;
  Cadence cadence_{options_};
  Contents contents_;
  std::unique_ptr<Output> output_;  // None with mode=off.

  std::optional<Step> open_;
  std::int64_t last_ended_ = -1;
  bool fields_agreed_ = false;
};

}  // namespace apio::stream
