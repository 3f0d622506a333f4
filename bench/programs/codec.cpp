// How fast and how far each codec compresses the fields of one snapshot, in memory, on one rank.
// The contenders are `exact`, `bits` and `tolerance` of AP-IO's, `gzip`, and any of ADIOS2's.
#include "format/codec.hpp"

#include <hdf5.h>

#include <algorithm>
#include <cstring>

#include "base/machine.hpp"
#include "format/reader.hpp"
#include "programs/measure.hpp"
#include "writers/contender.hpp"

namespace bench {
namespace {

namespace format = apio::format;

struct Flow {
  std::vector<std::vector<double>> arrays;
  std::vector<Field> fields;

  void add(const std::string& name, std::vector<double> numbers, const Shape& shape,
           int components) {
    fields.push_back({name,
                      arrays.emplace_back(std::move(numbers)).data(),
                      components,
                      shape,
                      {},
                      shape,
                      shape,
                      {}});
  }
};

// With `apart`, each component is a field, since ZFP takes no more than three axes.
Flow read_flow(const std::string& path, bool apart) {
  format::Reader reader(path);
  Flow flow;
  for (std::size_t index = 0; index < reader.schema().arrays.size(); ++index) {
    const format::Array& array = reader.schema().arrays[index];
    const apio::base::Shape& axes = reader.schema().layout_of(index).shape;
    const Shape shape{axes.at(0), axes.at(1), axes.at(2)};
    std::vector<double> all(apio::base::volume(axes) * array.components);
    reader.read_packed(index, {{0, 0, 0}, axes}, all.data());
    if (!apart) flow.add(array.name, all, shape, array.components);
    for (int component = 0; apart && component < array.components; ++component) {
      std::vector<double> one(apio::base::volume(axes));
      for (std::size_t i = 0; i < one.size(); ++i) one[i] = all[i * array.components + component];
      flow.add(array.name + std::to_string(component), std::move(one), shape, 1);
    }
  }
  return flow;
}

double encode(const std::string& kind, const Field& field, double tolerance) {
  static format::Encoder encoder;
  static std::vector<std::byte> out(format::granule_size);
  const std::size_t size = packed_size(field) * sizeof(double);
  format::Encoding encoding{format::Type::f64,
                            static_cast<std::uint32_t>(std::min(size, out.size()))};
  if (kind == "bits") encoding.bound.bits = 10;
  if (kind == "tolerance") encoding.bound.tolerance = tolerance;
  std::size_t stored = 0;
  for (std::size_t at = 0; at < size; at += out.size()) {
    stored += encoder.encode(encoding, reinterpret_cast<const std::byte*>(field.data) + at,
                             std::min(out.size(), size - at), out.data());
  }
  return static_cast<double>(stored);
}

// HDF5's own shuffle and its fastest gzip, in chunks of the same size.
double gzip(const Field& field) {
  const hsize_t length = packed_size(field);
  const hsize_t chunk = std::min<hsize_t>(length, format::granule_size / sizeof(double));
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_core(access, 1 << 20, false);
  const hid_t file = H5Fcreate("gzip", H5F_ACC_TRUNC, H5P_DEFAULT, access);
  const hid_t filters = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_chunk(filters, 1, &chunk);
  H5Pset_shuffle(filters);
  H5Pset_deflate(filters, 1);
  const hid_t space = H5Screate_simple(1, &length, nullptr);
  const hid_t dataset =
      H5Dcreate2(file, "field", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, filters, H5P_DEFAULT);
  require(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, field.data) >= 0 &&
              H5Dflush(dataset) >= 0,
          "HDF5's gzip");
  const auto stored = static_cast<double>(H5Dget_storage_size(dataset));
  for (const hid_t id : {dataset, space, filters, file, access}) H5Idec_ref(id);
  return stored;
}

void run_codec(const Plan& plan, const Entry& entry, int round) {
  const ContenderName name(entry.contender);
  const Flow flow = read_flow(plan.cells, name.kind == "tolerance" || name.kind == "adios2");
  double bytes = 0;
  std::vector<double> tolerances;
  for (const Field& field : flow.fields) {
    bytes += static_cast<double>(packed_size(field) * sizeof(double));
    tolerances.push_back(error_of_ten_bits(field));
  }
  double stored = 0;
  double seconds = 0;
  if (name.kind == "adios2") {
    std::filesystem::create_directory(plan.output);
    const auto writer = make_contender(name, {flow.fields, plan.output});
    seconds = seconds_of([&] { writer->end_step(1); });
    writer->close();
    stored = static_cast<double>(std::filesystem::file_size(plan.output / "steps.bp/data.0"));
    std::filesystem::remove_all(plan.output);
  } else {
    seconds = seconds_of([&] {
      for (std::size_t i = 0; i < flow.fields.size(); ++i) {
        stored += name.kind == "gzip" ? gzip(flow.fields[i])
                                      : encode(name.kind, flow.fields[i], tolerances[i]);
      }
    });
  }
  print("block", {{"contender", entry.contender},
                  {"every", 1.0},
                  {"round", static_cast<double>(round)},
                  {"bytes", bytes},
                  {"stored_bytes", stored},
                  {"seconds", seconds}});
}

}  // namespace

void measure_codecs(const Plan& plan) {
  for_each_block(plan, [&](const Entry& entry, int round) { run_codec(plan, entry, round); });
}

}  // namespace bench
