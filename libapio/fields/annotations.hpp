// What a stream tells readers about its fields: attributes, the names of components, and vectors.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fields/field.hpp"
#include "format/schema.hpp"

namespace apio::runtime {

// The arguments of apio_set_attribute, or of apio_set_text.
struct AttributeArguments {
  const char* owner;
  const char* key;
  const void* data;
  std::optional<int> type;  // Nothing for text.
  int count;
};

// The calls that take a Team are collective. `check` throws for what only the caller can know.
class Annotations {
 public:
  using Check = std::function<void()>;

  void set_attribute(Team& team, const AttributeArguments& given, const Check& check);
  void name_components(Team& team, const char* const* names,
                       const std::function<const Field&()>& field);
  void add_vector(Team& team, const char* name, int count, const char* const* fields,
                  const std::function<const Field&(const char*)>& find, const Check& check);

  // Goes up with every change.
  std::uint64_t version() const { return version_; }
  const format::Vector* find_vector(const std::string& name) const;
  // The schema must have its arrays.
  void add_to(format::Schema& schema) const;

 private:
  std::map<std::pair<std::string, std::string>, format::Attribute>
      attributes_;                                                   // By owner and key.
  std::map<std::string, std::vector<std::string>> component_names_;  // By field.
  std::vector<format::Vector> vectors_;
  std::uint64_t version_ = 0;
};

// Throws unless it is an apio_type. `name` is what has it.
format::Type read_type(int type, const char* name);
void check_count(int count, int most, const char* what, const char* name);

}  // namespace apio::runtime
