#include "disk/file_writer.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace apio::foam {

std::string other_variant(const std::string& path) {
  const std::size_t stem = path.size() - std::min<std::size_t>(path.size(), 3);
  return path.substr(stem) == ".gz" ? path.substr(0, stem) : path + ".gz";
}

FileWriter::FileWriter(const std::string& path, Style style, Workspace& workspace)
    : file_(path, workspace), style_(style) {
  if (!style.compressed) return;
  text_.resize(PagedFile::least_room);
  constexpr int gzip_window = MAX_WBITS + 16;
  constexpr int usual_memory = 8;
  if (deflateInit2(&gzip_, Z_BEST_SPEED, Z_DEFLATED, gzip_window, usual_memory,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    base::fail(base::Code::system, "cannot start to compress '{}'", path);
  }
}

FileWriter::~FileWriter() {
  if (style_.compressed) deflateEnd(&gzip_);
}

void FileWriter::add(std::string_view bytes) {
  if (style_.compressed) return compress(bytes, Z_NO_FLUSH);
  while (!bytes.empty()) {
    char* const out = file_.next();
    const std::size_t size = bytes.copy(out, file_.room());
    file_.advance(size);
    bytes.remove_prefix(size);
  }
}

void FileWriter::add(const Numbers& part, std::uint64_t first) {
  if (!style_.ascii) return add({reinterpret_cast<const char*>(part.data), part.bytes()});
  const std::size_t at_once = PagedFile::least_room / longest_number(style_.precision);
  if (at_once == 0) {
    base::fail(base::Code::argument, "cannot write {} digits of each number", style_.precision);
  }
  for (std::size_t done = 0; done < part.count; done += at_once) {
    const Numbers some{part.data + done, std::min(part.count - done, at_once), part.components};
    char* const out = style_.compressed ? text_.data() : file_.next();
    const std::size_t size = format_numbers(some, first + done, style_.precision, out) - out;
    style_.compressed ? compress({out, size}, Z_NO_FLUSH) : file_.advance(size);
  }
}

// `bytes` is at most one piece of the pipeline, so its size fits zlib's 32-bit counts.
void FileWriter::compress(std::string_view bytes, int mode) {
  gzip_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  gzip_.avail_in = static_cast<uInt>(bytes.size());
  while (gzip_.avail_in > 0 || mode == Z_FINISH) {
    gzip_.next_out = reinterpret_cast<Bytef*>(file_.next());
    gzip_.avail_out = static_cast<uInt>(file_.room());
    const int result = deflate(&gzip_, mode);
    file_.advance(file_.room() - gzip_.avail_out);
    if (result == Z_STREAM_END) return;
    if (result != Z_OK) {
      base::fail(base::Code::system, "cannot compress '{}': {}", file_.path(), zError(result));
    }
  }
}

std::uint64_t FileWriter::close() {
  if (style_.compressed) compress({}, Z_FINISH);
  return file_.close();
}

}  // namespace apio::foam
