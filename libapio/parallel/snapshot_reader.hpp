// An apio_reader. Each method is the apio_read_ call of that name, and only opening is collective.
#pragma once

#include <apio/apio.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "format/reader.hpp"
#include "mpi/team.hpp"

namespace apio::runtime {

// What a method returns by reference or by pointer lives as long as the reader.
class SnapshotReader {
 public:
  struct Shape {
    base::Shape shape;
    std::optional<format::Type> type;  // Nothing for text.
    int components;
  };

  // Null if the path is a directory with no snapshot.
  static std::unique_ptr<SnapshotReader> open(mpi::Team& team, const char* path, std::int64_t step);
  SnapshotReader(format::Reader reader, std::vector<std::int64_t> steps)
      : reader_(std::move(reader)), steps_(std::move(steps)) {}

  const format::Header& header() const { return reader_.header(); }
  const std::vector<std::int64_t>& steps() const { return steps_; }
  const std::vector<const char*>& names(int kind, const char* of);
  Shape shape(const char* name) const;
  void box(const char* field, int level, const std::int64_t* start, const std::int64_t* count,
           void* data);
  void ids(const char* field, std::int64_t start, std::int64_t count, std::int64_t* ids);
  void axis(const char* field, int axis, double* coordinates);
  const std::vector<apio_block>& blocks(const char* field, int& refinement);
  void value(const char* name, void* data, int type, int count);
  Shape attribute_shape(const char* owner, const char* key) const;
  void attribute(const char* owner, const char* key, void* data, int type, int count) const;
  const char* text(const char* owner, const char* key);

 private:
  struct Names {
    std::vector<std::string> names;
    std::vector<const char*> pointers;
  };

  const format::Schema& schema() const { return reader_.schema(); }
  std::size_t find_field(const char* name) const;
  const format::Attribute& find_attribute(const char* owner, const char* key) const;
  std::vector<std::string> keys_of(const std::string& owner) const;
  std::vector<std::string> components_of(const char* name) const;
  void read(std::size_t array, const base::Box& box, void* data);

  format::Reader reader_;
  std::vector<std::int64_t> steps_;
  std::map<std::pair<int, std::string>, Names> names_;
  std::map<std::size_t, std::vector<apio_block>> blocks_;  // By layout.
  std::map<const format::Attribute*, std::string> texts_;
};

}  // namespace apio::runtime
