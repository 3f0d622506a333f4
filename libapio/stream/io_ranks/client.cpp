#include "stream/io_ranks/client.hpp"

#include <algorithm>

#include "stream/io_ranks/threads.hpp"

namespace apio::stream::io_ranks {

using pipeline::ReleaseCost;
using pipeline::StallMeter;

struct Client::Task {
  std::shared_ptr<const pipeline::Source> source;
  const std::byte* straight = nullptr;
  std::uint64_t job = 0;
  std::uint64_t array = 0;
  std::uint64_t size = 0;
  std::uint64_t piece_size = 0;
  // Offsets, as in the pipeline.
  std::uint64_t next = 0;
  std::uint64_t limit = 0;
  std::uint64_t end = 0;
  std::map<std::uint64_t, Buffer> spilled;

  std::size_t size_at(std::uint64_t offset) const { return std::min(piece_size, size - offset); }
};

namespace {

// Null if the pool is full. It must be dropped under the client's mutex.
std::shared_ptr<base::Pages> borrow(pipeline::SpillPool& pool, std::size_t size) {
  std::optional<base::Pages> pages = pool.take(size);
  if (!pages) return nullptr;
  return {new base::Pages(std::move(*pages)), [&pool](base::Pages* done) {
            pool.give_back(std::move(*done));
            delete done;
          }};
}

void log_all(const std::shared_ptr<trace::Log>& log, const std::vector<trace::Event>& events) {
  for (const trace::Event& event : events) log->add(event);
}

}  // namespace

Client::Client(std::unique_ptr<mpi::Comm> comm, int server)
    : link_(std::move(comm), server), piece_size_(pipeline::piece_size_for(link_.welcome().share)) {
  reserve_.set_cap(2 * piece_size_);
}

void Client::set_spill_cap(std::uint64_t bytes) {
  const Lock lock(mutex_);
  pool_.set_cap(bytes);
}

std::uint64_t Client::begin_job(Note note, const format::Assignment& assignment) {
  auto bytes = std::make_shared<wire::Bytes>(wire::pack(assignment));
  note.job = ++jobs_;
  note.size = bytes->size();
  if (assignment.path.pinned()) note.directory = assignment.path.descriptor();
  queue_.push_back({note, bytes, nullptr});
  return jobs_;
}

Link::Answer Client::ask(Kind kind, const format::Assignment& assignment) {
  const Lock lock(mutex_);
  std::optional<Link::Answer> answer;
  link_.await(begin_job({kind}, assignment),
              [&](Link::Answer given) { answer = std::move(given); });
  for (pump(); !answer; pump()) link_.pause();
  return *answer;
}

void Client::pin(const storage::Path& directory) {
  const Lock lock(mutex_);
  format::Assignment named;
  named.path = directory.text();
  begin_job({Kind::pin, 0, 0, 0, 0, directory.descriptor()}, named);
}

void Client::unpin(const storage::Path& directory) {
  const Lock lock(mutex_);
  queue_.push_back({{Kind::unpin, 0, 0, 0, 0, directory.descriptor()}, nullptr, nullptr});
}

format::Receipt Client::probe(const format::Assignment& assignment) {
  return ask(Kind::probe, assignment).receipt;
}

Clock::time_point Client::servers_time() {
  return ask(Kind::time, {}).sent;
}

std::uint64_t Client::open(const Snapshot& snapshot) {
  const Lock lock(mutex_);
  const auto step = static_cast<std::uint64_t>(snapshot.stamp.step);
  return begin_job({Kind::open, 0, snapshot.log ? 1U : 0U, step}, snapshot.assignment);
}

std::shared_ptr<Client::Task> Client::submit(std::uint64_t job, std::size_t array,
                                             std::unique_ptr<pipeline::Source> source,
                                             pipeline::Route route) {
  auto task = std::make_shared<Task>();
  if (route == pipeline::Route::straight) task->straight = source->contiguous();
  task->job = job;
  task->array = array;
  task->size = source->size();
  task->piece_size = piece_size_;
  task->limit = task->end = base::divide_up(task->size, piece_size_) * piece_size_;
  task->source = std::move(source);
  const Lock lock(mutex_);
  queue_.push_back({{Kind::piece, job}, nullptr, task});
  pump();
  return task;
}

bool Client::send_piece(Task& task) {
  const std::size_t size = task.size_at(task.next);
  if (!link_.has_credit(size)) return false;
  Link::Send send{{Kind::piece, task.job, task.array, task.next, size}, nullptr, nullptr};
  Buffer buffer;
  if (task.next >= task.limit) {
    buffer = task.spilled.extract(task.next).mapped();
  } else if (task.straight == nullptr) {
    buffer = borrow(reserve_, piece_size_);
    if (!buffer) buffer = borrow(pool_, size);
    if (!buffer) return false;
    task.source->pack(task.next, size, buffer->data());
  }
  send.payload = buffer ? buffer->data() : task.straight + task.next;
  send.keep = std::move(buffer);
  link_.send(std::move(send));
  task.next += task.piece_size;
  return true;
}

void Client::pump() {
  link_.poll();
  for (; !queue_.empty(); queue_.pop_front()) {
    Entry& entry = queue_.front();
    if (entry.task) {
      while (entry.task->next < entry.task->end) {
        if (!send_piece(*entry.task)) return;
      }
      continue;
    }
    if (entry.ended) {  // Its arrays have all been read by now.
      const format::Vote vote = entry.ended->vote();
      const auto* first = reinterpret_cast<const std::uint8_t*>(&vote);
      entry.bytes = std::make_shared<wire::Bytes>(first, first + sizeof vote);
      entry.note.size = sizeof vote;
    }
    link_.send({entry.note, entry.bytes ? entry.bytes->data() : nullptr, entry.bytes});
  }
}

void Client::deliver() {
  for (pump(); link_.sending(); pump()) link_.pause();
}

bool Client::spill_piece(Task& task, bool at_any_cost, StallMeter& meter) {
  const std::uint64_t offset = task.limit - task.piece_size;
  const std::size_t size = task.size_at(offset);
  Buffer buffer = borrow(pool_, size);
  if (!buffer && at_any_cost) buffer = std::make_shared<base::Pages>(size);
  if (!buffer) return false;
  const pipeline::Clock::time_point start = pipeline::Clock::now();
  task.source->pack(offset, size, buffer->data());
  meter.add(start, size);
  task.spilled.emplace(offset, std::move(buffer));
  task.limit = offset;
  return true;
}

void Client::wait(StallMeter& meter) {
  const pipeline::Clock::time_point start = pipeline::Clock::now();
  link_.pause();
  pump();
  meter.add(start, 0);
}

// A thread that may not call MPI cannot wait for room in the pool either, so it passes the cap.
// That happens once at most, since no field is lent after such a thread has been seen.
ReleaseCost Client::release(Task& task, pipeline::Release how, const pipeline::Witness& witness) {
  StallMeter meter(witness);
  const Lock lock(mutex_);
  const bool may_wait = may_call_mpi();
  if (may_wait && task.next < task.limit) pump();
  while (task.next < task.limit) {
    const bool may_spill = how == pipeline::Release::spill || !may_wait;
    if (!may_spill || !spill_piece(task, !may_wait, meter)) wait(meter);
  }
  if (may_wait && link_.sending()) deliver();
  return meter.finish();
}

void Client::withdraw(Task& task) {
  const Lock lock(mutex_);
  task.limit = task.end = task.next;
  task.spilled.clear();
}

bool Client::finished(const Task& task) {
  const Lock lock(mutex_);
  return task.next >= task.end;
}

void Client::finish(std::uint64_t job, std::shared_ptr<Snapshot> snapshot) {
  const Lock lock(mutex_);
  link_.await(job, [snapshot](Link::Answer answer) {
    log_all(snapshot->log, answer.events);
    snapshot->receipt = std::move(answer.receipt);
    snapshot->synced = true;
  });
  queue_.push_back({{Kind::finish, job}, nullptr, nullptr, std::move(snapshot)});
  deliver();
  for (const Entry& entry : queue_) {
    if (entry.task) entry.task->straight = nullptr;
  }
}

// It is awaited, so that no file appears once its stream has closed.
void Client::drop(std::uint64_t job, std::shared_ptr<trace::Log> log) {
  const Lock lock(mutex_);
  link_.await(job,
              [log = std::move(log)](const Link::Answer& answer) { log_all(log, answer.events); });
  queue_.push_back({{Kind::drop, job}, nullptr, nullptr});
}

void Client::shield_from(int signal) {
  const Lock lock(mutex_);
  link_.send({{Kind::shield, 0, 0, static_cast<std::uint64_t>(signal)}, nullptr, nullptr});
}

void Client::drive() {
  const Lock lock(mutex_);
  deliver();
}

void Client::settle() {
  const Lock lock(mutex_);
  for (pump(); !queue_.empty() || !link_.idle(); pump()) link_.pause();
}

void Client::leave() {
  settle();
  link_.send({{Kind::leave}, nullptr, nullptr});
  settle();
}

}  // namespace apio::stream::io_ranks
