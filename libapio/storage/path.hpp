// The name of a file, which may lie below a pinned directory.
//
// A pinned directory is held open, and names below it are looked up from that descriptor. So they
// lead to the same directory when it has been moved, and nowhere when it has been removed, whatever
// has its old name by then.
#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace apio::storage {

class Path {
 public:
  Path() = default;
  Path(std::string text) : text_(std::move(text)) {}
  Path(const char* text) : text_(text) {}
  Path(const std::filesystem::path& path) : text_(path) {}

  // The same path, pinned for as long as it or any path made from it lives. `pin` is a descriptor
  // of the directory. storage::pin() is the way to get here.
  Path(std::string text, std::shared_ptr<const int> pin)
      : text_(std::move(text)), pin_(std::move(pin)), top_size_(text_.size()) {}

  // For messages. It is the name that the file had when its directory was pinned.
  const std::string& text() const { return text_; }
  bool empty() const { return text_.empty(); }
  std::string name() const { return text_.substr(text_.rfind('/') + 1); }

  Path operator/(std::string_view name) const {
    Path below = *this;
    if (!empty() && text_.back() != '/') below.text_ += '/';
    below.text_ += name;
    return below;
  }
  // Above a pinned directory there is no pin.
  Path parent() const {
    Path above = *this;
    above.text_ = std::filesystem::path(text_).parent_path();
    return above.text_.size() < top_size_ ? Path(above.text_) : above;
  }

  bool pinned() const { return pin_ != nullptr; }
  // The pinned directory, and its descriptor.
  Path top() const { return {text_.substr(0, top_size_), pin_}; }
  int descriptor() const { return *pin_; }
  // The name to look up from that descriptor, or with no pin, from the working directory.
  const char* relative() const {
    if (!pinned()) return text_.c_str();
    const std::size_t start = text_.find_first_not_of('/', top_size_);
    return start == std::string::npos ? "." : text_.c_str() + start;
  }

 private:
  std::string text_;
  std::shared_ptr<const int> pin_;
  std::size_t top_size_ = 0;  // Of the pinned directory's own text.
};

}  // namespace apio::storage

template <>
struct fmt::formatter<apio::storage::Path> : fmt::formatter<fmt::string_view> {
  template <class Context>
  auto format(const apio::storage::Path& path, Context& context) const {
    return fmt::formatter<fmt::string_view>::format(path.text(), context);
  }
};
