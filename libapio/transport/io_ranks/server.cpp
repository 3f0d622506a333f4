#include "transport/io_ranks/server.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "base/node.hpp"
#include "transport/io_ranks/messages.hpp"
#include "transport/rank_writer.hpp"
#include "transport/transport.hpp"
#include "transport/wire.hpp"

namespace apio::io_ranks {
namespace {

constexpr std::chrono::microseconds poll_interval{200};
// Batches given to the writer thread: one is being written and one is ready. More would only make
// the other clients wait.
constexpr int turns_ahead = 2;

void append(wire::Bytes& bytes, const void* data, std::size_t size) {
  const auto* first = static_cast<const std::uint8_t*>(data);
  bytes.insert(bytes.end(), first, first + size);
}

struct Message {
  Envelope envelope{};
  MPI_Request request = MPI_REQUEST_NULL;
  wire::Bytes bytes;
  base::Pages piece;  // The payload of Data, in place of `bytes`.

  const Data* data() const { return std::get_if<Data>(&envelope.command); }
};

// One client's share of one snapshot.
struct OpenSnapshot {
  OpenSnapshot(transport::WriteRequest what, const Open& open)
      : request(std::move(what)),
        log(open.traced ? std::make_shared<trace::Log>(trace::most_events_per_rank) : nullptr),
        writer(request, log, open.step) {}

  const transport::WriteRequest request;
  const std::shared_ptr<trace::Log> log;
  transport::RankWriter writer;
};

struct ServedRank {
  int rank = 0;
  std::deque<Message> messages;
  std::map<std::uint64_t, std::shared_ptr<OpenSnapshot>> snapshots;  // By id.

  struct Pinned {
    storage::Path directory;
    int uses = 0;
  };
  std::map<int, Pinned> directories;

  transport::WriteRequest request_in(const Message& message, int directory) const {
    auto request = wire::unpack<transport::WriteRequest>(message.bytes);
    request.path = directories.at(directory).directory / request.path.text();
    request.votes = directories.at(directory).directory / request.votes.text();
    return request;
  }

  bool has_next() { return !messages.empty() && mpi::done(messages.front().request); }
  Message take() {
    Message message = std::move(messages.front());
    messages.pop_front();
    return message;
  }
};

class Server {
 public:
  Server(MPI_Comm comm, int first, int count, std::uint64_t memory)
      : comm_(comm), clients_(static_cast<std::size_t>(count)), present_(count) {
    const std::uint64_t share = std::max<std::uint64_t>(memory / count, pipeline::smallest_piece);
    pool_.set_cap({share * count});
    const Welcome welcome{base::node_id(), share};
    for (ServedRank& client : clients_) {
      client.rank = first++;
      MPI_Send(&welcome, sizeof welcome, MPI_BYTE, client.rank, reply_tag, comm_);
    }
  }

  void run() {
    while (present_ > 0 || !replies_.empty()) {
      const bool heard = listen();
      const bool answered = answer();
      const bool started = give_turns();
      if (heard || answered || started) continue;
      const auto arriving = [](ServedRank& client) {
        return !client.messages.empty() && !mpi::done(client.messages.back().request);
      };
      if (std::any_of(clients_.begin(), clients_.end(), arriving)) {
        std::this_thread::yield();
      } else {
        writer_.nap(poll_interval);
      }
    }
  }

 private:
  // What a background thread has done.
  struct Done {
    int rank;
    std::uint64_t id;  // Only with a result.
    wire::Bytes result;
    std::vector<Message> pieces;
    std::shared_ptr<trace::Log> log;
  };

  struct Outgoing {
    wire::Bytes bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  bool listen() {
    bool heard = false;
    for (MPI_Status status; mpi::waiting(comm_, MPI_ANY_SOURCE, envelope_tag, &status);
         heard = true) {
      ServedRank& client = clients_[status.MPI_SOURCE - clients_.front().rank];
      Message& message = client.messages.emplace_back();
      MPI_Recv(&message.envelope, sizeof(Envelope), MPI_BYTE, client.rank, envelope_tag, comm_,
               MPI_STATUS_IGNORE);
      const std::size_t size = message.envelope.payload_size;
      if (size == 0) continue;
      void* payload = nullptr;
      if (message.data() != nullptr) {
        std::optional<base::Pages> pages = pool_.take(size);
        if (!pages) base::fail(base::Code::system, "out of memory; lower io_buffer");
        message.piece = std::move(*pages);
        payload = message.piece.data();
        std::memset(message.piece.data() + size, 0, message.piece.size() - size);
      } else {
        message.bytes.resize(size);
        payload = message.bytes.data();
      }
      MPI_Irecv(payload, static_cast<int>(size), MPI_BYTE, client.rank, payload_tag, comm_,
                &message.request);
    }
    return heard;
  }

  bool give_turns() {
    bool started = false;
    for (std::size_t passed = 0; turns_ < turns_ahead && passed < clients_.size();) {
      ServedRank& client = clients_[next_++ % clients_.size()];
      const bool took = take_turn(client);
      passed = took ? 0 : passed + 1;
      started = started || took;
    }
    return started;
  }

  // Up to one batch of pieces, and the commands before them, which cost the writer next to nothing.
  bool take_turn(ServedRank& client) {
    bool took = false;
    for (; client.has_next() && client.messages.front().data() == nullptr; took = true) {
      obey(client, client.take());
    }
    // Any kind of message may have arrived since the last look.
    if (!client.has_next() || client.messages.front().data() == nullptr) return took;

    const std::uint64_t id = client.messages.front().envelope.id;
    auto done = std::make_shared<Done>(Done{client.rank, 0, {}, {}, {}});
    base::Batch batch;
    for (std::size_t size = 0; client.has_next();) {
      const Message& next = client.messages.front();
      size += next.piece.size();
      const Data* data = next.data();
      if (data == nullptr || next.envelope.id != id || size > pipeline::largest_piece) break;
      batch.push_back(
          {data->block, data->offset, next.piece.data(), next.envelope.payload_size, nullptr});
      done->pieces.push_back(client.take());
    }
    ++turns_;
    writer_.post([this, snapshot = client.snapshots.at(id), batch = std::move(batch), done] {
      snapshot->writer.write(batch);
      report(std::move(*done));
    });
    return true;
  }

  void obey(ServedRank& client, const Message& message) {
    const auto& [command, id, payload_size] = message.envelope;
    const auto reply = [this, rank = client.rank, id = id](const transport::WriteResult& result,
                                                           std::shared_ptr<trace::Log> log = {}) {
      report({rank, id, wire::pack(result), {}, std::move(log)});
    };
    if (std::holds_alternative<Leave>(command)) {
      --present_;
    } else if (std::holds_alternative<AskTime>(command)) {
      reply({});
    } else if (const auto* ignore = std::get_if<IgnoreSignal>(&command)) {
      std::signal(ignore->signal, SIG_IGN);
    } else if (const auto* pin = std::get_if<Pin>(&command)) {
      ServedRank::Pinned& pinned = client.directories[pin->directory];
      if (pinned.uses++ > 0) return;
      // A directory that cannot be pinned is left to the probe, which says why.
      pinned.directory = std::string(message.bytes.begin(), message.bytes.end());
      base::attempt([&] { pinned.directory = storage::pin(pinned.directory); });
    } else if (const auto* unpin = std::get_if<Unpin>(&command)) {
      if (--client.directories.at(unpin->directory).uses == 0)
        client.directories.erase(unpin->directory);
    } else if (const auto* open = std::get_if<Open>(&command)) {
      client.snapshots[id] =
          std::make_shared<OpenSnapshot>(client.request_in(message, open->directory), *open);
    } else if (const auto* probe = std::get_if<Probe>(&command)) {
      writer_.post([reply, what = client.request_in(message, probe->directory)] {
        reply(transport::probe_files(what));
      });
    } else {  // Finish or Drop.
      const pipeline::Work end = [reply, last = command,
                                  snapshot = client.snapshots.extract(id).mapped()] {
        const auto* finish = std::get_if<Finish>(&last);
        transport::WriteResult result;
        if (finish == nullptr) {
          snapshot->writer.drop();
        } else {
          result = snapshot->writer.finish(finish->vote);
          transport::cast_vote(snapshot->request, snapshot->writer.last_vote());
        }
        reply(result, snapshot->log);
      };
      writer_.post([this, end] { sync_thread_.post(end); });
    }
  }

  void report(Done done) {
    const std::lock_guard lock(mutex_);
    done_.push_back(std::move(done));
  }

  bool answer() {
    std::vector<Done> all;
    {
      const std::lock_guard lock(mutex_);
      all.swap(done_);
    }
    for (Done& done : all) {
      const std::vector<trace::Event> events =
          done.log ? done.log->take() : std::vector<trace::Event>();
      Reply reply{done.id, 0, events.size(), pipeline::Clock::now()};
      if (!done.pieces.empty()) --turns_;
      for (Message& message : done.pieces) {
        reply.credit += message.piece.size();
        pool_.give_back(std::move(message.piece));
      }
      Outgoing& out = replies_.emplace_back(Outgoing{std::move(done.result)});
      append(out.bytes, events.data(), events.size() * sizeof(trace::Event));
      append(out.bytes, &reply, sizeof reply);
      MPI_Isend(out.bytes.data(), static_cast<int>(out.bytes.size()), MPI_BYTE, done.rank,
                reply_tag, comm_, &out.request);
    }
    replies_.remove_if([](Outgoing& out) { return mpi::done(out.request); });
    return !all.empty();
  }

  MPI_Comm comm_;
  std::vector<ServedRank> clients_;
  int present_;
  std::size_t next_ = 0;  // Whose turn it is.
  int turns_ = 0;         // Batches that the writer thread has.
  pipeline::SpillPool pool_;
  std::list<Outgoing> replies_;

  std::mutex mutex_;  // Guards done_.
  std::vector<Done> done_;

  pipeline::Pipeline sync_thread_;
  pipeline::Pipeline writer_;
};

}  // namespace

void serve(const mpi::Comm& comm, int first, int count, std::uint64_t memory) {
  // Each snapshot that each client has in flight may hold a descriptor.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  Server(comm, first, count, memory).run();
}

}  // namespace apio::io_ranks
