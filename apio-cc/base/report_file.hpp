// Opens the report.json of a run.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace apio::cc {

// Throws Failure if the file is missing or is no JSON, or if `use` finds fault with it.
void read_report(const std::string& path, const std::function<void(const nlohmann::json&)>& use);

// The cause of one of the JSON library's exceptions.
std::string cause_of(const std::exception& error);

}  // namespace apio::cc
