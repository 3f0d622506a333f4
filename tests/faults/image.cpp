#include "image.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "joined.hpp"
#include "support/world.hpp"

namespace apio::test {

namespace fs = std::filesystem;

std::string disk_root() {
  return scratch() / "disk";
}

std::string read_file(const std::string& path) {
  std::string bytes(fs::file_size(path), '\0');
  std::ifstream(path).read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

Image read_disk() {
  const std::string root = disk_root();
  Image image;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    const std::string path = entry.path();
    image[path.substr(root.size() + 1)] =
        entry.is_directory() ? nullptr : std::make_shared<const std::string>(read_file(path));
  }
  return image;
}

void write_disk(const Image& image) {
  const fs::path root = disk_root();
  fs::remove_all(root);
  fs::create_directory(root);
  for (const auto& [path, bytes] : image) {
    if (bytes) {
      std::ofstream file(root / path);
      file.exceptions(std::ios::failbit | std::ios::badbit);
      file << *bytes << std::flush;
    } else {
      fs::create_directory(root / path);
    }
  }
}

bool same(const Image& one, const Image& other) {
  return std::equal(one.begin(), one.end(), other.begin(), other.end(),
                    [](const auto& a, const auto& b) {
                      return a.first == b.first &&
                             (a.second && b.second ? *a.second == *b.second : a.second == b.second);
                    });
}

std::string listing(const Image& image) {
  std::string text;
  for (const auto& [path, bytes] : image) {
    text += "  " + path + (bytes ? " (" + std::to_string(bytes->size()) + " bytes)\n" : "/\n");
  }
  return text;
}

std::string fingerprint(const Image& image) {
  std::set<std::string> lines;
  for (const auto& [path, bytes] : joined(image)) {
    const std::size_t slash = path.rfind('/');
    if (path.substr(slash + 1) == "series.xmf") {
      // The next run never reads it. It makes the stream's anew, and a branch's if there is none.
      if (path.find("/branches/") != std::string::npos)
        lines.insert(path + (bytes->empty() ? "0" : ""));
    } else if (const auto draft = bytes ? draft_at(path) : std::nullopt;
               draft && !unsigned_form(*bytes).empty()) {
      lines.insert("draft " + std::to_string(std::hash<std::string>()(unsigned_form(*bytes))));
    } else if (path.find(".votes") != std::string::npos) {
      for (const auto serial : refused_serials(*bytes))
        lines.insert("no " + std::to_string(serial));
    } else if (path.find(".tmp") != std::string::npos) {
      const bool claims = path.find(".parts.tmp") != std::string::npos;
      lines.insert(path.substr(0, path.find("/.apio-")) + (claims ? "/*.parts.tmp" : "/*.tmp"));
    } else if (const std::size_t end = path.find(".parts"); end != std::string::npos) {
      lines.insert(std::string(path).erase(end - 16, 16));  // Its tag.
    } else if (!bytes || path.substr(slash + 1) == "report.json" ||
               path.substr(slash + 1) == ".apio.lock") {
      lines.insert(path);
    } else {
      lines.insert(path + " " + std::to_string(std::hash<std::string>()(*bytes)));
    }
  }
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  return text;
}

}  // namespace apio::test
