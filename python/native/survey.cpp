#include "survey.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <iterator>
#include <unordered_map>

#include "base/checksum.hpp"
#include "base/threads.hpp"
#include "format/reader.hpp"

namespace apio::python {
namespace {

// They mostly wait for the file system.
constexpr int threads = 4;

std::uint64_t structure_of(const format::Schema& schema) {
  std::string all;
  const auto out = std::back_inserter(all);
  for (const format::Layout& layout : schema.layouts) {
    fmt::format_to(out, "/{} {} {}", static_cast<int>(layout.kind), layout.level,
                   layout.refinement);
    if (layout.kind != format::LayoutKind::particles)
      fmt::format_to(out, "/{}", fmt::join(layout.shape, " "));
    if (const auto& mesh = layout.mesh) {
      fmt::format_to(out, "/{} {} {} {} {} {}", static_cast<int>(mesh->kind), mesh->on_points,
                     mesh->id, fmt::join(mesh->origin, " "), fmt::join(mesh->spacing, " "),
                     mesh->positions);
    }
  }
  for (const format::Array& array : schema.arrays) {
    fmt::format_to(out, "/{}/{} {} {}/{}", array.name, name_of(array.type), array.components,
                   array.layout, fmt::join(array.component_names, "/"));
  }
  for (const format::Value& value : schema.values)
    fmt::format_to(out, "/{}/{} {}", value.name, name_of(value.type), value.count);
  for (const format::Vector& vector : schema.vectors)
    fmt::format_to(out, "/{}/{}", vector.name, fmt::join(vector.fields, "/"));
  return base::checksum(all.data(), all.size());
}

}  // namespace

std::vector<Surveyed> survey(const std::vector<std::string>& paths) {
  std::vector<Surveyed> all(paths.size());
  // By the manifest's checksum. Most series have one manifest, which each thread parses once.
  std::array<std::unordered_map<std::uint64_t, const Surveyed*>, threads> known;
  base::share_out(paths.size(), paths.size() > 1 ? threads : 1,
                  [&](std::uint64_t index, int thread) {
                    Surveyed& found = all[index];
                    found.failure = base::attempt([&] {
                      format::Header header = format::read_header(paths[index]);
                      if (const auto like = known[thread].find(header.manifest_checksum);
                          like != known[thread].end()) {
                        found = *like->second;
                      } else {
                        const format::Reader reader(paths[index], storage::Direct::off,
                                                    format::Reader::Boxes::none);
                        header = reader.header();
                        found.structure = structure_of(reader.schema());
                        for (const format::Layout& layout : reader.schema().layouts)
                          found.lengths.push_back(layout.shape[0]);
                        known[thread][header.manifest_checksum] = &found;
                      }
                      found.step = header.step;
                      found.time = header.time;
                      found.identity = header.identity();
                    });
                  });
  return all;
}

}  // namespace apio::python
