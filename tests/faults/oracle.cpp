#include "oracle.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "joined.hpp"
#include "support/results.hpp"

namespace apio::test {
namespace {

std::unordered_map<std::string, Snapshot> known;
std::unordered_map<std::string, Snapshot> known_unsigned;

std::string file_name(int step) {
  return fmt::format("step-{:010}.h5", step);
}

std::string in(const std::string& directory, const std::string& name) {
  return directory + "/" + name;
}

// The series here are too short for series.xmf to have hidden entries.
std::vector<int> steps_listed(const std::string& xdmf) {
  const std::string_view before = ">step-";
  std::vector<int> steps;
  for (auto at = xdmf.find(before); at != std::string::npos; at = xdmf.find(before, at + 1)) {
    steps.push_back(std::stoi(xdmf.substr(at + before.size(), 10)));
  }
  steps.erase(std::unique(steps.begin(), steps.end()), steps.end());
  return steps;
}

std::optional<Snapshot> snapshot_at(const Image& image, const std::string& path) {
  const auto file = image.find(path);
  if (file == image.end() || !file->second) return std::nullopt;
  const auto found = known.find(*file->second);
  return found == known.end() ? std::nullopt : std::optional(found->second);
}

// The snapshots that lack only their commit, and that no rank has voted against.
std::vector<Snapshot> whole_drafts(const Image& image) {
  std::vector<Snapshot> drafts;
  for (const auto& [path, bytes] : image) {
    const std::optional<Draft> draft = bytes ? draft_at(path) : std::nullopt;
    const auto found = draft ? known_unsigned.find(unsigned_form(*bytes)) : known_unsigned.end();
    if (found == known_unsigned.end()) continue;
    const auto votes = image.find(draft->votes);
    if (votes == image.end() || refused_serials(*votes->second).count(draft->serial) == 0) {
      drafts.push_back(found->second);
    }
  }
  return drafts;
}

std::string name_of(const Snapshot& snapshot) {
  return fmt::format("{}step {} of run {}", snapshot.damaged ? "damaged " : "", snapshot.step,
                     snapshot.run);
}

// The same few texts are met many thousand times.
bool is_json(const std::string& text) {
  static std::unordered_set<std::string> sound;
  return sound.count(text) > 0 || (nlohmann::json::accept(text) && sound.insert(text).second);
}

void require(bool holds, const std::string& otherwise) {
  if (!holds) throw Violation{otherwise};
}

void check_by_value(const Results& results, int run, int step) {
  static const State state;
  const int version = State::version_of(run, step);
  require(results.holds(step, "p", state.p, version) &&
              results.holds(step, "U", state.U, version) &&
              results.read(step, "values/version").as<int>() == std::vector{version} &&
              results.read(step, "step").as<std::int64_t>() == Axes{step} &&
              results.time(step) == State::time_of(step),
          "HDF5 reads wrong values from " + name_of({run, step}));
}

}  // namespace

void learn_snapshots() {
  const Results results("disk/" + stream_path);
  for (int run = 0; run < run_ids; ++run) {
    write_disk({});
    require(!job().run({run, 1, last_step}).failed(), "a run with no fault failed");
    const Image image = joined(read_disk());
    for (int step = 1; step <= last_step; ++step) {
      check_by_value(results, run, step);
      const std::string& bytes = *image.at(in(stream_path, file_name(step)));
      known.emplace(bytes, Snapshot{run, step});
      known_unsigned.emplace(unsigned_form(bytes), Snapshot{run, step});
    }
  }
}

Bytes damage(const Snapshot& snapshot) {
  std::string bytes = std::find_if(known.begin(), known.end(), [&](const auto& entry) {
                        return entry.second == snapshot;
                      })->first;
  const State state;
  const std::string_view p = state.p.global_bytes(State::version_of(snapshot.run, snapshot.step));
  bytes.at(bytes.find(p.substr(p.size() - sizeof(double)))) ^= 1;
  known.emplace(bytes, Snapshot{snapshot.run, snapshot.step, true});
  return std::make_shared<const std::string>(bytes);
}

void Attempt::note(const Event& event) {
  if (event.action == Action::acknowledge) acknowledged.insert(static_cast<int>(event.number));
}

std::optional<Snapshot> History::restored_by(const Run& run) const {
  std::optional<Snapshot> restored;
  for (const auto& [step, snapshot] : series) {
    if (run.restore == step || (run.restore == APIO_LATEST && !snapshot.damaged)) {
      restored = snapshot;
    }
  }
  return restored;
}

History History::after(const Attempt& attempt, const Image& stored) const {
  const Image image = joined(stored);
  const Run& run = attempt.run;
  Series committed;
  for (const int step : run.steps()) {
    const Snapshot snapshot{run.id, step};
    if (attempt.acknowledged.count(step) > 0 ||
        snapshot_at(image, in(stream_path, file_name(step))) == snapshot) {
      committed.emplace(step, snapshot);
    }
  }
  const int last_named = committed.empty() ? -1 : committed.rbegin()->first;
  for (const Snapshot& draft : whole_drafts(image)) {
    if (draft.run == run.id && draft.step > last_named) committed.emplace(draft.step, draft);
  }
  if (committed.empty()) return *this;

  const std::optional<Snapshot> restored = restored_by(run);
  const auto fork = series.lower_bound(restored ? restored->step + 1 : run.first);
  History next{{series.begin(), fork}, branches};
  if (fork != series.end() && !run.replace) next.branches.emplace_back(fork, series.end());
  next.series.merge(committed);
  while (run.keep > 0 && next.series.size() > static_cast<std::size_t>(run.keep)) {
    next.series.erase(next.series.begin());
  }
  return next;
}

std::string History::describe() const {
  std::string text;
  const auto add = [&](const char* title, const Series& snapshots) {
    text += title;
    for (const auto& entry : snapshots) text += " " + name_of(entry.second) + ";";
    text += "\n";
  };
  add("  series:", series);
  for (const Series& branch : branches) add("  branch:", branch);
  return text;
}

void check_nothing_lost(const Image& stored, const History& history) {
  const Image image = joined(stored);
  std::vector<Snapshot> present = whole_drafts(image);
  for (const auto& [path, bytes] : image) {
    std::string name = path.substr(path.rfind('/') + 1);
    if (name.rfind(".apio-moving-", 0) == 0) name.erase(0, name.find("step-"));
    if (name.rfind("step-", 0) == 0 && bytes) {
      const std::optional<Snapshot> snapshot = snapshot_at(image, path);
      require(snapshot && file_name(snapshot->step) == name, path + " is not whole and right");
      present.push_back(*snapshot);
    } else if (name == "report.json" || name == "branch.json" || name == ".apio-fork.json" ||
               name == ".apio-start.json") {
      require(is_json(*bytes), path + " is not whole and right");
    }
  }
  const auto find_all = [&](const Series& series) {
    for (const auto& [step, snapshot] : series) {
      if (std::find(present.begin(), present.end(), snapshot) != present.end()) continue;
      throw Violation{name_of(snapshot) + " is lost"};
    }
  };
  find_all(history.series);
  std::for_each(history.branches.begin(), history.branches.end(), find_all);
}

void check_clean(const Image& stored, const History& history) {
  check_nothing_lost(stored, history);
  const Image image = joined(stored);
  Image rest = image;
  std::vector<std::string> misleading;
  const auto take = [&](const std::string& directory, const Series& series) {
    std::vector<int> steps;
    for (const auto& [step, snapshot] : series) {
      const std::string path = in(directory, file_name(step));
      require(snapshot_at(image, path) == snapshot, path + " is not " + name_of(snapshot));
      rest.erase(path);
      steps.push_back(step);
    }
    const auto xdmf = rest.extract(in(directory, "series.xmf"));
    if (steps_listed(xdmf ? *xdmf.mapped() : "") != steps) misleading.push_back(directory);
    rest.erase(directory);
    return steps;
  };
  take(stream_path, history.series);
  for (std::size_t i = 0; i < history.branches.size(); ++i) {
    const std::string directory = fmt::format("{}/branches/{}", stream_path, i + 1);
    const nlohmann::json steps = take(directory, history.branches[i]);
    const auto record = rest.extract(in(directory, "branch.json"));
    require(record && nlohmann::json::parse(*record.mapped()).at("steps") == steps,
            directory + " has no true record");
  }
  rest.erase(stream_path.substr(0, stream_path.find('/')));
  rest.erase(in(stream_path, "branches"));
  rest.erase(in(stream_path, "report.json"));
  if (!rest.empty()) throw Violation{rest.begin()->first + " is left over"};
  if (!misleading.empty()) throw Violation{misleading.front() + " has no true series.xmf"};
}

void check_restored(const Outcome& outcome, const Run& run, const History& before) {
  if (!outcome.stepped) return;
  const std::optional<Snapshot> wanted = before.restored_by(run);
  const int version = wanted ? State::version_of(wanted->run, wanted->step) : -1;
  require(outcome.restored.value_or(-1) == version,
          fmt::format("run {} restored version {}, not {}", run.id, outcome.restored.value_or(-1),
                      wanted ? name_of(*wanted) : "nothing"));
}

}  // namespace apio::test
