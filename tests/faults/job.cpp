#include "job.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <mutex>

#include "image.hpp"
#include "kinds.hpp"
#include "support/world.hpp"

namespace apio::test {
namespace {

constexpr unsigned hang_seconds = 120;

void fill(State& state, int version) {
  state.version = version;
  update(state.p, version);
  update(state.U, version);
}

bool holds(const State& state, int version) {
  State wanted;
  fill(wanted, version);
  return std::memcmp(state.p.data(), wanted.p.data(), state.p.size()) == 0 &&
         std::memcmp(state.U.data(), wanted.U.data(), state.U.size()) == 0;
}

}  // namespace

// These two travel as bytes.
struct Job::Order {
  Run run;
  Fault fault;
  bool dismissed = false;
};

struct Job::Reply {
  std::array<int, 96> codes{};
  std::size_t calls = 0;
  bool stepped = false;
  std::optional<int> restored;
  bool restored_wrongly = false;
  bool hit = false;
  bool leaked = false;

  bool note(int code) { return (codes.at(calls++) = code) == APIO_OK; }
};

std::vector<int> Run::steps() const {
  std::vector<int> steps;
  for (int step = first; step <= last; step += stride) steps.push_back(step);
  return steps;
}

bool Outcome::failed() const {
  return *std::max_element(codes.begin(), codes.end()) > APIO_NO_SNAPSHOT;
}

std::string& extra_options() {
  static std::string options;
  return options;
}

bool& with_every_kind() {
  static bool chosen = false;
  return chosen;
}

std::string log_path() {
  return scratch() / "log";
}

Job::Job() {
  const int fd = open(log_path().c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
  dup2(fd, STDERR_FILENO);
  close(fd);
}

void Job::begin_log(const std::string& title) {
  std::filesystem::resize_file(log_path(), 0);
  std::fputs((title + "\n").c_str(), stderr);
}

std::string Job::log() const {
  return read_file(log_path());
}

void Job::solve(const Run& run, Reply& reply) {
  const std::string options = "keep=" + (run.keep > 0 ? std::to_string(run.keep) : "all") +
                              (run.replace ? ",existing=replace" : ",existing=branch") + "," +
                              extra_options();
  const std::string directory = disk_root() + "/" + stream_path;
  apio_stream* stream = nullptr;
  if (!reply.note(apio_open(MPI_COMM_WORLD, directory.c_str(), options.c_str(), &stream))) return;
  const auto add = [&](const char* name, const Array& array) {
    apio_layout* layout = nullptr;
    reply.note(array.cells().make_layout(stream, &layout));
    reply.note(
        apio_add_field(stream, name, array.data(), array.type(), array.components(), layout));
  };
  fill(state_, 0);
  add("p", state_.p);
  add("U", state_.U);
  reply.note(apio_add_value(stream, "version", &state_.version, APIO_I32, 1));
  std::optional<Kinds> kinds;
  if (with_every_kind()) kinds.emplace(stream, [&](int code) { reply.note(code); });

  if (run.restore) {
    std::int64_t step = -1;
    double time = -1;
    const int code = apio_restore(stream, *run.restore, &step, &time);
    if (reply.note(code)) {
      const int version = state_.version;
      reply.restored = version;
      reply.restored_wrongly = step != version % 100 || time != State::time_of(version % 100) ||
                               !holds(state_, version) || (kinds && !kinds->holds(version));
    } else if (code != APIO_NO_SNAPSHOT) {
      reply.note(apio_close(stream));
      return;
    }
  }

  reply.stepped = true;
  std::vector<int> ended;
  bool sound = true;
  const auto acknowledge = [&](int code) {
    if (reply.note(code) && sound && rank() == 0) {
      const std::lock_guard lock(trace_);
      for (const int step : ended) trace_.append({Action::acknowledge, {}, {}, -1, step});
    }
    ended.clear();
    sound = true;
  };
  for (const int step : run.steps()) {
    if (!reply.note(apio_begin_step(stream, step, State::time_of(step)))) continue;
    if (kinds) kinds->fill(State::version_of(run.id, step));
    fill(state_, State::version_of(run.id, step));
    sound &= reply.note(apio_end_step(stream));
    ended.push_back(step);
    if (step == run.first || step == run.last) acknowledge(apio_flush(stream));
  }
  reply.note(apio_close(stream));
}

std::vector<Job::Reply> Job::obey(const Order& order) {
  Reply reply;
  {
    const FaultyDisk disk(trace_, order.fault);
    solve(order.run, reply);
    reply.hit = disk.fault_hit();
    reply.leaked = disk.open_files() > 0;
  }
  std::vector<Reply> replies(ranks());
  MPI_Gather(&reply, sizeof reply, MPI_BYTE, replies.data(), sizeof reply, MPI_BYTE, 0,
             MPI_COMM_WORLD);
  return replies;
}

Outcome Job::run(const Run& run, const Fault& fault) {
  Order order{run, fault};
  alarm(hang_seconds);
  MPI_Bcast(&order, sizeof order, MPI_BYTE, 0, MPI_COMM_WORLD);
  const std::vector<Reply> replies = obey(order);
  alarm(0);

  const Reply& root = replies[0];
  Outcome outcome{{root.codes.begin(), root.codes.begin() + root.calls},
                  root.stepped,
                  root.restored,
                  0,
                  trace_.take()};
  for (const Reply& reply : replies) {
    if (reply.codes != root.codes) throw Violation{"the ranks got different codes"};
    if (reply.leaked) throw Violation{"a file was left open"};
    if (reply.restored_wrongly || reply.restored != root.restored) {
      throw Violation{"the restored data is wrong"};
    }
    outcome.ranks_hit += reply.hit ? 1 : 0;
  }
  return outcome;
}

void Job::serve() {
  for (Order order;; obey(order)) {
    MPI_Bcast(&order, sizeof order, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (order.dismissed) return;
  }
}

void Job::dismiss() {
  Order order{{}, {}, true};
  MPI_Bcast(&order, sizeof order, MPI_BYTE, 0, MPI_COMM_WORLD);
}

Job& job() {
  static Job job;
  return job;
}

}  // namespace apio::test
