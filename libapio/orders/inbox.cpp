#include "orders/inbox.hpp"

#include <fcntl.h>

#include <algorithm>
#include <future>

#include "base/threads.hpp"

namespace apio::orders {
namespace {

using base::Code;
using base::fail;

constexpr std::chrono::milliseconds look_interval{200};
constexpr std::chrono::milliseconds longest_look{10};
constexpr std::chrono::seconds time_to_fetch{2};  // At the job's end.
// After this, the sender is taken to have left an answer or half an order behind.
constexpr std::chrono::seconds forgotten_after{120};

bool is_answer(const std::string& name) {
  return std::filesystem::path(name).extension() == ".answer";
}

}  // namespace

Inbox::Inbox(series::Paths paths) : paths_(std::move(paths)), channel_(Channel::make(paths_)) {
  const base::SignalsBlocked blocked;
  thread_ = std::thread([this] { run(); });
  pthread_setname_np(thread_.native_handle(), "apio-steer");
}

Inbox::~Inbox() {
  {
    const std::lock_guard lock(mutex_);
    leaving_ = true;
  }
  woken_.notify_one();
  thread_.join();
}

std::vector<Inbox::Letter> Inbox::waiting() {
  const std::lock_guard lock(mutex_);
  return waiting_;
}

bool Inbox::take(const std::string& id) {
  forget(id);
  return channel_.claim(id);
}

void Inbox::forget(const std::string& id) {
  const std::lock_guard lock(mutex_);
  const auto is_it = [&](const Letter& letter) { return letter.id == id; };
  waiting_.erase(std::remove_if(waiting_.begin(), waiting_.end(), is_it), waiting_.end());
  has_orders_ = !waiting_.empty();
}

void Inbox::post(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  woken_.notify_one();
}

void Inbox::look_now() {
  const auto task = std::make_shared<std::packaged_task<void()>>([this] { look(); });
  const std::future<void> done = task->get_future();
  post([task] { (*task)(); });
  done.wait_for(longest_look);
}

void Inbox::send(const std::string& id, const Answer& answer) {
  Channel::put(channel_.answer(id), to_json(answer));
  answered_ = Clock::now();
}

void Inbox::answer(std::string id, Answer answer, std::function<void()> prepare) {
  post([this, id = std::move(id), answer = std::move(answer),
        prepare = std::move(prepare)]() mutable {
    if (prepare) answer.refusal = base::attempt(prepare);
    if (prepare && answer.refusal) storage::remove(channel_.window(id));
    send(id, answer);
  });
}

void Inbox::record(const std::string& line) {
  const auto task = std::make_shared<std::packaged_task<void()>>([&] {
    const storage::Path path = paths_.file(record_name);
    auto file = storage::File::open_if_present(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    std::string text = file ? file->read_all() : "";
    file.reset();  // NFS keeps a replaced file under a hidden name for as long as it is open.
    if (!text.empty() && text.back() != '\n') text += '\n';
    storage::replace_file(path, paths_.temporary("steering"), text + line);
    storage::sync_directory(paths_.directory);
  });
  std::future<void> done = task->get_future();
  post([task] { (*task)(); });
  done.get();
}

// A failure of the file system here costs at most an answer, which its sender will miss.
void Inbox::run() {
  std::unique_lock lock(mutex_);
  while (!leaving_ || !tasks_.empty()) {
    const auto tasks = std::exchange(tasks_, {});
    lock.unlock();
    for (const std::function<void()>& task : tasks) base::attempt(task);
    base::attempt([&] { look(); });
    lock.lock();
    woken_.wait_for(lock, look_interval, [&] { return leaving_ || !tasks_.empty(); });
  }
  lock.unlock();
  base::attempt([&] { close(); });
}

void Inbox::examine(const std::string& id, Sighting& sighting) {
  // Opening a file makes NFS ask the server for its times.
  const auto file =
      storage::File::open_if_present(channel_.order(id), O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  if (!file) return;
  const std::int64_t modified = file->status().modified;
  if (std::exchange(sighting.modified, modified) != modified) sighting.since = Clock::now();
  if (Clock::now() - sighting.since > stale_after)
    fail(Code::argument, "the order is stale: its sender has not waited for it");
  if (sighting.read) return;
  const std::optional<std::string> text = Channel::read(channel_.order(id), longest_order);
  if (!text) return;
  Order order = read_order(*text);
  if (order.run != channel_.run())
    fail(Code::argument, "the order is stale: it is for another job");
  sighting.read = true;
  const std::lock_guard lock(mutex_);
  waiting_.push_back({id, std::move(order)});
  has_orders_ = true;
}

void Inbox::look() {
  std::vector<std::string> names = storage::list(channel_.path());
  std::sort(names.begin(), names.end());  // An id starts with its sender's time.
  std::map<std::string, Sighting> now;
  for (const std::string& name : names) {
    const auto known = seen_.find(name);
    Sighting& sighting = now[name] =
        known != seen_.end() ? known->second : Sighting{-1, Clock::now()};
    base::attempt([&] {
      if (const std::optional<std::string> id = Channel::id_of_order(name)) {
        Answer answer;
        answer.refusal = base::attempt([&] { examine(*id, sighting); });
        if (answer.refusal && take(*id)) send(*id, answer);
      } else if (Clock::now() - sighting.since > forgotten_after) {
        storage::remove(channel_.path() / name);
      }
    });
  }
  seen_ = std::move(now);
  if (std::any_of(names.begin(), names.end(), is_answer)) channel_.announce();
  for (const Letter& letter : waiting()) {
    const bool withdrawn = seen_.count(channel_.order(letter.id).name()) == 0;
    if (withdrawn) forget(letter.id);
  }
}

void Inbox::close() {
  const auto has_answer = [&] {
    const std::vector<std::string> names = storage::list(channel_.path());
    return std::any_of(names.begin(), names.end(), is_answer);
  };
  while (Clock::now() < answered_ + time_to_fetch && has_answer())
    std::this_thread::sleep_for(longest_look);
  channel_.remove(paths_.directory);
}

}  // namespace apio::orders
