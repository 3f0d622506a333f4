#include "series/directory.hpp"

#include <algorithm>

#include "series/branching.hpp"
#include "series/snapshot_files.hpp"

namespace apio::series {

void remove_hidden_files(const Paths& paths, const std::function<bool(const HiddenName&)>& chosen) {
  std::vector<std::string> names = storage::list(paths.directory);
  // This puts a votes file last. Until its temporaries are gone, it may be all that shows that one
  // of them must not be recovered.
  std::sort(names.begin(), names.end());
  for (const std::string& name : names) {
    const std::optional<HiddenName> hidden = HiddenName::parse(name);
    if (hidden && (!chosen || chosen(*hidden))) remove_temporary(paths, paths.file(name));
  }
}

Directory::Directory(Paths paths, const Note& note)
    : paths_(std::move(paths)), lock_(paths_.directory, note) {
  settle();
}

void Directory::begin_branching(const Branching& branching) {
  settled_ = false;
  series::begin_branching(paths_, branching);
}

void Directory::settle() {
  if (!settled_) settle_branching(paths_);
  settled_ = true;
}

}  // namespace apio::series
