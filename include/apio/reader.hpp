// The C++ layer over the apio_read_ calls. Include <apio/apio.hpp>, and not this.
#ifndef APIO_READER_HPP
#define APIO_READER_HPP

#include <apio/apio.h>
#include <apio/types.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace apio {

// One snapshot, open for reading. Only open() is collective. An empty `field` means the snapshot
// itself, where that makes sense.
class Reader {
 public:
  struct Shape {
    std::vector<std::int64_t> extents;
    apio_type type = APIO_F64;
    int components = 1;
  };
  struct Blocks {
    int refinement = 1;
    std::vector<apio_block> blocks;
  };

  // Nothing if the path is a directory with no snapshot.
  static std::optional<Reader> open(MPI_Comm comm, const std::string& path,
                                    std::int64_t step = APIO_LATEST) {
    apio_reader* reader = nullptr;
    const int code = apio_read_open(comm, path.c_str(), step, &reader);
    if (code == APIO_NO_SNAPSHOT) return std::nullopt;
    detail::check(code);
    return Reader(reader);
  }

  Moment moment() const {
    Moment moment;
    detail::check(apio_read_step(get(), &moment.step, &moment.time));
    return moment;
  }

  std::vector<std::int64_t> steps() const {
    std::int64_t count = 0;
    const std::int64_t* steps = nullptr;
    detail::check(apio_read_steps(get(), &count, &steps));
    return {steps, steps + count};
  }

  std::vector<std::string> names(apio_names kind = APIO_FIELDS,
                                 const std::string& field = "") const {
    int count = 0;
    const char* const* names = nullptr;
    detail::check(apio_read_names(get(), kind, field.c_str(), &count, &names));
    return {names, names + count};
  }

  Shape shape(const std::string& name) const {
    Shape found{std::vector<std::int64_t>(8)};
    int ndims = 0;
    detail::check(apio_read_shape(get(), name.c_str(), &ndims, found.extents.data(), &found.type,
                                  &found.components));
    found.extents.resize(static_cast<std::size_t>(ndims));
    return found;
  }

  // These three give the stored numbers, packed. An `Element` is one of them, or a whole cell.
  template <class Element>
  std::vector<Element> box(const std::string& field, const Extents& start,
                           const Extents& count) const {
    const std::size_t ndims = shape(field).extents.size();
    if (start.axes_.size() != ndims || count.axes_.size() != ndims) {
      throw Error(APIO_ERR_ARGUMENT, "start and count each need " + std::to_string(ndims) +
                                         " numbers for field '" + field + "'");
    }
    std::vector<Element> data = room_for<Element>(field, count.data());
    detail::check(apio_read_box(get(), field.c_str(), start.data(), count.data(), data.data()));
    return data;
  }

  template <class Element>
  std::vector<Element> field(const std::string& name) const {
    const std::vector<std::int64_t> extents = shape(name).extents;
    return box<Element>(name, std::vector<std::int64_t>(extents.size()), extents);
  }

  template <class Element>
  std::vector<Element> block(const std::string& field, const apio_block& block) const {
    std::array<std::int64_t, 8> count{block.count[0], block.count[1], block.count[2]};
    std::vector<Element> data = room_for<Element>(field, count.data());
    detail::check(apio_read_block(get(), field.c_str(), &block, data.data()));
    return data;
  }

  Blocks blocks(const std::string& field) const {
    int refinement = 1;
    std::int64_t count = 0;
    const apio_block* blocks = nullptr;
    detail::check(apio_read_blocks(get(), field.c_str(), &refinement, &count, &blocks));
    return {refinement, {blocks, blocks + count}};
  }

  std::vector<std::int64_t> ids(const std::string& field, std::int64_t start,
                                std::int64_t count) const {
    std::vector<std::int64_t> ids(
        static_cast<std::size_t>(std::clamp<std::int64_t>(count, 0, shape(field).extents[0])));
    detail::check(apio_read_ids(get(), field.c_str(), start, count, ids.data()));
    return ids;
  }

  std::vector<double> axis(const std::string& field, int axis) const {
    const std::vector<std::int64_t> extents = shape(field).extents;
    const auto which = static_cast<std::size_t>(axis);
    std::vector<double> coordinates(
        which < extents.size() ? static_cast<std::size_t>(extents[which]) : 1);
    detail::check(apio_read_axis(get(), field.c_str(), axis, coordinates.data()));
    return coordinates;
  }

  // `Value` is a number, or a std::array of them.
  template <class Value>
  Value value(const std::string& name) const {
    Value value{};
    detail::check(apio_read_value(get(), name.c_str(), &value, ElementTraits<Value>::type,
                                  ElementTraits<Value>::components));
    return value;
  }

  template <class Number>
  std::vector<Number> attribute(const std::string& field, const std::string& key) const {
    static_assert(ElementTraits<Number>::components == 1);
    int count = 0;
    detail::check(apio_read_attribute_shape(get(), field.c_str(), key.c_str(), nullptr, &count));
    std::vector<Number> numbers(static_cast<std::size_t>(std::max(count, 1)));
    detail::check(apio_read_attribute(get(), field.c_str(), key.c_str(), numbers.data(),
                                      ElementTraits<Number>::type, count));
    return numbers;
  }

  std::string text(const std::string& field, const std::string& key) const {
    const char* text = nullptr;
    detail::check(apio_read_text(get(), field.c_str(), key.c_str(), &text));
    return text;
  }

  // For the C calls.
  apio_reader* get() const noexcept { return reader_.get(); }

 private:
  struct Close {
    void operator()(apio_reader* reader) const { apio_read_close(reader); }
  };
  explicit Reader(apio_reader* reader) : reader_(reader) {}

  // A count that cannot be right gets no room, and the library then says what is wrong with it.
  template <class Element>
  std::vector<Element> room_for(const std::string& field, const std::int64_t* count) const {
    using Traits = ElementTraits<Element>;
    const Shape stored = shape(field);
    if (stored.type != Traits::type || stored.components % Traits::components != 0) {
      throw Error(APIO_ERR_MISMATCH,
                  "field '" + field + "' is stored with another type of element");
    }
    std::int64_t size = stored.components / Traits::components;
    for (std::size_t axis = 0; axis < stored.extents.size(); ++axis) {
      if (count[axis] < 0 || (count[axis] > 0 && size > (std::int64_t{1} << 56) / count[axis]))
        return {};
      size *= count[axis];
    }
    return std::vector<Element>(static_cast<std::size_t>(size));
  }

  std::unique_ptr<apio_reader, Close> reader_;
};

}  // namespace apio

#endif
