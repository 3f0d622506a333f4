// A stream's layouts, fields and values: all that the solver has registered with it.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "fields/annotations.hpp"
#include "fields/field.hpp"
#include "fields/layout.hpp"
#include "fields/mesh.hpp"
#include "mpi/team.hpp"
#include "options/options.hpp"

namespace apio::runtime {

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
  void set_positions(Team& team, const Layout* layout, const char* name);
  void add_field(Team& team, const char* name, const Address& address, int type, int components,
                 const Layout* layout);
  void add_value(Team& team, const char* name, void* data, int type, int count);
  void add_control(Team& team, const char* name, double* value);
  // Calls `before` with the field while that still has its old layout.
  void set_layout(Team& team, const char* name, void* data, const Layout* layout,
                  const std::function<void(Field&)>& before);
  void set_attribute(Team& team, const AttributeArguments& given);
  void name_components(Team& team, const char* name, const char* const* names);
  void add_vector(Team& team, const char* name, int count, const char* const* fields);
  // Brings the particle layouts of the fields up to the solver's counts.
  void count_particles(Team& team);

  // Goes up with every change that needs a new plan.
  std::uint64_t version() const { return version_ + annotations_.version(); }
  // Whether they have particles, or have ever changed inside a step. A snapshot can then be planned
  // only when its step ends.
  bool change_in_steps() const { return change_in_steps_; }
  void note_change_in_step() { change_in_steps_ = true; }
  // Whether a field has got a block layout since the last call.
  bool take_new_blocks() { return std::exchange(has_new_blocks_, false); }
  // Whether this is a block layout of the stream's.
  bool has_block_layout(const Layout* layout) const;

  // The meshes' points are kept only until they are stored, or with mode=off, until the first step.
  void forget_mesh_data();
  // For a field that is restored from a series whose mesh moves.
  void note_moving_mesh(Field& field);

  // References to these stay valid for as long as this object lives.
  std::deque<Field>& fields() { return fields_; }
  const Annotations& annotations() const { return annotations_; }
  const Options& options() const { return options_; }
  const std::vector<Value>& values() const { return values_; }
  std::vector<std::byte> read_values() const;

 private:
  Field& field(const char* name);
  void note_layout(const Layout& layout);
  void check_new_name(const char* name) const;
  std::size_t index_of(const Layout* layout) const;

  const Options& options_;
  std::vector<std::shared_ptr<Layout>> layouts_;
  std::deque<Field> fields_;
  std::vector<Value> values_;
  std::unordered_set<std::string> names_;  // Of the fields, the values and the vectors.
  std::unordered_map<std::string, std::size_t> field_numbers_;
  Annotations annotations_;
  std::uint64_t version_ = 0;
  bool change_in_steps_ = false;
  bool has_new_blocks_ = false;
};

}  // namespace apio::runtime
