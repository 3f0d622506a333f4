#include "driver/database.hpp"

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>

#include "base/report_file.hpp"

namespace apio::cc {
namespace {

namespace fs = std::filesystem;

// A name that no source plainly defines may come from a macro or an included file. The sources that
// mention it are then lowered, unless there are more than this many.
constexpr std::size_t most_guesses = 6;

std::string read_stamped(const std::string& path, Stamps& stamps) {
  std::string text = read_file(path);
  stamps.add(real_path(path), digest(text));
  return text;
}

// If some of the entries are in the target, drops the others.
template <class Entries>
void prefer_target(Entries& entries, const std::string& target) {
  const auto is_in = [&](const auto* entry) { return !target.empty() && entry->target == target; };
  if (any_of(entries, is_in)) erase_if(entries, std::not_fn(is_in));
}

// Each is one word, such as -DN=4.
Words macros_in(const Words& words) {
  Words found;
  for (const Argument& argument : Command(words).arguments) {
    if (argument.role == Role::macro) found.push_back(argument.name + argument.value);
  }
  return found;
}

Words without(Words words, const Words& others) {
  erase_if(words, [&](const std::string& word) { return contains(others, word); });
  return words;
}

}  // namespace

void follow_build(std::vector<CompileCommand>& sources, const SourceCommand& real) {
  const auto own = std::find_if(sources.begin(), sources.end(), [&](const CompileCommand& source) {
    return source.file == real.path;
  });
  const Words now = macros_in(real.words);
  const Words then = own != sources.end() ? macros_in(own->words) : now;
  const Words gained = without(now, then);
  const Words lost = without(then, now);
  for (CompileCommand& source : sources) {
    if (std::error_code gone; !fs::is_directory(source.directory, gone)) {
      source.directory = real.directory;
      source.words.back() = source.file;
    }
    if (gained.empty() && lost.empty()) continue;
    const Command command(source.words);
    source.words = command.compiler;
    for (const Argument& argument : command.arguments) {
      if (argument.role != Role::macro || !contains(lost, argument.name + argument.value))
        append(source.words, argument.words);
    }
    append(source.words, gained);
  }
}

std::vector<CompileCommand> read_compile_commands(const std::string& path, Stamps& stamps) {
  const std::string text = read_stamped(path, stamps);
  const fs::path home = fs::absolute(path).parent_path();
  std::vector<CompileCommand> commands;
  try {
    for (const auto& entry : nlohmann::json::parse(text).get<nlohmann::json::array_t>()) {
      commands.push_back(
          {real_path(home / entry.at("directory").get<std::string>()), entry.at("file"),
           entry.contains("arguments") ? entry["arguments"].get<Words>()
                                       : split_words(entry.at("command").get<std::string>())});
    }
  } catch (const nlohmann::json::exception& error) {
    throw Failure("cannot read '" + path + "': " + cause_of(error));
  }
  return commands;
}

// CMake keeps a target's objects under "<target>.dir".
std::string target_of(const Command& command, const std::string& directory) {
  const std::string path =
      (fs::path(directory) / command.value_of("-o").value_or("")).lexically_normal();
  const std::size_t end = path.rfind(".dir/");
  return end != std::string::npos ? path.substr(0, end) : "";
}

Database::Database(const std::vector<CompileCommand>& commands, bool one_program,
                   const std::string& include_directory, ModuleStore& store, Stamps& stamps)
    : one_program_(one_program), store_(store), stamps_(stamps) {
  const fs::path home = fs::current_path();
  for (const CompileCommand& given : commands) {
    const std::string path = real_path(path_in(given.directory, given.file));
    Words words = given.words;
    erase_if(words, [](const std::string& word) {
      return base_name(word) == "apio-cc" || starts_with(word, "--apio-");
    });
    std::error_code gone;
    fs::current_path(given.directory, gone);  // For its response files.
    if (!is_file(path)) stamps.add_absent(path);
    if (words.empty() || gone || !is_file(path)) continue;
    if (!one_program) words.push_back("-I" + include_directory);
    const Command command(words);
    for (const Argument& input : command.arguments) {
      if (!is_one_of(input.language, "c c++") || real_path(input.value) != path) continue;
      entries_.push_back({{given.directory, command, input}, target_of(command, given.directory)});
      break;
    }
  }
  fs::current_path(home);
}

void Database::read_words(Entry& entry) {
  if (entry.defined) return;
  std::string text = read_stamped(entry.source.path, stamps_);
  // A file of CMake's unity builds only includes sources, by their full paths.
  if (starts_with(base_name(entry.source.path), "unity_")) {
    const Source unity(entry.source.path, text);
    for (const HeaderName& member : unity.headers) {
      if (is_file(member.name)) text += "\n" + read_stamped(member.name, stamps_);
    }
  }
  entry.defined = defined_names(text);
  entry.mentioned = words_in(text);
}

Modules Database::modules_of(const Entries& entries, const Modules& own) {
  Modules found;
  std::vector<SourceCommand> sources;
  std::set<std::string> paths;
  for (const Entry* entry : entries) {
    if (!paths.insert(entry->source.path).second) continue;
    const auto replacement = std::find_if(own.begin(), own.end(), [&](const Module* module) {
      return module->source.path == entry->source.path;
    });
    replacement != own.end() ? found.push_back(*replacement) : sources.push_back(entry->source);
  }
  append(found, store_.get(sources));
  return found;
}

bool Database::has_main_in(const std::string& target) {
  Entries inside;
  for (Entry& entry : entries_) {
    if (!target.empty() && entry.target == target) inside.push_back(&entry);
  }
  const Modules modules = modules_of(inside, {});
  for (const Module* module : modules) stamps_.add(module->stamps);
  return any_of(modules, std::mem_fn(&Module::has_main));
}

// Each comes with its target. Only its module can tell that a main is in a live #if arm.
std::vector<std::pair<Module*, std::string>> Database::mains(const std::string& target,
                                                             const Modules& own) {
  const bool in_target = has_main_in(target);
  Entries likely;
  for (Entry& entry : entries_) {
    if (!in_target) read_words(entry);
    if (in_target ? entry.target == target : entry.defined->count("main") != 0)
      likely.push_back(&entry);
  }
  modules_of(likely, own);
  std::vector<std::pair<Module*, std::string>> found;
  for (Entry* entry : likely) {
    const std::pair main(modules_of({entry}, own).front(), entry->target);
    stamps_.add(main.first->stamps);
    if (main.first->has_main && !contains(found, main)) found.push_back(main);
  }
  return found;
}

Database::Entries Database::candidates_for(const Wanted& wanted, const std::string& target,
                                           const std::map<std::string, Module*>& linked) {
  Entries definers;
  Entries users;
  for (Entry& entry : entries_) {
    if (linked.count(entry.source.path) != 0) continue;
    read_words(entry);
    if (entry.mentioned.count(wanted.word) == 0 ||
        (!wanted.owner.empty() && entry.mentioned.count(wanted.owner) == 0)) {
      continue;
    }
    (entry.defined->count(wanted.word) != 0 || !wanted.is_function ? definers : users)
        .push_back(&entry);
  }
  Entries& found = definers.empty() && users.size() <= most_guesses ? users : definers;
  prefer_target(found, target);
  return found;
}

// As a linker does with libraries: adds each source that defines a symbol which is still wanted.
Modules Database::complete(const Modules& start, const std::string& target, const Modules& own) {
  std::map<std::string, Module*> linked;
  std::set<std::string> settled;
  Modules fresh = start;
  Entries same_target;
  for (Entry& entry : entries_) {
    if (one_program_ || (!target.empty() && entry.target == target)) same_target.push_back(&entry);
  }
  append(fresh, modules_of(same_target, own));
  while (!fresh.empty()) {
    std::map<std::string, Wanted> wants;
    for (const Module* module : fresh)
      settled.insert(module->defines.begin(), module->defines.end());
    for (Module* module : fresh) {
      if (!linked.emplace(module->source.path, module).second) continue;
      stamps_.add(module->stamps);
      for (const auto& [symbol, wanted] : module->wants) {
        if (settled.insert(symbol).second) wants.emplace(symbol, wanted);
      }
    }
    Entries candidates;
    for (const auto& [symbol, wanted] : wants)
      append(candidates, candidates_for(wanted, target, linked));
    fresh = modules_of(candidates, own);
    for (const Module* module : fresh) stamps_.add(module->stamps);
    append(fresh, own);
    // A source with a main of its own is another program's.
    erase_if(fresh, [&](const Module* module) {
      return module->has_main || linked.count(module->source.path) != 0 ||
             !any_of(module->defines,
                     [&](const std::string& symbol) { return wants.count(symbol) != 0; });
    });
  }
  Modules all;
  all.reserve(linked.size());
  for (const auto& [path, module] : linked) all.push_back(module);
  return all;
}

std::vector<Modules> Database::programs(const std::string& target, const Modules& own) {
  std::vector<Modules> found;
  if (!one_program_ && !any_of(own, std::mem_fn(&Module::has_main))) {
    for (const auto& [main, its_target] : mains(target, own)) {
      Modules program = complete({main}, its_target, own);
      if (own.empty()) found.push_back(program);
      if (own.empty() || !intersect(program, own)) continue;
      append(program, own);
      found.push_back(complete(program, its_target, own));
    }
  }
  if (found.empty() && (one_program_ || !own.empty())) found.push_back(complete(own, target, own));
  return found;
}

}  // namespace apio::cc
