// What apio-cc was asked to do.
#pragma once

#include "wrapper/command.hpp"

namespace apio::cc {

// What is asked for beyond the check.
struct AnalysisOptions {
  // Whether a source with no directive must be analysed too.
  bool concerns_every_source() const {
    return auto_place || measure || !schedule.empty() || !report.empty();
  }

  bool strict = false;
  bool auto_place = false;
  bool measure = false;
  std::string schedule;  // "best", "paper" or nothing.
  std::string report;    // "text", "json" or nothing.
  std::string costs;     // The path of a report.json.
};

struct Invocation {
  bool emit = false;
  AnalysisOptions analysis;
  std::string database;  // The directory of compile_commands.json.
  Words words;      // The real compiler's command as given, plus AP-IO's include and link flags.
  Command command;  // The same, taken apart.
  std::string include_directory;
  std::string frontend;  // The path of apio-frontend.
};

// Reads the arguments and APIO_CC_FLAGS, and calls `run`. Answers
// --help and --version, prints a Failure, and returns the exit status.
int with_invocation(int argc, char** argv, int (*run)(const Invocation&));

// An input's text. Standard input is left unread for the next reader.
std::string read_input(const Argument& input);
// Its name as the compiler would print it.
std::string input_name(const Argument& input);

}  // namespace apio::cc
