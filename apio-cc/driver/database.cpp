#include "driver/database.hpp"

#include <filesystem>
#include <functional>

namespace apio::cc {
namespace {

namespace fs = std::filesystem;

// A name that no source plainly defines may come from a macro or an included file. The sources that
// mention it are then read, unless there are more than this many.
constexpr std::size_t most_guesses = 6;

// Changes the working directory for a scope, since the paths in an entry are relative to its own.
class WorkingDirectory {
 public:
  explicit WorkingDirectory(const std::string& path) { fs::current_path(path); }
  WorkingDirectory(const WorkingDirectory&) = delete;
  WorkingDirectory& operator=(const WorkingDirectory&) = delete;
  ~WorkingDirectory() {
    std::error_code ignored;
    fs::current_path(before_, ignored);
  }

 private:
  fs::path before_ = fs::current_path();
};

// The CMake target of a command, or nothing. CMake keeps its objects under "<target>.dir".
std::string target_of(const Words& words, const std::string& directory) {
  const auto flag = std::find(words.begin(), words.end(), "-o");
  const std::string object = flag != words.end() && flag + 1 != words.end() ? flag[1] : "";
  const std::string path = (fs::path(directory) / object).lexically_normal();
  const std::size_t end = path.rfind(".dir/");
  return end != std::string::npos ? path.substr(0, end) : "";
}

// A file of CMake's unity builds only includes sources, by their full paths.
std::string text_with_unity_members(const std::string& path) {
  std::string text = read_file(path);
  if (!starts_with(base_name(path), "unity_")) return text;
  const Source unity(path, text);
  for (const HeaderName& member : unity.headers) {
    if (is_file(member.name)) text += "\n" + read_file(member.name);
  }
  return text;
}

// If some of the entries are in the running command's target, drops the others.
template <class Entries>
void prefer_own_target(Entries& entries) {
  const auto is_own = [](const auto* entry) { return entry->same_target; };
  if (any_of(entries, is_own)) erase_if(entries, std::not_fn(is_own));
}

bool has_unit(const Program& program, const std::string& path) {
  return any_of(program.units, [&](const TranslationUnit& unit) { return unit.path == path; });
}

}  // namespace

Database::Database(const std::string& directory, const Command& command,
                   std::string include_directory)
    : path_(is_file(directory) ? directory : path_in(directory, "compile_commands.json")),
      include_directory_(std::move(include_directory)) {
  Words own;
  for (const Argument& argument : command.arguments) append(own, argument.words);
  const std::string own_target = target_of(own, fs::current_path());
  const fs::path home = fs::absolute(path_).parent_path();
  std::map<std::string, std::size_t> indices;
  for (const CompileCommand& given : read_compile_commands(path_)) {
    Entry entry;
    entry.directory = home / given.directory;
    entry.path = real_path(path_in(entry.directory, given.file));
    entry.words = given.words;
    erase_if(entry.words, [](const std::string& word) {
      return base_name(word) == "apio-cc" || starts_with(word, "--apio-");
    });
    entry.same_target =
        !own_target.empty() && target_of(given.words, entry.directory) == own_target;
    if (entry.words.empty() || !is_file(entry.path)) continue;
    const auto [known, fresh] = indices.emplace(entry.path, entries_.size());
    if (fresh) {
      entries_.push_back(std::move(entry));
    } else if (entry.same_target) {
      entries_[known->second] = std::move(entry);
    }
  }
}

bool Database::defines(Entry& entry, const std::string& name) {
  if (!entry.defined) {
    const std::string text = text_with_unity_members(entry.path);
    entry.defined = defined_names(text);
    entry.mentioned = words_in(text);
  }
  return entry.defined->count(name) != 0;
}

std::set<Database::Wanted> Database::wanted(const Program& program) {
  Ids roots{program.main()};
  for (const TranslationUnit& unit : program.units) roots.push_back(unit.initializer);
  for (Id id = 1; id < program.functions.size(); ++id) {
    if (program.units[program.functions[id].unit].own) roots.push_back(id);
  }
  std::set<Wanted> names;
  for (const Id id : program.reachable(roots)) {
    const Function& function = program.functions[id];
    if (function.kind == Function::Kind::unseen) {
      // As defined_names gives it: the last word of "~Grid", "operator=" or "operator bool".
      const std::set<std::string> words = words_in(function.name);
      const bool is_operator = words.count("operator") != 0;
      names.insert(
          {is_operator || words.empty() ? "operator" : *words.begin(), function.owner, true});
    }
    for (const Id each : function.globals) {
      const Global& global = program.globals[each];
      if (!global.defined && !global.system && global.holds_pointers)
        names.insert({global.name, "", false});
    }
  }
  return names;
}

std::vector<Database::Entry*> Database::sources_of(const Wanted& wanted, const Program& program) {
  std::vector<Entry*> definers;
  std::vector<Entry*> users;
  for (Entry& entry : entries_) {
    const bool is_defined = defines(entry, wanted.name);
    // A source with a main of its own is another program's.
    if (has_unit(program, entry.path) || (defines(entry, "main") && !entry.same_target) ||
        entry.mentioned.count(wanted.name) == 0 ||
        (!wanted.owner.empty() && entry.mentioned.count(wanted.owner) == 0)) {
      continue;
    }
    (is_defined || !wanted.is_function ? definers : users).push_back(&entry);
  }
  return definers.empty() && users.size() <= most_guesses ? users : definers;
}

void Database::read(const Entry& entry, Program& program) {
  const WorkingDirectory directory(entry.directory);
  Words words = entry.words;
  words.push_back("-I" + include_directory_);
  const Command command(words);
  for (const Argument& input : command.arguments) {
    if (!is_rewritable(input) || real_path(input.value) != entry.path) continue;
    units_.push_back(read_source(command, input, include_directory_, program).unit);
    files_read_.merge(users_files(*units_.back()));
    // Its relative names would be wrong in the running command's directory.
    for (File& file : units_.back()->files) file.source.name = file.path;
    return;
  }
}

void Database::read_callees(Program& program) {
  std::set<Wanted> tried;
  for (bool again = true; again;) {
    again = false;
    for (const Wanted& each : wanted(program)) {
      if (tried.count(each) != 0) continue;
      std::vector<Entry*> sources = sources_of(each, program);
      prefer_own_target(sources);
      const Id units = program.units.size();
      for (const Entry* entry : sources) read(*entry, program);
      again = units != program.units.size();
      if (again) break;
      tried.insert(each);
    }
  }
}

std::vector<Program> Database::complete(Program program) {
  std::vector<const Entry*> mains;
  for (Entry& entry : entries_) {
    if (program.main() == 0 && defines(entry, "main") && !has_unit(program, entry.path))
      mains.push_back(&entry);
  }
  prefer_own_target(mains);

  std::vector<Program> programs;
  for (const Entry* entry : mains) {
    Program whole = program;
    read(*entry, whole);
    read_callees(whole);
    const std::set<Id> reached = whole.reachable({whole.main()});
    if (any_of(reached, [&](Id id) { return whole.units[whole.functions[id].unit].own; })) {
      programs.push_back(std::move(whole));
    }
  }
  if (programs.empty()) {
    read_callees(program);
    programs.push_back(std::move(program));
  }
  return programs;
}

}  // namespace apio::cc
