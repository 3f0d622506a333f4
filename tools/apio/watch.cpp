// apio watch
#include <algorithm>
#include <chrono>
#include <deque>
#include <thread>

#include "catalog.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "extract_series.hpp"
#include "output.hpp"
#include "sender.hpp"
#include "series/mesh_pruner.hpp"

namespace apio::tool {
namespace {

using base::Code;
using base::fail;
using Clock = std::chrono::steady_clock;

// The series of windows. Its directory is made for the first, so a wrong call leaves no trace.
class Windows {
 public:
  Windows(std::string directory, const orders::Channel& channel, std::uint64_t keep, bool json)
      : directory_(std::move(directory)), channel_(channel), keep_(keep), json_(json) {}

  void add(const std::string& id, const orders::Answer& answer) {
    if (!place_) {
      place_.emplace(directory_);
      require_only_extracts(directory_);  // A job may have come and gone.
      output_.emplace(json_, "windows");
    }
    for (const std::uint64_t mesh : answer.meshes) {
      const storage::Path home = place_->directory() / format::mesh_directory(mesh);
      if (!is_sound(home / format::snapshot_name(0)))
        TargetDirectory(home).put_record(format::snapshot_name(0), fetch(channel_.mesh(id, mesh)));
    }
    const std::string bytes = fetch(channel_.window(id));
    make_way_for(answer.step);
    place_->put_record(format::snapshot_name(answer.step), bytes);
    place_->series_file().add({answer.step});
    for (own_.push_back(answer.step); keep_ != 0 && own_.size() > keep_; own_.pop_front()) {
      place_->series_file().drop(own_.front());
      storage::remove(place_->path_of(own_.front()));
      series::MeshPruner(place_->paths()).prune();
    }
    const std::string path = place_->path_of(answer.step).text();
    output_->line(fmt::format("step {}, time {:g}: '{}', {}", answer.step, answer.time, path,
                              show_size(static_cast<double>(bytes.size()))));
    output_->item({{"step", answer.step}, {"time", answer.time}, {"path", path}});
  }

  // Returns whether there was any window.
  bool finish() {
    if (!place_) return false;
    place_->series_file().refresh();
    output_->finish({{"kept", own_.size()}});
    return true;
  }

 private:
  static std::string fetch(const storage::Path& path) {
    format::Reader reader(path);
    require_sound(reader);
    return orders::Channel::read(path, reader.header().file_size).value();
  }

  // After a rewind or a restart, the windows from that step on are of another course.
  void make_way_for(std::int64_t step) {
    std::vector<std::int64_t> steps = series::list_steps(place_->directory());
    steps.erase(steps.begin(), std::lower_bound(steps.begin(), steps.end(), step));
    if (steps.empty()) return;
    own_.erase(std::lower_bound(own_.begin(), own_.end(), step), own_.end());
    output_->line(fmt::format("moved {} of another course to '{}'", counted(steps.size(), "window"),
                              set_aside(*place_, steps)));
  }

  std::string directory_;
  const orders::Channel& channel_;
  std::uint64_t keep_;
  bool json_;
  std::optional<TargetDirectory> place_;
  std::optional<Output> output_;
  std::deque<std::int64_t> own_;  // The steps that this call has written, rising.
};

void pause_for(double seconds) {
  const Clock::time_point start = Clock::now();
  while (!interrupted() && std::chrono::duration<double>(Clock::now() - start).count() < seconds)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

}  // namespace

bool watch(const Request& request, const sample::Selection& selection, const Watching& how) {
  if (request.paths.size() != 2) {
    fail(Code::argument, "watch takes a job's directory and a destination, and got {}",
         counted(request.paths.size(), "path"));
  }
  if (!(how.interval >= 0)) fail(Code::argument, "--interval must not be negative");
  orders::Order order;
  order.kind = orders::Order::Kind::window;
  order.selection = selection;
  orders::check(order);
  const std::string source = without_last_slash(request.paths[0]);
  const Sender sender(source);
  check_destination(source, request.paths[1], "windows need a directory of their own");
  require_only_extracts(request.paths[1]);

  end_on_signals();
  Windows windows(request.paths[1], sender.channel(), how.keep, request.json);
  std::optional<orders::Answer> answer;
  while (!interrupted()) {
    answer = sender.send(order, [&](const auto& id, const auto& its) { windows.add(id, its); });
    if (!answer || answer->refusal || how.once) break;
    pause_for(how.interval);
  }
  const bool any = windows.finish();
  // Code::order says that the job is past --steps.
  if (answer && answer->refusal && !(any && answer->refusal->code() == Code::order))
    throw base::Failure(*answer->refusal);
  if (!answer && !interrupted()) complain(fmt::format("the job in '{}' has ended", source));
  return any;
}

}  // namespace apio::tool
