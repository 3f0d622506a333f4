#include "stream/io_ranks/split.hpp"

#include "stream/configure.hpp"
#include "stream/io_ranks/client.hpp"
#include "stream/io_ranks/server.hpp"
#include "stream/io_ranks/threads.hpp"
#include "stream/pipeline_share.hpp"

namespace apio::stream::io_ranks {
namespace {

using base::Code;

Client* client = nullptr;  // Destroyed only by leave(), since it needs MPI.
int servers = 0;
int my_server = -1;

struct SentTransfer final : windows::Transfer {
  pipeline::ReleaseCost release(pipeline::Release how, const pipeline::Witness& witness) override {
    return client->release(*task, how, witness);
  }
  pipeline::ReleaseCost withdraw(const pipeline::Witness& /*witness*/) override {
    client->withdraw(*task);
    return {};
  }
  bool finished() const override { return client->finished(*task); }

  std::shared_ptr<Client::Task> task;
};

class SentShipment final : public Shipment {
 public:
  explicit SentShipment(std::shared_ptr<Snapshot> snapshot)
      : snapshot_(std::move(snapshot)), job_(client->open(*snapshot_)) {}

  std::shared_ptr<windows::Transfer> submit(std::unique_ptr<pipeline::Source> source,
                                            std::size_t array, pipeline::Route route,
                                            Clock::time_point /*expected*/) override {
    auto transfer = std::make_shared<SentTransfer>();
    transfer->task = client->submit(job_, array, std::move(source), route);
    return transfer;
  }
  void finish() override { client->finish(job_, snapshot_); }
  void drop() override { client->drop(job_, snapshot_->log); }

 private:
  std::shared_ptr<Snapshot> snapshot_;
  std::uint64_t job_;
};

class SendingCarrier final : public Carrier {
 public:
  ~SendingCarrier() override {
    if (directory_.pinned() && client != nullptr) client->unpin(directory_);
  }

  std::uint64_t node() const override { return client->node(); }
  Clock::time_point writers_time() override { return client->servers_time(); }

  std::optional<std::uint64_t> probe(const storage::Path& path, const std::string& stage) override {
    if (!path.pinned()) return std::nullopt;
    client->pin(directory_ = path.top());
    const format::Receipt receipt = client->probe({path, false, {}, stage, {}, {}});
    if (receipt.failure) throw base::Failure(*receipt.failure);
    return receipt.inode;
  }

  std::unique_ptr<Shipment> open(std::shared_ptr<Snapshot> snapshot) override {
    client->set_spill_cap(spill_cap());
    return std::make_unique<SentShipment>(std::move(snapshot));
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

Options agree_on_options(Team& team, const char* text, const void* result) {
  team.together([&] {
    if (result == nullptr) base::fail(Code::argument, "the pointer for the result is NULL");
    if (client != nullptr) base::fail(Code::order, "apio_split has set ranks aside already");
  });
  Options options = configure(team, text);
  team.together([&] {
    if (options.io_ranks > team.size() / 2) {
      base::fail(Code::argument, "io_ranks is {}, and may be at most half of the {} ranks",
                 options.io_ranks, team.size());
    }
  });
  team.require_same("the options (does APIO_OPTIONS reach every node?)",
                    fmt::format("io_ranks={},io_buffer={}", options.io_ranks, options.io_buffer));
  return options;
}

}  // namespace

// Neighbours form a group, and its last rank serves the others: launchers put neighbours on a node.
MPI_Comm split(Team& team, MPI_Comm original, const char* options, const void* result) {
  team.enter("apio_split");
  const Options agreed = agree_on_options(team, options, result);
  MPI_Comm solver = MPI_COMM_NULL;
  const std::int64_t groups = agreed.io_ranks;
  if (groups == 0) {
    MPI_Comm_dup(original, &solver);
    return solver;
  }
  const std::int64_t group = ((team.rank() + 1) * groups - 1) / team.size();
  const auto first = static_cast<int>(group * team.size() / groups);
  const auto server = static_cast<int>((group + 1) * team.size() / groups) - 1;
  MPI_Comm_split(original, team.rank() == server ? MPI_UNDEFINED : 0, team.rank(), &solver);
  auto comm = std::make_unique<mpi::Comm>(team.comm());
  const auto failure = base::attempt([&] {
    if (team.rank() == server) return serve(*comm, first, server - first, agreed.io_buffer);
    client = new Client(std::move(comm), server);
    servers = static_cast<int>(groups);
    my_server = static_cast<int>(group);
    note_thread_level();
  });
  // The others have gone on, and cannot be told.
  if (failure) {
    team.abort({failure->code(), fmt::format("on rank {}: {}", team.rank(), failure->what())});
  }
  return solver;
}

void leave() {
  if (client != nullptr) client->leave();
  delete std::exchange(client, nullptr);
}

void shield_from(const std::vector<int>& signals) {
  if (client == nullptr) return;
  for (const int signal : signals) client->shield_from(signal);
}

int count() {
  return servers;
}

int mine() {
  return my_server;
}

std::unique_ptr<Carrier> make_carrier() {
  return client != nullptr ? std::make_unique<SendingCarrier>() : nullptr;
}

}  // namespace apio::stream::io_ranks
