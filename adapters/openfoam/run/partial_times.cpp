#include "run/partial_times.hpp"

#include <map>

#include "HashSet.H"
#include "Pstream.H"
#include "argList.H"
#include "base/error.hpp"
#include "disk/hidden_directory.hpp"
#include "intercept/file_calls.hpp"
#include "release.hpp"

namespace apio::foam {
namespace {

using Foam::UPstream;
using Names = Foam::HashSet<Foam::string>;

struct Found {
  Names anywhere;
  std::map<DirectoryId, std::vector<std::string>> here;
};

Found& found() {
  static auto* const only = new Found;
  return *only;
}

// Whether this process searches that directory. In parallel, the rank that writes in it does.
bool is_mine(const std::string& name) {
  if (!UPstream::parRun()) return name.rfind("processor", 0) == 0;
  const std::string rank = std::to_string(UPstream::myProcNo());
  const std::string collated = "processors" + std::to_string(UPstream::nProcs());
  return name == "processor" + rank || (name == collated && UPstream::master()) ||
         name.rfind(collated + "_" + rank + "-", 0) == 0;
}

std::vector<HiddenDirectory> my_directories() {
  const std::string global = Foam::argList::envGlobalPath();
  std::vector<HiddenDirectory> directories;
  for (const std::string& name : storage::list(global)) {
    const std::string root = fmt::format("{}/{}", global, name);
    if (is_mine(name) && Foam::isDir(root)) directories.emplace_back(root);
  }
  return directories;
}

// Adds "<run>/<time>" for each time that is in this hidden directory, and is not visible.
void add_missing(const HiddenDirectory& hidden, Names& missing) {
  const std::optional<Progress> progress = hidden.progress();
  if (!progress) return;
  std::vector<std::string> times = storage::list(hidden.unfinished_path(""));
  for (const SyncedTime& synced : hidden.synced_times()) times.push_back(synced.time);
  for (const std::string& time : times) {
    if (!hidden.is_visible(time)) missing.insert(fmt::format("{}/{}", progress->run, time));
  }
}

// Whether that run published the visible time. It did not if its own copy is still hidden here.
bool was_published_by(const HiddenDirectory& hidden, const std::string& run,
                      const std::string& time) {
  const std::optional<Progress> progress = hidden.progress();
  if (!progress || std::to_string(progress->run) != run) return false;
  std::vector<std::string> copies{hidden.unfinished_path(time)};
  for (const SyncedTime& synced : hidden.synced_times()) {
    if (synced.time == time) copies.push_back(hidden.synced_path(synced));
  }
  return std::none_of(copies.begin(), copies.end(), [](const std::string& copy) {
    return storage::exists(copy + "/uniform/time");
  });
}

void record_partial_times(const HiddenDirectory& hidden, const Names& missing) {
  for (const Foam::string& entry : missing) {
    const std::size_t slash = entry.find('/');
    const std::string time = entry.substr(slash + 1);
    if (!hidden.is_visible(time)) continue;
    if (was_published_by(hidden, entry.substr(0, slash), time)) {
      found().anywhere.insert(time);
      found().here[id_of(hidden.root())].push_back(time);
    } else if (!hidden.is_visible(time + "/uniform")) {
      // With collated output, a solver has created this time directory only for its own files.
      found().anywhere.insert(time);
    }
  }
}

void unite(Names& names) {
  release::combine_all(names, [](Names& all, const Names& more) { all |= more; });
}

}  // namespace

// Read errors are ignored: OpenFOAM will meet them too, and report them.
void find_partial_times() {
  std::vector<HiddenDirectory> directories;
  base::attempt([&] { directories = my_directories(); });
  Names missing;
  for (const HiddenDirectory& hidden : directories)
    base::attempt([&] { add_missing(hidden, missing); });
  unite(missing);
  if (missing.empty()) return;
  for (const HiddenDirectory& hidden : directories)
    base::attempt([&] { record_partial_times(hidden, missing); });
  unite(found().anywhere);
  for (const Foam::string& time : found().anywhere.sortedToc()) {
    Foam::InfoErr << "AP-IO: passing over time " << time.c_str()
                  << ", which only some processor directories have" << Foam::endl;
  }
}

bool is_partial_time(const std::string& time) {
  return found().anywhere.found(time);
}

std::vector<std::string> partial_times_in(const std::string& root) {
  return found().here[id_of(root)];
}

void forget_partial_times() {
  found() = {};
}

}  // namespace apio::foam
