#include "run/half_times.hpp"

#include <map>

#include "HashSet.H"
#include "Pstream.H"
#include "argList.H"
#include "base/error.hpp"
#include "disk/staging.hpp"
#include "intercept/file_calls.hpp"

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

// In parallel, each directory falls to the rank that writes in it.
bool is_mine(const std::string& name) {
  if (!UPstream::parRun()) return name.rfind("processor", 0) == 0;
  const std::string rank = std::to_string(UPstream::myProcNo());
  const std::string collated = "processors" + std::to_string(UPstream::nProcs());
  return name == "processor" + rank || (name == collated && UPstream::master()) ||
         name.rfind(collated + "_" + rank + "-", 0) == 0;
}

std::vector<Staging> my_directories() {
  const std::string global = Foam::argList::envGlobalPath();
  std::vector<Staging> directories;
  for (const std::string& name : storage::list(global)) {
    const std::string root = fmt::format("{}/{}", global, name);
    if (is_mine(name) && Foam::isDir(root)) directories.emplace_back(root);
  }
  return directories;
}

// Adds "<run>/<time>" for each time that it has only hidden.
void add_missing(const Staging& staging, Names& missing) {
  const std::optional<Mark> mark = staging.mark();
  if (!mark) return;
  std::vector<std::string> times = storage::list(staging.unfinished(""));
  for (const SealedTime& sealed : staging.sealed_times()) times.push_back(sealed.time);
  for (const std::string& time : times) {
    if (!staging.shows(time)) missing.insert(fmt::format("{}/{}", mark->run, time));
  }
}

// If the run still has its own copy hidden here, then what shows is someone else's.
bool was_published_by(const Staging& staging, const std::string& run, const std::string& time) {
  const std::optional<Mark> mark = staging.mark();
  if (!mark || std::to_string(mark->run) != run) return false;
  std::vector<std::string> copies{staging.unfinished(time)};
  for (const SealedTime& sealed : staging.sealed_times()) {
    if (sealed.time == time) copies.push_back(staging.sealed(sealed));
  }
  return std::none_of(copies.begin(), copies.end(), [](const std::string& copy) {
    return storage::exists(copy + "/uniform/time");
  });
}

void judge(const Staging& staging, const Names& missing) {
  for (const Foam::string& entry : missing) {
    const std::size_t slash = entry.find('/');
    const std::string time = entry.substr(slash + 1);
    if (!staging.shows(time)) continue;
    if (was_published_by(staging, entry.substr(0, slash), time)) {
      found().anywhere.insert(time);
      found().here[id_of(staging.root())].push_back(time);
    } else if (!staging.shows(time + "/uniform")) {
      // Beside collated output, a solver has made it for files of its own.
      found().anywhere.insert(time);
    }
  }
}

void unite(Names& names) {
  Foam::Pstream::combineReduce(names, [](Names& all, const Names& more) { all |= more; });
}

}  // namespace

// What cannot be read here, OpenFOAM cannot read either, and will say so.
void find_half_times() {
  std::vector<Staging> directories;
  base::attempt([&] { directories = my_directories(); });
  Names missing;
  for (const Staging& staging : directories) base::attempt([&] { add_missing(staging, missing); });
  unite(missing);
  if (missing.empty()) return;
  for (const Staging& staging : directories) base::attempt([&] { judge(staging, missing); });
  unite(found().anywhere);
  for (const Foam::string& time : found().anywhere.sortedToc()) {
    Foam::InfoErr << "AP-IO: passing over time " << time.c_str()
                  << ", which only some processor directories have" << Foam::endl;
  }
}

bool is_half_time(const std::string& time) {
  return found().anywhere.contains(time);
}

std::vector<std::string> half_times_in(const std::string& root) {
  return found().here[id_of(root)];
}

void forget_half_times() {
  found() = {};
}

}  // namespace apio::foam
