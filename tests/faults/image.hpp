// Everything on the tests' disk, as a value.
#pragma once

#include <map>
#include <memory>
#include <string>

namespace apio::test {

using Bytes = std::shared_ptr<const std::string>;

// By path from disk_root(). A directory has no bytes.
using Image = std::map<std::string, Bytes>;

// Two levels down, so that making the directory is tested too.
inline const std::string stream_path = "case/out";

std::string disk_root();
std::string read_file(const std::string& path);

Image read_disk();
void write_disk(const Image& image);

bool same(const Image& one, const Image& other);
std::string listing(const Image& image);

// Equal for images that differ only in what cannot change the next run's course: the text of
// report.json or of a dead job's lock, or which temporary files with no seal a directory has.
std::string fingerprint(const Image& image);

}  // namespace apio::test
