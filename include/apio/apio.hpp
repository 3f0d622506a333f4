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
#include <apio/reader.hpp>
#include <apio/types.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iterator>
#include <list>
#include <memory>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace apio {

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

namespace detail {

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
  const std::int64_t* particles;  // In place of `cells`.
  int components;
  std::shared_ptr<void> functions = nullptr;  // Of a block field or a device field.
};

// An array that is too short is never read: the library takes a null array as an error.
template <class Field>
void* locate(void* context) {
  const Source& source = *static_cast<const Source*>(context);
  const Field& field = *static_cast<const Field*>(source.field);
  const auto size = static_cast<std::size_t>(size_of(field, Rank<2>()));
  const auto cells =
      source.particles != nullptr ? static_cast<std::size_t>(*source.particles) : source.cells;
  if (size < cells * source.elements_per_cell) return nullptr;
  return const_cast<void*>(static_cast<const void*>(array_of(field, Rank<3>())));
}

// No exception may pass through the library, so these two report one as a failure.
template <class Locate>
void* locate_block(void* context, std::int64_t block) noexcept {
  try {
    return const_cast<void*>(static_cast<const void*>((*static_cast<Locate*>(context))(block)));
  } catch (...) {
    return nullptr;
  }
}

template <class Functions, std::size_t which>
int transfer(void* context, void* host, std::size_t offset, std::size_t bytes) noexcept {
  try {
    return static_cast<int>(
        std::get<which>(*static_cast<Functions*>(context))(host, offset, bytes));
  } catch (...) {
    return -1;
  }
}

inline std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

}  // namespace detail

// A handle to a layout that its stream owns.
class Layout {
 public:
  apio_layout* get() const noexcept { return layout_; }

 private:
  friend class Stream;
  Layout() = default;
  apio_layout* layout_ = nullptr;
  std::size_t cells_ = 1;  // In the local array, ghosts included.
  const std::int64_t* particles_ = nullptr;
  std::vector<std::int64_t> shape_;  // Of a box layout's global array.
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

  // `count` is kept by reference.
  Layout particle_layout(const std::int64_t& count) {
    Layout layout;
    detail::check(apio_particle_layout(stream_, &count, &layout.layout_));
    layout.particles_ = &count;
    return layout;
  }
  Layout particle_layout(const std::int64_t&& count) = delete;

  Layout block_layout(const Extents& global_shape, int refinement, const Extents& ghosts,
                      const std::vector<apio_block>& blocks) {
    const std::size_t ndims = global_shape.axes_.size();
    const bool sound = ghosts.axes_.empty() || ghosts.axes_.size() == ndims;
    Layout layout;
    detail::check(apio_block_layout(
        stream_, static_cast<int>(ndims), sound ? global_shape.data() : nullptr, refinement,
        ghosts.data(), static_cast<std::int64_t>(blocks.size()), blocks.data(), &layout.layout_));
    layout.shape_ = global_shape.axes_;
    return layout;
  }

  void mesh_from_field(const Layout& layout, const std::string& positions) {
    detail::check(apio_mesh_from_field(stream_, layout.get(), positions.c_str()));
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
    const int components = Traits::components * elements_per_cell;
    std::list<detail::Source> source{{name, &field, static_cast<std::size_t>(elements_per_cell),
                                      layout.cells_, layout.particles_, components}};
    require_no_loop(name);
    detail::check(apio_add_moving_field(stream_, name.c_str(), detail::locate<Field>,
                                        &source.front(), Traits::type, components, layout.get()));
    sources_.splice(sources_.end(), source);
  }

  // `locate(block)` gives a pointer to the first element of this rank's block of that index. It is
  // copied.
  template <class Locate>
  void add_block_field(const std::string& name, Locate locate, const Layout& layout,
                       int elements_per_cell = 1) {
    using Traits = ElementTraits<
        std::remove_cv_t<std::remove_pointer_t<std::decay_t<decltype(locate(std::int64_t{}))>>>>;
    const int components = Traits::components * elements_per_cell;
    std::list<detail::Source> source{
        {name, nullptr, 0, 0, nullptr, components, std::make_shared<Locate>(std::move(locate))}};
    require_no_loop(name);
    detail::check(apio_add_block_field(stream_, name.c_str(), detail::locate_block<Locate>,
                                       source.front().functions.get(), Traits::type, components,
                                       layout.get()));
    sources_.splice(sources_.end(), source);
  }

  // `fetch` and `store` take (void* host, size_t offset, size_t bytes), return 0, and are copied.
  // `store` may be nullptr.
  template <class Element, class Fetch, class Store>
  void add_device_field(const std::string& name, Fetch fetch, Store store, const Layout& layout,
                        int elements_per_cell = 1) {
    using Functions = std::pair<Fetch, Store>;
    const int components = ElementTraits<Element>::components * elements_per_cell;
    std::list<detail::Source> source{
        {name, nullptr, 0, 0, nullptr, components,
         std::make_shared<Functions>(std::move(fetch), std::move(store))}};
    apio_transfer storing = nullptr;
    if constexpr (!std::is_null_pointer_v<Store>) storing = detail::transfer<Functions, 1>;
    require_no_loop(name);
    detail::check(apio_add_device_field(stream_, name.c_str(), detail::transfer<Functions, 0>,
                                        storing, source.front().functions.get(),
                                        ElementTraits<Element>::type, components, layout.get()));
    sources_.splice(sources_.end(), source);
  }

  // `value` is text, a number, or an array or vector of numbers. An empty `field` is the snapshot.
  template <class Value>
  void set_attribute(const std::string& field, const std::string& key, const Value& value) {
    const char* owner = field.empty() ? nullptr : field.c_str();
    if constexpr (std::is_convertible_v<const Value&, std::string_view>) {
      detail::check(
          apio_set_text(stream_, owner, key.c_str(), std::string(std::string_view(value)).c_str()));
    } else if constexpr (std::is_arithmetic_v<Value>) {
      detail::check(
          apio_set_attribute(stream_, owner, key.c_str(), &value, ElementTraits<Value>::type, 1));
    } else {
      using Traits =
          ElementTraits<std::remove_cv_t<std::remove_pointer_t<decltype(std::data(value))>>>;
      const std::size_t count =
          std::min<std::size_t>(std::size(value) * Traits::components, INT32_MAX);
      detail::check(apio_set_attribute(stream_, owner, key.c_str(), std::data(value), Traits::type,
                                       static_cast<int>(count)));
    }
  }
  template <class Value>
  void set_attribute(const std::string& key, const Value& value) {
    set_attribute("", key, value);
  }
  void set_text(const std::string& field, const std::string& key, const std::string& text) {
    set_attribute(field, key, text);
  }

  // For a field that this class has added. A list of the wrong length goes in as a missing one.
  void name_components(const std::string& field, const std::vector<std::string>& names) {
    const bool sound =
        std::any_of(sources_.begin(), sources_.end(), [&](const detail::Source& source) {
          return source.name == field &&
                 static_cast<std::size_t>(source.components) == names.size();
        });
    detail::check(apio_name_components(stream_, field.c_str(),
                                       sound ? detail::pointers_to(names).data() : nullptr));
  }

  void add_vector(const std::string& name, const std::vector<std::string>& fields) {
    detail::check(apio_add_vector(stream_, name.c_str(), static_cast<int>(fields.size()),
                                  detail::pointers_to(fields).data()));
  }

  // `value` is a number or a fixed array of numbers, kept by reference.
  template <class Value>
  void add_value(const std::string& name, Value& value) {
    detail::check(apio_add_value(stream_, name.c_str(), &value, ElementTraits<Value>::type,
                                 ElementTraits<Value>::components));
  }

  // `apio steer` may set it. It is kept by reference.
  void add_control(const std::string& name, double& value) {
    detail::check(apio_add_control(stream_, name.c_str(), &value));
  }

  // Call it before the field's array is resized, or put an FU there.
  void set_layout(const std::string& name, const Layout& layout) {
    detail::check(apio_set_layout(stream_, name.c_str(), nullptr, layout.get()));
    for (detail::Source& source : sources_) {
      if (source.name != name) continue;
      source.cells = layout.cells_;
      source.particles = layout.particles_;
    }
  }
  void free_layout(const Layout& layout) { detail::check(apio_free_layout(stream_, layout.get())); }

  // Nothing if the directory has no snapshot.
  std::optional<Moment> restore(std::int64_t wanted_step = APIO_LATEST) {
    Moment moment;
    return found(apio_restore(stream_, wanted_step, &moment.step, &moment.time), moment);
  }
  std::optional<Moment> restore_from(const std::string& path,
                                     std::int64_t wanted_step = APIO_LATEST) {
    Moment moment;
    return found(apio_restore_from(stream_, path.c_str(), wanted_step, &moment.step, &moment.time),
                 moment);
  }

  void flush() { detail::check(apio_flush(stream_)); }
  void close() { detail::check(apio_close(std::exchange(stream_, nullptr))); }

  // For the C calls. Null once closed.
  apio_stream* get() const noexcept { return stream_; }

 private:
  static std::optional<Moment> found(int code, const Moment& moment) {
    if (code == APIO_NO_SNAPSHOT) return std::nullopt;
    detail::check(code);
    return moment;
  }

  friend class Loop;
  void require_no_loop(const std::string& name) const {
    if (loops_ > 0) {
      throw Error(APIO_ERR_ORDER, "field '" + name + "' is added after the apio::Loop was made");
    }
  }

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
  bool snapshot_due() const {
    int due = 0;
    detail::check(apio_snapshot_due(stream_.get(), &due));
    return due != 0;
  }
  void end_step() { detail::check(apio_end_step(stream_.get())); }
  bool stop_requested() const {
    int stop = 0;
    detail::check(apio_stop_requested(stream_.get(), &stop));
    return stop != 0;
  }
  // The step to give to Stream::restore, if `apio steer rewind` asks for one.
  std::optional<std::int64_t> rewind_requested() const {
    std::int64_t step = -1;
    detail::check(apio_rewind_requested(stream_.get(), &step));
    return step >= 0 ? std::optional(step) : std::nullopt;
  }

 private:
  Stream& stream_;
};

}  // namespace apio

#endif
