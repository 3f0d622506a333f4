// A command's result, as lines or as one JSON object. Either is printed as it arises, so a long
// series takes no memory.
#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>

#include "numbers.hpp"

namespace apio::tool {

using Json = nlohmann::ordered_json;

// JSON has no NaN or infinity, so those become strings.
Json to_json(const Number& number);

class Output {
 public:
  // The JSON object starts with a list that has this name.
  Output(bool json, std::string_view list);

  // Each of these prints in one of the two forms only.
  void line(std::string_view text) const;
  void item(const Json& record);
  // Prints a problem that belongs to no item, and keeps it for finish().
  void problem(const std::string& text, std::string_view indent = "");
  // Runs `work`, and takes its failure for such a problem.
  void attempt(const std::function<void()>& work);
  const Json& problems() const { return problems_; }
  // Ends the list, and the object after these members.
  void finish(const Json& members) const;

 private:
  bool json_;
  bool empty_ = true;
  Json problems_ = Json::array();
};

}  // namespace apio::tool
