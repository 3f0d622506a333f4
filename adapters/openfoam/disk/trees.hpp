// Removes, syncs and merges whole directory trees. Failures are thrown.
#pragma once

#include <string>

namespace apio::foam {

// These two do not follow links.
void remove_tree(const std::string& path);
void sync_tree(const std::string& directory, bool files_too);

// Moves a tree as OpenFOAM writes into a time that exists: other files stay, and links to
// directories are followed, to any file system. Each file is replaced in one step, and durably.
void merge_tree(const std::string& from, const std::string& to);

}  // namespace apio::foam
