// Turns a source's directives into calls.
#pragma once

#include "driver/outputs.hpp"
#include "modules/module.hpp"
#include "wrapper/process.hpp"

namespace apio::cc {

// One source of the command.
struct Job {
  const Argument* input;
  Module& module;
  Unit& unit = module.unit;
  Edits edits{};
  std::map<FileId, std::string> copies{};
};

// Leaves in the job an edit for each live directive, or reports why not and returns false.
bool rewrite_directives(const Command& command, Job& job, TemporaryDirectory& directory);

// Writes the job's copies as its edits stand, and adds them to `originals`.
void write_job(Job& job, TemporaryDirectory& directory, Originals& originals);
// The flag, or the same for the job's copy of its file.
Words forced_include(const Argument& flag, const Job& job);

}  // namespace apio::cc
