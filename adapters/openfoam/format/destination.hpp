// Where the bytes of a file go, in order.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "format/numbers.hpp"

namespace apio::foam {

// Neither call reads its argument after it has returned.
class Destination {
 public:
  virtual ~Destination() = default;
  virtual void add(std::string_view bytes) = 0;
  virtual void add(const Numbers& numbers) = 0;
};

class StringDestination final : public Destination {
 public:
  explicit StringDestination(Style style) : style_(style) {}

  void add(std::string_view more) override { bytes.append(more); }
  void add(const Numbers& numbers) override {
    if (!style_.ascii) return add({reinterpret_cast<const char*>(numbers.data), numbers.bytes()});
    constexpr std::size_t at_once = 1024;
    std::string text(at_once * longest_number(style_.precision), '\0');
    for (std::size_t first = 0; first < numbers.count; first += at_once) {
      const Numbers part{numbers.data + first, std::min(at_once, numbers.count - first),
                         numbers.components};
      bytes.append(text.data(), format_numbers(part, first, style_.precision, text.data()));
    }
  }

  std::string bytes;

 private:
  Style style_;
};

}  // namespace apio::foam
