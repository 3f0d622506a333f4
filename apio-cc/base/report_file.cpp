#include "base/report_file.hpp"

#include <nlohmann/json.hpp>

#include "base/files.hpp"

namespace apio::cc {

std::string cause_of(const std::exception& error) {
  const std::string cause = error.what();  // After an identifier in brackets.
  return cause.substr(cause.find(' ') + 1);
}

void read_report(const std::string& path, const std::function<void(const nlohmann::json&)>& use) {
  const std::string subject = "'" + path + "'";
  if (!is_file(path)) {
    throw Failure(subject + " is not a file; name the report.json in a stream's directory");
  }
  nlohmann::json report;
  try {
    report = nlohmann::json::parse(read_file(path));
  } catch (const nlohmann::json::exception& error) {
    throw Failure(subject + " is not JSON: " + cause_of(error));
  }
  const std::string wrong = subject + " is not the report of an AP-IO stream: ";
  try {
    use(report);
  } catch (const nlohmann::json::exception& error) {
    throw Failure(wrong + cause_of(error));
  } catch (const Failure& failure) {
    throw Failure(wrong + failure.what());
  }
}

}  // namespace apio::cc
