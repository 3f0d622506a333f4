#include "stream/io_ranks/server.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "stream/carrier.hpp"
#include "stream/io_ranks/messages.hpp"
#include "stream/sharing.hpp"
#include "stream/trace/logged_writer.hpp"
#include "stream/wire.hpp"

namespace apio::stream::io_ranks {
namespace {

constexpr std::chrono::microseconds poll_interval{200};
// One is being written and one is ready. More would only make the other clients wait.
constexpr int turns_ahead = 2;

void append(wire::Bytes& bytes, const void* data, std::size_t size) {
  const auto* first = static_cast<const std::uint8_t*>(data);
  bytes.insert(bytes.end(), first, first + size);
}

struct Message {
  Note note{};
  MPI_Request request = MPI_REQUEST_NULL;
  wire::Bytes bytes;
  base::Pages piece;
};

struct Job {
  Job(format::Assignment what, bool traced, std::int64_t step)
      : assignment(std::move(what)),
        log(traced ? std::make_shared<trace::Log>(trace::most_events_per_rank) : nullptr),
        writer(assignment, log, step) {}
  const format::Assignment assignment;
  const std::shared_ptr<trace::Log> log;
  trace::LoggedWriter writer;
};

struct ServedRank {
  int rank = 0;
  std::deque<Message> messages;
  std::map<std::uint64_t, std::shared_ptr<Job>> jobs;

  struct Pinned {
    storage::Path directory;
    int uses = 0;
  };
  std::map<int, Pinned> directories;

  // One that cannot be pinned is left to the probe, which says why.
  void pin(const Message& message) {
    Pinned& pinned = directories[message.note.directory];
    if (pinned.uses++ > 0) return;
    pinned.directory = wire::unpack<format::Assignment>(message.bytes).path;
    base::attempt([&] { pinned.directory = storage::pin(pinned.directory); });
  }
  void unpin(int directory) {
    if (--directories.at(directory).uses == 0) directories.erase(directory);
  }
  format::Assignment assignment_in(const Message& message) const {
    auto assignment = wire::unpack<format::Assignment>(message.bytes);
    const storage::Path& directory = directories.at(message.note.directory).directory;
    assignment.path = directory / assignment.path.text();
    assignment.votes = directory / assignment.votes.text();
    return assignment;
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
    pool_.set_cap(share * count);
    const Welcome welcome{node_id(), share};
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
    std::uint64_t job;  // With a receipt.
    wire::Bytes receipt;
    std::vector<Message> pieces;
    std::shared_ptr<trace::Log> log;
  };

  struct Outgoing {
    wire::Bytes bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  bool listen() {
    bool heard = false;
    for (MPI_Status status; mpi::waiting(comm_, MPI_ANY_SOURCE, note_tag, &status); heard = true) {
      ServedRank& client = clients_[status.MPI_SOURCE - clients_.front().rank];
      Message& message = client.messages.emplace_back();
      MPI_Recv(&message.note, sizeof(Note), MPI_BYTE, client.rank, note_tag, comm_,
               MPI_STATUS_IGNORE);
      const std::size_t size = message.note.size;
      if (size == 0) continue;
      void* payload = nullptr;
      if (message.note.kind == Kind::piece) {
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

  // Up to one batch of pieces, and what costs the writer next to nothing before them.
  bool take_turn(ServedRank& client) {
    bool took = false;
    for (; client.has_next() && client.messages.front().note.kind != Kind::piece; took = true) {
      obey(client, client.take());
    }
    // Any kind of message may have arrived since the last look.
    if (!client.has_next() || client.messages.front().note.kind != Kind::piece) return took;
    const std::shared_ptr<Job> job = client.jobs.at(client.messages.front().note.job);
    auto done = std::make_shared<Done>(Done{client.rank, 0, {}, {}, {}});
    pipeline::Batch batch;
    for (std::size_t size = 0; client.has_next();) {
      const Message& next = client.messages.front();
      size += next.piece.size();
      if (next.note.kind != Kind::piece || client.jobs.at(next.note.job) != job ||
          size > pipeline::largest_piece) {
        break;
      }
      batch.push_back(
          {next.note.array, next.note.offset, next.piece.data(), next.note.size, nullptr});
      done->pieces.push_back(client.take());
    }
    ++turns_;
    writer_.post([this, job, batch = std::move(batch), done] {
      job->writer.write(batch);
      report(std::move(*done));
    });
    return true;
  }

  void obey(ServedRank& client, const Message& message) {
    const std::uint64_t id = message.note.job;
    const auto reply = [this, rank = client.rank, id](const format::Receipt& receipt,
                                                      std::shared_ptr<trace::Log> log = {}) {
      report({rank, id, wire::pack(receipt), {}, std::move(log)});
    };
    const Kind kind = message.note.kind;
    if (kind == Kind::leave) {
      --present_;
    } else if (kind == Kind::shield) {
      std::signal(static_cast<int>(message.note.offset), SIG_IGN);
    } else if (kind == Kind::pin) {
      client.pin(message);
    } else if (kind == Kind::unpin) {
      client.unpin(message.note.directory);
    } else if (kind == Kind::time) {
      reply({});
    } else if (kind == Kind::open) {
      client.jobs[id] =
          std::make_shared<Job>(client.assignment_in(message), message.note.array != 0,
                                static_cast<std::int64_t>(message.note.offset));
    } else if (kind == Kind::probe) {
      writer_.post([reply, what = client.assignment_in(message)] {
        format::Receipt receipt;
        receipt.failure =
            base::attempt([&] { receipt.inode = probe_files(what.path, what.stage); });
        reply(receipt);
      });
    } else {
      format::Vote vote;
      if (kind == Kind::finish) std::memcpy(&vote, message.bytes.data(), sizeof vote);
      const pipeline::Job end = [reply, kind, vote, job = client.jobs.extract(id).mapped()] {
        if (kind == Kind::drop) job->writer.drop();
        reply(kind == Kind::drop ? format::Receipt() : job->writer.finish(vote), job->log);
      };
      writer_.post([this, end] { finisher_.post(end); });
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
      Reply reply{done.job, 0, events.size(), Clock::now()};
      if (!done.pieces.empty()) --turns_;
      for (Message& message : done.pieces) {
        reply.credit += message.piece.size();
        pool_.give_back(std::move(message.piece));
      }
      Outgoing& out = replies_.emplace_back(Outgoing{std::move(done.receipt)});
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
  int turns_ = 0;         // That the writer has.
  pipeline::SpillPool pool_;
  std::list<Outgoing> replies_;

  std::mutex mutex_;  // Guards done_.
  std::vector<Done> done_;

  pipeline::Pipeline finisher_;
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

}  // namespace apio::stream::io_ranks
