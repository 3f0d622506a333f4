#include "wrapper/command.hpp"

#include <cctype>
#include <deque>
#include <filesystem>

namespace apio::cc {
namespace {

enum class Takes : char {
  nothing,
  joined,    // -std=c11
  separate,  // -Xlinker x
  either     // -Idir or -I dir
};

struct Flags {
  Role role;
  Takes takes;
  std::string_view names;
};

// The first row that matches counts. A flag in no row is passed on, and takes no value.
constexpr Flags table[] = {
    {Role::stage, Takes::nothing, "-c -S -E -fsyntax-only -M -MM"},
    {Role::dependencies, Takes::nothing, "-MD -MMD -MP -MG"},
    {Role::dependencies, Takes::either, "-MF -MT -MQ -MJ"},
    {Role::listing, Takes::nothing, "-P -C -CC -H -v -### -dM -dD -dN -dI -dU -fdirectives-only"},
    {Role::listing, Takes::joined, "-save-temps -ftime- -fdump-"},
    {Role::listing, Takes::separate, "-aux-info --serialize-diagnostics"},
    {Role::other, Takes::separate,
     "-Xclang -Xassembler -Xpreprocessor -mllvm --param -target -arch -include-pch -dumpbase "
     "-dumpbase-ext -dumpdir -wrapper -specs --sysroot --config -ccbin -Xcompiler -isystem-after "
     "-iwithprefixbefore -iwithprefix -iprefix -isysroot -imultilib -B -A -J -F"},
    {Role::other, Takes::joined, "-openmp -lineinfo"},
    {Role::search, Takes::either, "-I -iquote -isystem -idirafter"},
    {Role::forced_include, Takes::either, "-include -imacros"},
    {Role::macro, Takes::either, "-D -U"},
    {Role::output, Takes::either, "-o"},
    {Role::language, Takes::either, "-x"},
    {Role::link, Takes::nothing, "-r -shared -static -rdynamic -pie -no-pie -s"},
    {Role::link, Takes::joined, "-Wl,"},
    {Role::link, Takes::separate, "-Xlinker -T -u -z -e -rpath"},
    {Role::link, Takes::either, "-L -l"},
    {Role::dialect, Takes::nothing,
     "-pthread -m32 -m64 -fno-exceptions -fexceptions -fno-rtti -funsigned-char -fsigned-char "
     "-fshort-enums -fms-extensions -ffast-math -fopenmp-simd -fno-char8_t -fchar8_t "
     "-fno-access-control -fno-operator-names -fblocks -march=native -mavx -mavx2 -mavx512f -mfma "
     "-msse3 -mssse3 -msse4.1 -msse4.2"},
};

struct Language {
  std::string_view name;
  std::string_view extensions;
};

constexpr Language languages[] = {
    {"c", ".c"},           {"c++", ".cc .cp .cxx .cpp .CPP .c++ .C"},
    {"c-header", ".h"},    {"c++-header", ".hh .H .hp .hxx .hpp .HPP .h++ .tcc"},
    {"cpp-output", ".i"},  {"c++-cpp-output", ".ii"},
    {"cuda", ".cu"},       {"hip", ".hip"},
    {"objective-c", ".m"}, {"objective-c++", ".mm .M"},
};

// GCC's long names for flags of the table.
constexpr std::pair<std::string_view, std::string_view> aliases[] = {
    {"--output", "-o"},        {"--include-directory", "-I"}, {"--include", "-include"},
    {"--imacros", "-imacros"}, {"--define-macro", "-D"},      {"--undefine-macro", "-U"},
    {"--language", "-x"},      {"--compile", "-c"},           {"--assemble", "-S"},
    {"--preprocess", "-E"},
};

using Queue = std::deque<std::string>;

Queue expand_response_files(const Words& words) {
  constexpr int most_files = 2000;
  Queue rest(words.begin(), words.end());
  Queue expanded;
  for (int files = 0; !rest.empty();) {
    std::string word = std::move(rest.front());
    rest.pop_front();
    if (!starts_with(word, "@") || !is_file(word.substr(1))) {
      expanded.push_back(std::move(word));
      continue;
    }
    if (++files > most_files)
      throw Failure("too many response files; does '" + word + "' name itself?");
    const Words inner = split_words(read_file(word.substr(1)));
    rest.insert(rest.begin(), inner.begin(), inner.end());
  }
  return expanded;
}

// Rewrites the first flag, if it is another spelling of flags in the table.
void respell(Queue& rest) {
  const std::string word = rest.front();
  for (const auto& [alias, name] : aliases) {
    if (word != alias && !starts_with(word, std::string(alias) + "=")) continue;
    rest.front() = name;
    if (word != alias) rest.insert(rest.begin() + 1, word.substr(alias.size() + 1));
  }
  Words inner;
  if (starts_with(word, "-Wp,")) {
    inner = split(word.substr(4), ',');
    rest.pop_front();
  }
  // CMake gives Clang its precompiled header as -Xclang -include -Xclang FILE.
  if (rest.size() > 1 &&
      (word == "-Xpreprocessor" || (word == "-Xclang" && rest[1] == "-include"))) {
    while (rest.size() > 1 && rest.front() == word && (word != "-Xclang" || inner.size() < 2)) {
      inner.push_back(rest[1]);
      rest.erase(rest.begin(), rest.begin() + 2);
    }
  }
  Words respelt;
  for (std::size_t i = 0; i < inner.size(); ++i) {
    const bool known = !starts_with(inner[i], "-") || starts_with(inner[i], "-i") ||
                       is_one_of(inner[i].substr(0, 2), "-I -D -U -M");
    respelt.push_back(known ? inner[i] : "-Wp," + inner[i]);
    if (is_one_of(inner[i], "-MD -MMD") && i + 1 < inner.size()) respelt.emplace_back("-MF");
  }
  rest.insert(rest.begin(), respelt.begin(), respelt.end());
}

Argument take_flag(Queue& rest) {
  const std::string word = rest.front();
  rest.pop_front();
  for (const Flags& row : table) {
    for (const std::string& name : split(row.names, ' ')) {
      const bool joins = row.takes == Takes::joined || row.takes == Takes::either;
      if (word != name && !(joins && starts_with(word, name))) continue;
      Argument flag{row.role, name, word.substr(name.size()), {word}, ""};
      if (word == name && row.takes != Takes::nothing && row.takes != Takes::joined) {
        if (rest.empty()) throw Failure("missing argument to '" + word + "'");
        flag.value = flag.words.emplace_back(rest.front());
        rest.pop_front();
      }
      return flag;
    }
  }
  return {Role::other, word, "", {word}, ""};
}

std::string language_of(const std::string& path, const std::string& compiler) {
  const std::string name = base_name(compiler);
  const bool cxx_driver = includes(name, "++") || ends_with(name, "CC") || includes(name, "cxx") ||
                          ends_with(name, "icpx");
  if (path == "-") return "c";
  const std::string extension = std::filesystem::path(path).extension();
  for (const Language& language : languages) {
    if (!is_one_of(extension, language.extensions)) continue;
    if (cxx_driver && language.name == "c") return "c++";
    if (cxx_driver && language.name == "c-header") return "c++-header";
    return std::string(language.name);
  }
  return "";
}

}  // namespace

Command::Command(const Words& words) {
  auto word = words.begin();
  while (word != words.end()) {
    compiler.push_back(*word++);
    const bool launcher = is_one_of(base_name(compiler.back()), "ccache sccache distcc icecc env");
    const bool assignment = compiler.back().find('=') < compiler.back().find('/');
    if (!launcher && !assignment) break;
  }
  std::string language = "none";
  for (Queue rest = expand_response_files({word, words.end()}); !rest.empty();) {
    if (rest.front() == "-" || !starts_with(rest.front(), "-")) {
      const std::string path = rest.front();
      rest.pop_front();
      arguments.push_back({Role::input,
                           "",
                           path,
                           {path},
                           language == "none" ? language_of(path, compiler.back()) : language});
      continue;
    }
    respell(rest);
    if (rest.empty()) break;
    arguments.push_back(take_flag(rest));
    if (arguments.back().role == Role::language) language = arguments.back().value;
  }
}

bool Command::has(std::string_view names) const {
  return any_of(arguments,
                [&](const Argument& argument) { return is_one_of(argument.name, names); });
}

std::optional<std::string> Command::value_of(std::string_view name) const {
  const auto found = std::find_if(arguments.rbegin(), arguments.rend(),
                                  [&](const Argument& argument) { return argument.name == name; });
  return found == arguments.rend() ? std::nullopt : std::optional(found->value);
}

bool Command::links() const {
  bool has_input = false;
  for (const Argument& argument : arguments) {
    if (argument.role == Role::stage || argument.name == "-r") return false;
    if (argument.role == Role::input && !ends_with(argument.language, "-header")) has_input = true;
  }
  return has_input;
}

Words Command::preprocessor() const {
  Words words = compiler;
  for (const Argument& argument : arguments) {
    const Role role = argument.role;
    if (role == Role::search || role == Role::macro || role == Role::dialect ||
        role == Role::other) {
      append(words, argument.words);
    }
  }
  return words;
}

bool is_c_family(const Argument& input) {
  return any_of(languages,
                [&](const Language& language) { return language.name == input.language; });
}

bool is_rewritable(const Argument& input) {
  return is_one_of(input.language, "c c++ c-header c++-header");
}

bool is_cxx(const Argument& input) {
  return starts_with(input.language, "c++");
}

Words split_words(std::string_view text) {
  Words words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (c == '\\' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (c == quote) {
      quote = 0;
    } else {
      words.back() += c;
    }
  }
  return words;
}

}  // namespace apio::cc
