// A stream's layouts, fields and values, and their places in its snapshots.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

#include "format/assignment.hpp"
#include "stream/field.hpp"
#include "stream/layout.hpp"
#include "stream/mesh.hpp"
#include "stream/options.hpp"
#include "stream/sharing.hpp"
#include "stream/team.hpp"

namespace apio::stream {

// This rank's part of a format::Plan. The arrays are the fields, then the ids of `lists`.
struct RankPlan {
  std::vector<format::Block> blocks;
  std::vector<std::shared_ptr<const Layout>> lists;
  std::vector<format::Value> values;
  std::vector<windows::Costs*> costs;                  // Of each field.
  std::vector<std::shared_ptr<DescribedMesh>> meshes;  // Of their layouts, each once.
  std::optional<std::size_t> part;
  std::optional<format::Frame> part_frame;  // On the first rank of the part.

  // Only on the root, and then the Publisher's alone.
  format::Frame frame;
  struct Part {
    std::uint64_t size;
    std::uint64_t writers;  // Ranks that open it.
  };
  std::vector<Part> parts;
};

// The calls that take a Team are collective.
class Contents {
 public:
  explicit Contents(const Options& options) : options_(options) {}

  const Layout* add_layout(std::shared_ptr<Layout> layout);
  void free_layout(Team& team, const Layout* layout);
  // Fails unless `layout` is this stream's, and the same on every rank.
  const Layout& agree_on(Team& team, const Layout* layout, const char* what) const;
  // `on_points` is for this layout; an unstructured mesh has two.
  void set_mesh(const Layout* layout, std::shared_ptr<DescribedMesh> described, bool on_points);
  void add_field(Team& team, const char* name, const Address& address, int type, int components,
                 const Layout* layout);
  void add_value(Team& team, const char* name, void* data, int type, int count);
  // Calls `before` with the field while that still has its old layout.
  void set_layout(Team& team, const char* name, void* data, const Layout* layout,
                  const std::function<void(Field&)>& before);

  // Lays the snapshots out, unless nothing has changed since the last time. Only the root needs
  // the lists in `sharing`.
  const std::shared_ptr<RankPlan>& plan(Team& team, const Sharing& sharing);

  // The meshes' points are kept only until they are stored, or with mode=off, until the first step.
  void forget_mesh_data();
  // For a field that is restored from a series whose mesh moves.
  void note_moving_mesh(Field& field);

  // A field never moves, and lives as long as this does.
  std::deque<Field>& fields() { return fields_; }
  const Options& options() const { return options_; }
  const std::vector<Value>& values() const { return values_; }
  std::vector<std::byte> read_values() const;

 private:
  void check_new_name(const char* name) const;
  std::size_t index_of(const Layout* layout) const;

  const Options& options_;
  std::vector<std::shared_ptr<Layout>> layouts_;
  std::deque<Field> fields_;
  std::vector<Value> values_;
  std::unordered_set<std::string> names_;  // Of both.
  std::shared_ptr<RankPlan> plan_;
};

}  // namespace apio::stream
