#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <xxhash.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

namespace apio::cc {

std::string read_all(int descriptor) {
  std::string text;
  std::array<char, 65536> buffer;
  for (;;) {
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count == 0) return text;
    if (count > 0) {
      text.append(buffer.data(), static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      throw Failure(std::string("cannot read: ") + std::strerror(errno));
    }
  }
}

void write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(descriptor, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      throw Failure(std::string("cannot write: ") + std::strerror(errno));
    }
  }
}

std::string read_file(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw Failure("cannot read '" + path + "': " + std::strerror(errno));
  std::string text = read_all(descriptor);
  close(descriptor);
  return text;
}

void write_file(const std::string& path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) throw Failure("cannot write '" + path + "': " + std::strerror(errno));
}

void replace_file(const std::string& path, std::string_view text) {
  const std::string temporary = fmt::format("{}.{:x}", path, std::random_device()());
  write_file(temporary, text);
  std::filesystem::rename(temporary, path);
}

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

std::string real_path(const std::string& path) {
  std::error_code error;
  const std::string resolved = std::filesystem::canonical(path, error);
  return error ? path : resolved;
}

std::string directory_of(const std::string& path) {
  return std::filesystem::path(path).remove_filename();
}

std::string base_name(const std::string& path) {
  return std::filesystem::path(path).filename();
}

std::string path_in(const std::string& directory, const std::string& name) {
  return std::filesystem::path(directory) / name;
}

}  // namespace apio::cc
