#include "trace/trace.hpp"

#include <fcntl.h>

#include <algorithm>

#include "storage/file.hpp"

namespace apio::trace {
namespace {

constexpr int events_tag = 2;

std::size_t share_of_events(const mpi::Team& team) {
  return std::min(most_events_per_rank, most_events / static_cast<std::size_t>(team.size()));
}

// A rank sends only when it is asked, or MPI would hold all ranks' events on the root.
void send_to_root(const mpi::Team& team, const std::vector<Event>& events) {
  MPI_Recv(nullptr, 0, MPI_BYTE, 0, events_tag, team.comm(), MPI_STATUS_IGNORE);
  MPI_Send(events.data(), static_cast<int>(events.size() * sizeof(Event)), MPI_BYTE, 0, events_tag,
           team.comm());
}

std::vector<Event> fetch_from(const mpi::Team& team, int rank) {
  MPI_Send(nullptr, 0, MPI_BYTE, rank, events_tag, team.comm());
  const std::vector<std::uint8_t> bytes = mpi::receive(team.comm(), rank, events_tag);
  std::vector<Event> events(bytes.size() / sizeof(Event));
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<std::uint8_t*>(events.data()));
  return events;
}

}  // namespace

Trace::Trace(const mpi::Team& team, std::function<Clock::time_point()> writers_time)
    : team_(team),
      writers_time_(std::move(writers_time)),
      log_(std::make_shared<Log>(share_of_events(team))) {
  compare_clocks();
}

void Trace::compare_clocks() {
  root_clock_.compare_with_root(team_);
  writers_clock_.compare(writers_time_);
}

void Trace::end_step(Kind how) {
  if (open_) log_->add(how, open_->step, open_->start);
  open_.reset();
}

std::vector<Event> Trace::take_events() {
  compare_clocks();
  std::vector<Event> events = log_->take();
  for (Event& event : events) {
    const bool by_writer = event.kind == Kind::write || event.kind == Kind::sync;
    for (Clock::time_point* time : {&event.start, &event.end}) {
      *time = root_clock_.to_other(by_writer ? writers_clock_.from_other(*time) : *time);
    }
  }
  return events;
}

void Trace::write(const storage::Path& path, const storage::Path& temporary, TraceInfo info,
                  int io_rank, const std::function<void(const std::function<void()>&)>& run) {
  std::vector<Event> events = take_events();
  const std::vector<std::int64_t> io_ranks = team_.gather({io_rank});
  if (!team_.root()) return send_to_root(team_, events);

  // After a failure the other ranks must still be heard.
  std::optional<base::Failure> failure;
  const auto attempt = [&](const std::function<void()>& work) {
    if (!failure) failure = base::attempt([&] { run(work); });
  };
  info.origin = origin_;
  std::optional<storage::File> file;
  std::uint64_t size = 0;
  TraceFile text(std::move(info), [&](std::string_view piece) {
    file->write(piece.data(), piece.size(), size);
    size += piece.size();
  });
  attempt([&] { file.emplace(temporary, O_WRONLY | O_CREAT | O_TRUNC); });
  bool full = false;
  for (int rank = 0; rank < team_.size(); ++rank) {
    if (rank > 0) events = fetch_from(team_, rank);
    full = full || (!events.empty() && events.back().kind == Kind::full);
    attempt([&] { text.add_rank(rank, static_cast<int>(io_ranks[rank]), std::move(events)); });
  }
  attempt([&] {
    text.finish();
    file->sync();
    file->close();
    storage::rename(file->path(), path);
  });
  if (failure) {
    base::say(team_.stream_name(), "warning",
              fmt::format("this run's trace.json was not written: {}", failure->what()));
  } else if (full) {
    base::say(team_.stream_name(), "warning",
              fmt::format("trace.json has only the first {} events of each rank",
                          share_of_events(team_)));
  }
}

}  // namespace apio::trace
