#include "transport/io_ranks/client.hpp"

#include <thread>

#include "transport/io_ranks/thread_level.hpp"

namespace apio::io_ranks {
namespace {

void log_all(const std::shared_ptr<trace::Log>& log, const std::vector<trace::Event>& events) {
  for (const trace::Event& event : events) log->add(event);
}

}  // namespace

Client::Client(std::unique_ptr<mpi::Comm> comm, int server)
    : link_(std::move(comm), server), piece_size_(pipeline::piece_size_for(link_.welcome().share)) {
  bounce_.set_cap({2 * piece_size_});
}

// A thread that may not call MPI cannot wait for room in the pool, so it passes the cap. That
// happens once at most, since no field is lent after such a thread has been seen.
bool Client::may_wait() const {
  return may_call_mpi();
}

// Some networks move a message only while its sender is inside MPI, so that case does not sleep.
void Client::wait_for_progress(Lock& lock) {
  const bool sending = link_.sending();
  lock.unlock();
  sending ? std::this_thread::yield() : std::this_thread::sleep_for(std::chrono::microseconds(100));
  lock.lock();
  if (may_wait()) pump();
}

Link::Answer Client::ask(Entry question) {
  Lock lock(mutex_);
  std::optional<Link::Answer> answer;
  link_.await(question.envelope.id = ++last_id_,
              [&](Link::Answer given) { answer = std::move(given); });
  queue_.push_back(std::move(question));
  for (pump(); !answer;) wait_for_progress(lock);
  return *answer;
}

void Client::pin(const storage::Path& directory) {
  const Lock lock(mutex_);
  queue_.push_back(
      {{Pin{directory.descriptor()}}, {directory.text().begin(), directory.text().end()}});
}

void Client::unpin(const storage::Path& directory) {
  const Lock lock(mutex_);
  queue_.push_back({{Unpin{directory.descriptor()}}});
}

transport::WriteResult Client::probe(const transport::WriteRequest& request) {
  return ask({{Probe{request.path.descriptor()}}, wire::pack(request)}).result;
}

pipeline::Clock::time_point Client::servers_time() {
  return ask({{AskTime{}}}).sent;
}

void Client::ignore_signal(int signal) {
  const Lock lock(mutex_);
  link_.send({{IgnoreSignal{signal}}, nullptr, nullptr});
}

std::uint64_t Client::open(const transport::RankSnapshot& snapshot) {
  const Lock lock(mutex_);
  const Open open{snapshot.request.path.descriptor(), snapshot.info.step, snapshot.log != nullptr};
  queue_.push_back({{open, ++last_id_}, wire::pack(snapshot.request)});
  return last_id_;
}

std::shared_ptr<pipeline::Task> Client::submit(std::uint64_t id, std::size_t block,
                                               std::unique_ptr<pipeline::Source> source,
                                               pipeline::Route route) {
  auto task = std::make_shared<pipeline::Task>(std::move(source), route, piece_size_);
  const Lock lock(mutex_);
  queue_.push_back({{Data{block, 0}, id}, {}, task});
  pump();
  return task;
}

bool Client::send_piece(const Entry& entry) {
  pipeline::Task& task = *entry.task;
  const std::uint64_t offset = task.next * piece_size_;
  const std::size_t size = task.size_of(task.next);
  if (!task.ready() || !link_.has_credit(size)) return false;
  pipeline::Lease buffer;
  const std::byte* data = nullptr;
  if (auto spilled = task.spilled.extract(task.next)) {
    buffer = std::move(spilled.mapped().buffer);
    data = spilled.mapped().data;
  } else if (task.in_place != nullptr) {
    data = task.in_place + offset;
  } else {
    buffer = bounce_.lease(bounce_.take(piece_size_));
    if (!buffer) buffer = pool_.lease(pool_.take(size));
    if (!buffer) return false;
    data = buffer->data();
    pipeline::Checksums unused;  // The server takes its own, of what arrives.
    task.copy(task.next, buffer->data(), pipeline::Store::cached, unused);
  }
  Envelope envelope = entry.envelope;
  std::get<Data>(envelope.command).offset = offset;
  envelope.payload_size = size;
  link_.send({envelope, data, buffer});
  ++task.next;
  return true;
}

void Client::pump() {
  link_.poll();
  for (; !queue_.empty(); queue_.pop_front()) {
    Entry& entry = queue_.front();
    if (entry.task) {
      while (entry.task->next < entry.task->end) {
        if (!send_piece(entry)) return;
      }
      entry.task->state = pipeline::State::finished;
      continue;
    }
    if (entry.ended) entry.envelope.command = Finish{entry.ended->vote()};  // All is read by now.
    const auto payload = std::make_shared<wire::Bytes>(std::move(entry.payload));
    entry.envelope.payload_size = payload->size();
    link_.send({entry.envelope, payload->data(), payload});
  }
}

void Client::deliver(Lock& lock) {
  for (pump(); link_.sending();) wait_for_progress(lock);
}

pipeline::ReleaseCost Client::release(pipeline::Task& task, pipeline::Release how,
                                      const pipeline::StallObserver& observer) {
  if (const Lock lock(mutex_); may_wait() && task.has_unread()) pump();
  const pipeline::ReleaseCost cost = Spiller::release(task, how, observer);
  if (Lock lock(mutex_); may_wait() && link_.sending()) deliver(lock);
  return cost;
}

void Client::finish(std::uint64_t id, std::shared_ptr<transport::RankSnapshot> snapshot) {
  Lock lock(mutex_);
  link_.await(id, [snapshot](Link::Answer answer) {
    log_all(snapshot->log, answer.events);
    snapshot->result = std::move(answer.result);
    snapshot->synced = true;
  });
  queue_.push_back({{Finish{}, id}, {}, nullptr, std::move(snapshot)});
  deliver(lock);
  for (const Entry& entry : queue_) {
    if (entry.task) entry.task->in_place = nullptr;
  }
}

// The answer is awaited, so that no file appears once its stream has closed.
void Client::drop(std::uint64_t id, std::shared_ptr<trace::Log> log) {
  const Lock lock(mutex_);
  link_.await(id,
              [log = std::move(log)](const Link::Answer& answer) { log_all(log, answer.events); });
  queue_.push_back({{Drop{}, id}});
}

void Client::drive() {
  Lock lock(mutex_);
  deliver(lock);
}

void Client::settle() {
  Lock lock(mutex_);
  for (pump(); !queue_.empty() || !link_.idle();) wait_for_progress(lock);
}

void Client::leave() {
  settle();
  link_.send({{Leave{}}, nullptr, nullptr});
  settle();
}

}  // namespace apio::io_ranks
