// Arrays over the mesh. They start at zero, and never move.
#pragma once

#include <apio/apio.hpp>

#include <cstddef>
#include <vector>

#include "core/boundary.hpp"
#include "core/formula.hpp"
#include "core/mesh.hpp"

namespace fv {

// A field whose neighbouring cells are read, and so has a layer of ghosts. The ghosts are never
// state: update_ghosts() rebuilds them from the cells.
template <class T>
class Field {
 public:
  explicit Field(const Mesh& mesh, const Boundary<T>& boundary = {})
      : mesh_(mesh), boundary_(boundary), values_(mesh.padded_size()) {
    apply_boundary();
  }

  // Collective. The formula may read this field, but only at the cell that it computes.
  template <class AtCell>
  Field& operator=(const Formula<AtCell>& formula) {
    for (const Row& row : mesh_.rows) {
      for (const Cell cell : row) values_[cell.padded] = formula[cell];
    }
    update_ghosts();
    return *this;
  }

  T& operator[](Cell cell) { return values_[cell.padded]; }
  const T& operator[](Cell cell) const { return values_[cell.padded]; }
  const T& below(Cell cell, int axis) const { return values_[cell.padded - mesh_.stride[axis]]; }
  const T& above(Cell cell, int axis) const { return values_[cell.padded + mesh_.stride[axis]]; }

  T* data() { return values_.data(); }
  const T* data() const { return values_.data(); }
  std::size_t size() const { return values_.size(); }
  const Mesh& mesh() const { return mesh_; }
  const Boundary<T>& boundary() const { return boundary_; }

  // Collective. Also updates the ghosts.
  void set_boundary(const Boundary<T>& boundary) {
    boundary_ = boundary;
    update_ghosts();
  }

  // Collective.
  void update_ghosts() {
    exchange_halo();
    apply_boundary();
  }

  // Collective. Fills the ghosts that mirror another rank's cells.
  void exchange_halo() {
    for (int side = 0; side < side_count; ++side) shift(mesh_.sides[side], mesh_.sides[side ^ 1]);
  }

 private:
  void shift(const Side& to, const Side& from) {
    if (to.on_boundary() && from.on_boundary()) return;
    const std::size_t count = to.cells.size();
    outgoing_.resize(count);
    incoming_.resize(count);
    if (!to.on_boundary()) {
      for (std::size_t i = 0; i < count; ++i) outgoing_[i] = values_[to.cells[i].padded];
    }
    const int numbers = static_cast<int>(count) * apio::ElementTraits<T>::components;
    MPI_Sendrecv(outgoing_.data(), numbers, MPI_DOUBLE, to.neighbour, 0, incoming_.data(), numbers,
                 MPI_DOUBLE, from.neighbour, 0, mesh_.comm, MPI_STATUS_IGNORE);
    if (from.on_boundary()) return;
    for (std::size_t i = 0; i < count; ++i) {
      values_[from.cells[i].padded + from.outward] = incoming_[i];
    }
  }

  // Fills the ghosts that lie outside the domain.
  void apply_boundary() {
    for (int name = 0; name < side_count; ++name) {
      const Side& side = mesh_.sides[name];
      if (!side.on_boundary()) continue;
      const Condition<T>& condition = boundary_[name];
      for (std::size_t i = 0; i < side.cells.size(); ++i) {
        const Index inside = side.cells[i].padded;
        values_[inside + side.outward] = condition.factor * values_[inside] + condition.offset(i);
      }
    }
  }

  const Mesh& mesh_;
  Boundary<T> boundary_;
  apio::Vector<T> values_;
  std::vector<T> outgoing_;
  std::vector<T> incoming_;
};

// A number on each face. A cell holds those of its high x, y and z faces, and its low faces are
// its neighbours'. On the domain's low sides they are ghosts, which are zero by default.
using FaceField = Field<Vector>;

inline Vector low_faces(const FaceField& field, Cell cell) {
  return {field.below(cell, 0)[0], field.below(cell, 1)[1], field.below(cell, 2)[2]};
}

// A field with no ghosts. AP-IO writes it to disk straight from this memory.
template <class T>
class PackedField {
 public:
  explicit PackedField(const Mesh& mesh) : mesh_(mesh), values_(mesh.packed_size()) {}

  template <class AtCell>
  PackedField& operator=(const Formula<AtCell>& formula) {
    for (const Row& row : mesh_.rows) {
      for (const Cell cell : row) values_[cell.packed] = formula[cell];
    }
    return *this;
  }

  T& operator[](Cell cell) { return values_[cell.packed]; }
  const T& operator[](Cell cell) const { return values_[cell.packed]; }

  T* data() { return values_.data(); }
  const T* data() const { return values_.data(); }
  std::size_t size() const { return values_.size(); }
  const Mesh& mesh() const { return mesh_; }

 private:
  const Mesh& mesh_;
  apio::Vector<T> values_;
};

}  // namespace fv
