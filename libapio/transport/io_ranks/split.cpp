#include "transport/io_ranks/split.hpp"

#include "transport/io_ranks/client.hpp"
#include "transport/io_ranks/server.hpp"
#include "transport/io_ranks/thread_level.hpp"
#include "transport/threads.hpp"

namespace apio::io_ranks {
namespace {

Client* client = nullptr;  // Destroyed only by leave(), since it needs MPI.
int servers = 0;
int my_server = -1;

class SendingWriter final : public transport::SnapshotWriter {
 public:
  explicit SendingWriter(std::shared_ptr<transport::RankSnapshot> snapshot)
      : snapshot_(std::move(snapshot)), id_(client->open(*snapshot_)) {}

  std::shared_ptr<pipeline::Transfer> submit(std::unique_ptr<pipeline::Source> source,
                                             std::size_t block, pipeline::Route route,
                                             pipeline::Clock::time_point /*expected*/) override {
    auto transfer = std::make_shared<pipeline::Transfer>(*client);
    transfer->task = client->submit(id_, block, std::move(source), route);
    return transfer;
  }
  void finish() override { client->finish(id_, snapshot_); }
  void drop() override { client->drop(id_, snapshot_->log); }

 private:
  std::shared_ptr<transport::RankSnapshot> snapshot_;
  std::uint64_t id_;
};

class SendingTransport final : public transport::Transport {
 public:
  ~SendingTransport() override {
    if (directory_.pinned() && client != nullptr) client->unpin(directory_);
  }

  std::uint64_t node() const override { return client->node(); }
  pipeline::Clock::time_point writers_time() override { return client->servers_time(); }

  transport::WriteResult probe(const transport::WriteRequest& request) override {
    if (!request.path.pinned()) return {};
    client->pin(directory_ = request.path.top());
    return client->probe(request);
  }

  std::unique_ptr<transport::SnapshotWriter> open(
      std::shared_ptr<transport::RankSnapshot> snapshot) override {
    client->set_spill_cap(transport::spill_cap());
    return std::make_unique<SendingWriter>(std::move(snapshot));
  }

  void drive() override { client->drive(); }
  void settle() override {
    if (may_call_mpi()) client->settle();
  }
  bool borrows() const override { return !threads.directives_barred; }
  bool reads_in_background() const override { return false; }

 private:
  storage::Path directory_;
};

void note_thread_level() {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  if (level < MPI_THREAD_SERIALIZED) threads.only = std::this_thread::get_id();
  // Another thread may be inside MPI when a directive comes.
  threads.directives_barred = level == MPI_THREAD_SERIALIZED;
}

// The others have gone on, and cannot be told.
template <class Work>
void or_abort(int rank, const Work& work) {
  if (const auto failure = base::attempt(work))
    mpi::abort_job("", {failure->code(), fmt::format("on rank {}: {}", rank, failure->what())});
}

}  // namespace

// Neighbours form a group, and its last rank serves the others: launchers put neighbours on a node.
Split split(mpi::Team& team, MPI_Comm original, const Options& agreed) {
  MPI_Comm solver = MPI_COMM_NULL;
  const std::int64_t groups = agreed.io_ranks;
  if (groups == 0) {
    MPI_Comm_dup(original, &solver);
    return {solver, nullptr};
  }
  const std::int64_t group = ((team.rank() + 1) * groups - 1) / team.size();
  const auto first = static_cast<int>(group * team.size() / groups);
  const auto server = static_cast<int>((group + 1) * team.size() / groups) - 1;
  MPI_Comm_split(original, team.rank() == server ? MPI_UNDEFINED : 0, team.rank(), &solver);
  auto comm = std::make_unique<mpi::Comm>(team.comm());
  if (team.rank() == server) {
    const auto work = [=, link = std::shared_ptr(std::move(comm)), buffer = agreed.io_buffer] {
      or_abort(server, [&] { serve(*link, first, server - first, buffer); });
    };
    return {solver, work};
  }
  or_abort(team.rank(), [&] {
    client = new Client(std::move(comm), server);
    servers = static_cast<int>(groups);
    my_server = static_cast<int>(group);
    note_thread_level();
  });
  return {solver, nullptr};
}

void leave() {
  if (client != nullptr) client->leave();
  delete std::exchange(client, nullptr);
}

void ignore_signals(const std::vector<int>& signals) {
  if (client == nullptr) return;
  for (const int signal : signals) client->ignore_signal(signal);
}

int count() {
  return servers;
}

int mine() {
  return my_server;
}

std::unique_ptr<transport::Transport> make_transport() {
  return client != nullptr ? std::make_unique<SendingTransport>() : nullptr;
}

}  // namespace apio::io_ranks
