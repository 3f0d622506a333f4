// apio._format: libapio's reader of snapshots and directories, with no MPI. Paths are bytes.
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "description.hpp"
#include "errors.hpp"
#include "samples.hpp"
#include "series/listing.hpp"
#include "survey.hpp"

namespace apio::python {
namespace {

using Bytes = nb::ndarray<std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::string string_of(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}

template <class Work>
auto unlocked(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

nb::list list_snapshots(const nb::bytes& given) {
  const std::string directory = string_of(given);
  nb::list names;
  for (const std::int64_t step : unlocked([&] { return series::list_steps(directory); }))
    names.append(nb::make_tuple(step, text(format::snapshot_name(step))));
  return names;
}

nb::list list_branches(const nb::bytes& given) {
  const std::string directory = string_of(given);
  nb::list all;
  for (const std::int64_t number : unlocked([&] { return series::branches(directory); })) {
    const storage::Path path = series::branch_directory(directory, number);
    const auto record =
        unlocked([&] { return series::read_branching(path / series::branch_record_name); });
    all.append(
        nb::make_tuple(number, text(path.text()), record ? record->restored_step : std::nullopt));
  }
  return all;
}

nb::list survey_all(const std::vector<nb::bytes>& given) {
  std::vector<std::string> paths(given.size());
  std::transform(given.begin(), given.end(), paths.begin(), string_of);
  const nb::object make_error = nb::module_::import_("apio.errors").attr("_from_code");
  nb::list all;
  for (const Surveyed& each : unlocked([&] { return survey(paths); })) {
    if (each.failure) {
      all.append(make_error(static_cast<int>(each.failure->code()), text(each.failure->what())));
    } else {
      all.append(nb::make_tuple(each.step, each.time, each.identity, each.structure, each.lengths));
    }
  }
  return all;
}

nb::dict describe_file(const nb::bytes& given, std::uint64_t identity) {
  const std::string path = string_of(given);
  return describe(unlocked([&] { return open_snapshot(path, identity); }));
}

void read_field(const nb::bytes& given, std::optional<std::uint64_t> identity,
                const nb::bytes& field, int level, bool ids, const base::Shape& start,
                const base::Shape& count, const base::Shape& stride, const Bytes& out) {
  const std::string path = string_of(given);
  const Wanted wanted{string_of(field), level, ids, {start, count, stride}};
  const nb::gil_scoped_release released;
  format::Reader reader = open_snapshot(path, identity);
  read_samples(reader, wanted, reinterpret_cast<std::byte*>(out.data()), out.size());
}

nb::bytes read_value(const nb::bytes& given, std::uint64_t identity, const nb::bytes& wanted) {
  const std::string path = string_of(given);
  const std::string name = string_of(wanted);
  const std::vector<std::byte> bytes = unlocked([&] {
    format::Reader reader = open_snapshot(path, identity);
    for (std::size_t index = 0; index < reader.schema().values.size(); ++index) {
      if (reader.schema().values[index].name == name) return reader.read_value(index);
    }
    base::fail(base::Code::mismatch, "'{}' has no value '{}'", path, name);
  });
  return nb::bytes(bytes.data(), bytes.size());
}

void bind_all(nb::module_& module) {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const base::Failure& failure) {
      set_error(static_cast<int>(failure.code()), failure.what());
    }
  });
  module.def("list_snapshots", list_snapshots);
  module.def("list_branches", list_branches);
  module.def("survey", survey_all);
  module.def("describe", describe_file);
  module.def("read_field", read_field, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg().noconvert());
  module.def("read_value", read_value);
}

}  // namespace
}  // namespace apio::python

NB_MODULE(_format, module) {  // NOLINT: the macro's names are Python's
  apio::python::bind_all(module);
}
