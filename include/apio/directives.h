/* What #FU and #LU become. <apio/apio.h> includes this file.
 *
 * It includes nothing itself, so that apio-cc can put it ahead of any source file without
 * disturbing that file's feature-test macros. */
#ifndef APIO_DIRECTIVES_H
#define APIO_DIRECTIVES_H

#define APIO_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* FU. On return the array that starts at `data` may be changed or freed. After an LU in the same
 * step it withdraws that write. Local and thread-safe; never waits for another rank. */
APIO_API int apio_iwait(const void* data);

/* LU. Queues the fields whose array now starts at `data`. From here until apio_iwait(data),
 * nothing may change or free that array; the guard finds a change, and has the field copied from
 * then on. Does nothing outside a written step, for an unknown address, or unless an apio_iwait has
 * released the array since its last apio_iwrite. Local and thread-safe. */
APIO_API int apio_iwrite(const void* data);

/* Ends the calling thread's running segment, and starts timing the one named, unless `name` is
 * null. `name` must have static storage. Time in apio_iwait is not counted. report.json gives each
 * name's mean, and the segments in which each field changes. Local and thread-safe. */
APIO_API int apio_segment(const char* name);

/* The rest of these calls are for the code that apio-cc generates, and may change in any release.
 * They are weak, since a build may link its objects into programs that do not use libapio. */
#define APIO_GENERATED APIO_API __attribute__((weak))

/* FU and LU for the fields of this name, wherever their arrays are. With a null name, an FU for
 * each field that has learned marks. */
APIO_GENERATED void apio_iwait_field(const char* field);
APIO_GENERATED void apio_iwrite_field(const char* field);
/* Learned marks, each with a number of its own. The FU acts from its nth pass in a step on, and
 * lets the field be lent in that step: from its LU, or else from the step's end. The LU acts at
 * pass `nth` of `of`. */
APIO_GENERATED void apio_learned_fu(const char* field, unsigned mark, unsigned nth);
APIO_GENERATED void apio_learned_lu(const char* field, unsigned mark, unsigned nth, unsigned of);

/* For --apio-measure: a place between two statements, and the description of a source. */
struct apio_site {
  const char* name;
  unsigned number;
  unsigned muted_in;
};
APIO_GENERATED void apio_probe(struct apio_site* site);
APIO_GENERATED void apio_measured_source(const char* json);

#define APIO_CALL(function, arguments) \
  {                                    \
    if (function) function arguments;  \
  }
#if defined(__cplusplus) && __cplusplus >= 201103L
#define APIO_ALL_LEARNED nullptr
#else
#define APIO_ALL_LEARNED 0
#endif
#define APIO_PROBE(name)                                     \
  {                                                          \
    static struct apio_site apio_this_site = {name, 0u, 0u}; \
    APIO_CALL(apio_probe, (&apio_this_site))                 \
  }

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" {
namespace apio {

/* Specialise this for a field class that has no data() and size() of its own:
 *
 *   template <> struct apio::FieldTraits<Grid> {
 *     static const double* data(const Grid& grid) { return grid.cells; }
 *     static std::size_t size(const Grid& grid) { return grid.cell_count; }
 *   };
 *
 * `data` is the start of the array, ghosts included, and `size` counts what it points to. */
template <class Field, class Enable = void>
struct FieldTraits {};

namespace detail {

/* Overloads that take a higher rank are preferred. */
template <int N>
struct Rank : Rank<N - 1> {};
template <>
struct Rank<0> {};

template <class Field>
auto array_of(const Field& field, Rank<3>) -> decltype(FieldTraits<Field>::data(field)) {
  return FieldTraits<Field>::data(field);
}

template <class Field>
auto array_of(const Field& field, Rank<2>) -> decltype(&*const_cast<Field&>(field).data()) {
  return const_cast<Field&>(field).data();
}

/* Smart pointers. */
template <class Field>
auto array_of(const Field& field, Rank<1>) -> decltype(&*field.get()) {
  return field.get();
}

template <class Element>
Element* array_of(Element* pointer, Rank<0>) {
  return pointer;
}

}  // namespace detail

/* apio_iwait and apio_iwrite for a pointer, an array, a smart pointer, a container, or a class
 * with FieldTraits. */
template <class Field>
auto iwait(const Field& field) -> decltype(void(detail::array_of(field, detail::Rank<3>()))) {
  apio_iwait(detail::array_of(field, detail::Rank<3>()));
}

template <class Field>
auto iwrite(const Field& field) -> decltype(void(detail::array_of(field, detail::Rank<3>()))) {
  apio_iwrite(detail::array_of(field, detail::Rank<3>()));
}

}  // namespace apio
}
#endif

#endif
