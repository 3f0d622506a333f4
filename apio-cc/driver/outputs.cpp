#include "driver/outputs.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <set>

#include "wrapper/process.hpp"

namespace apio::cc {
namespace {

std::string for_make(std::string path) {
  while (starts_with(path, "./")) path.erase(0, path.find_first_not_of('/', 1));
  replace_all(path, "$", "$$");
  replace_all(path, "#", "\\#");
  replace_all(path, " ", "\\ ");
  replace_all(path, "\t", "\\\t");
  return path;
}

std::string with_original_dependencies(std::string text, const Originals& originals) {
  for (const auto& [copy, name] : originals) {
    replace_all(text, for_make(copy), name == "<stdin>" ? "" : for_make(name));
  }
  return text;
}

// Every name that GCC or Clang may give a depfile.
std::set<std::string> possible_depfiles(const Command& command) {
  std::set<std::string> paths;
  for (const char* variable : {"DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') paths.insert(split(value, ' ').front());
  }
  if (const auto named = command.value_of("-MF")) return {*named};
  if (!command.has("-MD -MMD")) return paths;
  const std::string output = command.value_of("-o").value_or("a.out");
  const std::string stem = std::filesystem::path(output).replace_extension();
  paths.insert({stem + ".d", output + ".d"});
  for (const Argument& input : command.arguments) {
    if (input.role != Role::input) continue;
    const std::string name = std::filesystem::path(input.value).stem().string() + ".d";
    for (const std::string& prefix :
         {std::string(), output + "-", stem + "-", command.value_of("-dumpdir").value_or("")}) {
      paths.insert(prefix + name);
    }
  }
  return paths;
}

// Adds the files to the first rule. With `phony`, each gets an empty rule too, as for -MP.
std::string with_more_dependencies(std::string text, const Words& read, bool phony) {
  std::size_t end = text.find('\n');
  while (end != std::string::npos && end > 0 && text[end - 1] == '\\')
    end = text.find('\n', end + 1);
  if (end == std::string::npos || text.find(':') > end) return text;
  std::string more;
  for (const std::string& path : read) {
    more += " \\\n " + for_make(path);
    if (phony) text += for_make(path) + ":\n";
  }
  return text.insert(end, more);
}

void rewrite_file(const std::string& path,
                  const std::function<std::string(std::string)>& rewritten) {
  if (!is_file(path)) return;
  const std::string before = read_file(path);
  const std::string after = rewritten(before);
  if (after != before) write_file(path, after);
}

bool is_stdout(const std::string& path) {
  return is_one_of(path, "- /dev/stdout");
}

}  // namespace

Words prefix_maps(const Command& command, const Originals& originals, bool clang) {
  // Clang's __BASE_FILE__ heeds #line, and a map for macros would drop each "./" from __FILE__.
  const std::string option = clang ? "-fdebug-prefix-map=" : "-ffile-prefix-map=";
  Words flags;
  for (const auto& [copy, name] : originals) {
    std::string directory = directory_of(name);
    for (auto flag = command.arguments.rbegin(); flag != command.arguments.rend(); ++flag) {
      const Words map = split(flag->name + "=", '=');
      if (map.size() == 3 && is_one_of(map[0], "-ffile-prefix-map -fdebug-prefix-map") &&
          starts_with(directory, map[1])) {
        directory.replace(0, map[1].size(), map[2]);
        break;
      }
    }
    flags.push_back((option + directory_of(copy)).append("=").append(directory));
  }
  return flags;
}

std::string with_original_names(std::string text, const Originals& originals) {
  for (const auto& [copy, name] : originals) {
    replace_all(text, c_string(copy), c_string(name));
    replace_all(text, copy, name);
  }
  return text;
}

int compile(const Command& command, const Words& words, const Originals& originals,
            const Dependencies& more) {
  const bool lists = command.lists_dependencies();
  const bool prints = lists || command.has("-E");
  const bool piped_depfile = is_stdout(command.value_of("-MF").value_or(""));
  const std::string output = command.value_of("-o").value_or("-");
  const auto depfile = [&](std::string text) {
    text = with_original_dependencies(std::move(text), originals);
    text = with_more_dependencies(std::move(text), more.files, command.has("-MP"));
    return with_more_dependencies(std::move(text), more.optional_files, true);
  };
  const auto printed = [&](std::string text) {
    return lists || !prints ? depfile(std::move(text))
                            : with_original_names(std::move(text), originals);
  };
  // Of the names that a depfile might have, only one that this command writes is its own.
  std::map<std::string, std::filesystem::file_time_type> depfiles;
  std::error_code absent;
  for (const std::string& path : possible_depfiles(command)) {
    if (!is_stdout(path)) depfiles[path] = std::filesystem::last_write_time(path, absent);
  }
  const bool captured = piped_depfile || (prints && is_stdout(output));
  const ProcessResult result = run(words, captured ? Capture::out : Capture::nothing);
  write_all(STDOUT_FILENO, printed(result.out));
  if (prints && !is_stdout(output)) rewrite_file(output, printed);
  for (const auto& [path, time] : depfiles) {
    if (depfiles.size() == 1 || std::filesystem::last_write_time(path, absent) != time)
      rewrite_file(path, depfile);
  }
  return result.status;
}

}  // namespace apio::cc
