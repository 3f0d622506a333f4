// The C++ layer over <apio/apio.h>, whose comments give each call's contract.
//
//   apio::Stream out(MPI_COMM_WORLD, "results", "every=10");
//   out.add_field("p", p, out.box_layout(global, start, count));
//   apio::Loop loop(out);
//   for (...) {
//     loop.begin_step(step, time);
//     ...
//     loop.end_step();
//   }
//   out.close();
#ifndef APIO_APIO_HPP
#define APIO_APIO_HPP

#if __cplusplus < 201703L
#error "<apio/apio.hpp> needs C++17; with an older standard, use <apio/apio.h>"
#endif

#include <apio/apio.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iterator>
#include <list>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace apio {

class Error : public std::runtime_error {
 public:
  Error(int code, const std::string& cause) : std::runtime_error(cause), code_(code) {}
  int code() const noexcept { return code_; }

 private:
  int code_;
};

// Page-aligned storage, from which a field without ghosts is written with no copy. Freeing it
// releases it first.
template <class T>
struct Allocator {
  using value_type = T;
  Allocator() = default;
  template <class U>
  Allocator(const Allocator<U>& /*other*/) noexcept {}

  T* allocate(std::size_t count) {
    void* memory = count <= SIZE_MAX / sizeof(T) ? apio_alloc(count * sizeof(T)) : nullptr;
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t /*count*/) noexcept { apio_free(memory); }

  friend bool operator==(const Allocator&, const Allocator&) { return true; }
  friend bool operator!=(const Allocator&, const Allocator&) { return false; }
};

template <class T>
using Vector = std::vector<T, Allocator<T>>;

// How an array's element is stored: `components` numbers of type `type`. Specialise it for a
// struct of like numbers, such as a 3-vector.
template <class Element, class Enable = void>
struct ElementTraits;

template <class Number>
struct ElementTraits<Number, std::enable_if_t<std::is_arithmetic_v<Number>>> {
  static_assert(sizeof(Number) == 1
                    ? std::is_unsigned_v<Number>
                    : std::is_signed_v<Number> && (sizeof(Number) == 4 || sizeof(Number) == 8),
                "AP-IO stores float, double, int32_t, int64_t and uint8_t");
  static constexpr apio_type type =
      std::is_floating_point_v<Number> ? (sizeof(Number) == 4 ? APIO_F32 : APIO_F64)
      : sizeof(Number) == 1            ? APIO_U8
                                       : (sizeof(Number) == 4 ? APIO_I32 : APIO_I64);
  static constexpr int components = 1;
};

template <class Element, std::size_t N>
struct ElementTraits<std::array<Element, N>> {
  static constexpr apio_type type = ElementTraits<Element>::type;
  static constexpr int components = static_cast<int>(N) * ElementTraits<Element>::components;
};

template <class Element, std::size_t N>
struct ElementTraits<Element[N]> : ElementTraits<std::array<Element, N>> {};

namespace detail {

inline void check(int code) {
  if (code != APIO_OK) throw Error(code, apio_last_error());
}

template <class Field>
using ElementOf = std::remove_cv_t<
    std::remove_pointer_t<decltype(array_of(std::declval<const Field&>(), Rank<3>()))>>;

template <class Field>
auto size_of(const Field& field, Rank<2>) -> decltype(FieldTraits<Field>::size(field)) {
  return FieldTraits<Field>::size(field);
}

template <class Field>
auto size_of(const Field& field, Rank<1>) -> decltype(std::size(field)) {
  return std::size(field);
}

// A pointer does not know its size.
template <class Field>
std::size_t size_of(const Field& /*field*/, Rank<0>) {
  return SIZE_MAX;
}

// Where a field's array is found, and how long it must be.
struct Source {
  std::string name;
  const void* field;
  std::size_t elements_per_cell;
  std::size_t cells;
};

// An array that is too short is never read: the library takes a null array as an error.
template <class Field>
void* locate(void* context) {
  const Source& source = *static_cast<const Source*>(context);
  const Field& field = *static_cast<const Field*>(source.field);
  const auto size = static_cast<std::size_t>(size_of(field, Rank<2>()));
  if (size < source.cells * source.elements_per_cell) return nullptr;
  return const_cast<void*>(static_cast<const void*>(array_of(field, Rank<3>())));
}

}  // namespace detail

// One number per axis, slowest first. Converts from a braced list, an array or a vector.
class Extents {
 public:
  Extents() = default;
  Extents(std::initializer_list<std::int64_t> axes) : axes_(axes) {}
  template <class Range, class = decltype(std::begin(std::declval<const Range&>()))>
  Extents(const Range& axes) : axes_(std::begin(axes), std::end(axes)) {}

 private:
  friend class Stream;
  const std::int64_t* data() const { return axes_.empty() ? nullptr : axes_.data(); }
  std::vector<std::int64_t> axes_;
};

// A handle to a layout that its stream owns.
class Layout {
 public:
  apio_layout* get() const noexcept { return layout_; }

 private:
  friend class Stream;
  Layout() = default;
  apio_layout* layout_ = nullptr;
  std::size_t cells_ = 1;            // In the local array, ghosts included.
  std::vector<std::int64_t> shape_;  // Of a box layout's global array.
};

// The step and time of a snapshot.
struct Moment {
  std::int64_t step = 0;
  double time = 0;
};

// The solver's communicator, or on an I/O rank, once its work is done, MPI_COMM_NULL.
inline MPI_Comm split(MPI_Comm comm, const std::string& options = "") {
  MPI_Comm solver = MPI_COMM_NULL;
  detail::check(apio_split(comm, options.c_str(), &solver));
  return solver;
}

// A series of snapshots. Errors are thrown as apio::Error, on every rank alike.
class Stream {
 public:
  Stream(MPI_Comm comm, const std::string& directory, const std::string& options = "") {
    detail::check(apio_open(comm, directory.c_str(), options.c_str(), &stream_));
    apio_set_language(stream_, APIO_LANGUAGE_CXX);
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  // Closes, but can only print a failure: call close() to have it thrown. While an exception
  // unwinds, which it may on this rank alone, it abandons the stream instead.
  ~Stream() {
    if (std::uncaught_exceptions() > exceptions_) {
      apio_abandon(stream_);
    } else {
      apio_close(stream_);
    }
  }

  Layout box_layout(const Extents& global_shape, const Extents& start, const Extents& count,
                    const Extents& memory_shape = {}, const Extents& memory_start = {}) {
    const std::size_t ndims = global_shape.axes_.size();
    const auto fits = [&](const Extents& axes) { return axes.axes_.size() == ndims; };
    const bool ghosts = !memory_shape.axes_.empty() || !memory_start.axes_.empty();
    // Lists of unequal length go in as a missing `count`, so that every rank gets the error.
    const bool sound =
        fits(start) && fits(count) && (!ghosts || (fits(memory_shape) && fits(memory_start)));
    Layout layout;
    detail::check(apio_box_layout(stream_, static_cast<int>(ndims), global_shape.data(),
                                  start.data(), sound ? count.data() : nullptr, memory_shape.data(),
                                  memory_start.data(), &layout.layout_));
    for (const std::int64_t length : (ghosts ? memory_shape : count).axes_) {
      layout.cells_ *= static_cast<std::size_t>(length);
    }
    layout.shape_ = global_shape.axes_;
    return layout;
  }

  Layout list_layout(std::int64_t count, const std::int64_t* global_ids = nullptr) {
    Layout layout;
    detail::check(apio_list_layout(stream_, count, global_ids, &layout.layout_));
    layout.cells_ = static_cast<std::size_t>(count);
    return layout;
  }

  Layout list_layout(const std::vector<std::int64_t>& global_ids) {
    return list_layout(static_cast<std::int64_t>(global_ids.size()), global_ids.data());
  }

  // In these two, a list of the wrong length goes in as a missing one.
  void uniform_mesh(const Layout& layout, apio_center center, const std::vector<double>& origin,
                    const std::vector<double>& spacing) {
    const std::size_t ndims = layout.shape_.size();
    detail::check(apio_uniform_mesh(stream_, layout.get(), center,
                                    origin.size() == ndims ? origin.data() : nullptr,
                                    spacing.size() == ndims ? spacing.data() : nullptr));
  }

  void rectilinear_mesh(const Layout& layout, apio_center center,
                        const std::vector<std::vector<double>>& coordinates) {
    std::vector<const double*> axes(layout.shape_.size());
    for (std::size_t i = 0; i < axes.size() && coordinates.size() == axes.size(); ++i) {
      const auto points = static_cast<std::size_t>(layout.shape_[i]) + (center == APIO_CELLS);
      if (coordinates[i].size() == points) axes[i] = coordinates[i].data();
    }
    detail::check(apio_rectilinear_mesh(stream_, layout.get(), center, axes.data()));
  }

  void unstructured_mesh(const Layout& points, int ndims, const double* coordinates,
                         const Layout& cells, const int* shapes, const std::int64_t* corners) {
    detail::check(apio_unstructured_mesh(stream_, points.get(), ndims, coordinates, cells.get(),
                                         shapes, corners));
  }

  // Points alone.
  void unstructured_mesh(const Layout& points, int ndims, const double* coordinates) {
    detail::check(apio_unstructured_mesh(stream_, points.get(), ndims, coordinates, nullptr,
                                         nullptr, nullptr));
  }

  // `field` is a container, an array, a pointer variable, a smart pointer or a class with
  // FieldTraits. It is kept by reference and asked for its array at each use, so it may be swapped
  // or resized. A cell has `elements_per_cell` of its elements.
  template <class Field>
  void add_field(const std::string& name, Field& field, const Layout& layout,
                 int elements_per_cell = 1) {
    using Traits = ElementTraits<detail::ElementOf<Field>>;
    std::list<detail::Source> source{
        {name, &field, static_cast<std::size_t>(elements_per_cell), layout.cells_}};
    if (loops_ > 0) {
      throw Error(APIO_ERR_ORDER, "field '" + name + "' is added after the apio::Loop was made");
    }
    detail::check(apio_add_moving_field(stream_, name.c_str(), detail::locate<Field>,
                                        &source.front(), Traits::type,
                                        Traits::components * elements_per_cell, layout.get()));
    sources_.splice(sources_.end(), source);
  }

  // `value` is a number or a fixed array of numbers, kept by reference.
  template <class Value>
  void add_value(const std::string& name, Value& value) {
    detail::check(apio_add_value(stream_, name.c_str(), &value, ElementTraits<Value>::type,
                                 ElementTraits<Value>::components));
  }

  // Call it before the field's array is resized, or put an FU there.
  void set_layout(const std::string& name, const Layout& layout) {
    detail::check(apio_set_layout(stream_, name.c_str(), nullptr, layout.get()));
    for (detail::Source& source : sources_) {
      if (source.name == name) source.cells = layout.cells_;
    }
  }
  void free_layout(const Layout& layout) { detail::check(apio_free_layout(stream_, layout.get())); }

  // Nothing if the directory has no snapshot.
  std::optional<Moment> restore(std::int64_t wanted_step = APIO_LATEST) {
    Moment moment;
    const int code = apio_restore(stream_, wanted_step, &moment.step, &moment.time);
    if (code == APIO_NO_SNAPSHOT) return std::nullopt;
    detail::check(code);
    return moment;
  }

  void flush() { detail::check(apio_flush(stream_)); }
  void close() { detail::check(apio_close(std::exchange(stream_, nullptr))); }

  // For the C calls. Null once closed.
  apio_stream* get() const noexcept { return stream_; }

 private:
  friend class Loop;
  apio_stream* stream_ = nullptr;
  std::list<detail::Source> sources_;
  int loops_ = 0;
  int exceptions_ = std::uncaught_exceptions();
};

// The scope of a time loop, and the only time that a stream reads its fields. It is made after
// they are added and cannot move, so it dies before they do, in whatever order they and the stream
// were declared. It releases them as it dies, with no collective call.
class Loop {
 public:
  explicit Loop(Stream& stream) : stream_(stream) { ++stream_.loops_; }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() {
    --stream_.loops_;
    apio_release(stream_.get());
  }

  void begin_step(std::int64_t step, double time) {
    detail::check(apio_begin_step(stream_.get(), step, time));
  }
  void request_snapshot() { detail::check(apio_request_snapshot(stream_.get())); }
  void end_step() { detail::check(apio_end_step(stream_.get())); }
  bool stop_requested() const {
    int stop = 0;
    detail::check(apio_stop_requested(stream_.get(), &stop));
    return stop != 0;
  }

 private:
  Stream& stream_;
};

}  // namespace apio

#endif
