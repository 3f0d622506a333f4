#include "options/option_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>

#include "base/error.hpp"
#include "options/option_values.hpp"
#include "storage/file.hpp"

// toml++ asserts, and with NDEBUG assumes, that a key follows '['. Otherwise it reports an error.
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 4
#include <toml++/toml.h>

namespace apio {
namespace {

using base::Code;
using base::fail;
using Text = std::string_view;

constexpr std::size_t largest_file = 65536;
constexpr std::size_t longest_line = 1024;  // This also bounds the recursion of toml++.
constexpr int deepest_section = 16;

// What toml++ has against a line that stands alone.
std::optional<std::string> objection_to(const std::string& line) {
  // Its behaviour is undefined for an accented letter outside quotes and comments.
  std::string ascii = line;
  std::replace_if(ascii.begin(), ascii.end(), [](unsigned char c) { return c > 127; }, '?');
  try {
    std::ignore = toml::parse(ascii);
    std::ignore = toml::parse(line);
    return std::nullopt;
  } catch (const toml::parse_error& error) {
    return std::string(error.description());
  }
}

// A line that is no TOML gets two more chances. First with plain spaces and without its comment,
// which may be in any encoding. Then also with quotes around its value or its section's name.
std::string as_toml(const std::string& line) {
  if (line.size() > longest_line) fail(Code::argument, "a line has at most {} bytes", longest_line);
  const std::optional<std::string> objection = objection_to(line);
  if (!objection) return line;
  std::string code = with_plain_spaces(line.substr(0, line.find('#')));
  if (!objection_to(code)) return code;

  const std::size_t start = code.find_first_of("=[") + 1;
  const std::size_t end = start > 0 && code[start - 1] == '[' ? code.rfind(']') : code.size();
  if (start > 0 && end != Text::npos && end > start) {
    const Text bare = trim(Text(code).substr(start, end - start));
    if (bare.find_first_of("\"'[{") != 0) {
      code.replace(start, end - start, fmt::format("'{}'", bare));
      if (!objection_to(code)) return code;
    }
  }
  fail(Code::argument, "expected key = value or [stream], in UTF-8 and on one line ({})",
       *objection);
}

std::string place_in(const OptionFile& file, std::size_t line) {
  return fmt::format("{}:{}", file.path, line);
}

toml::table parse(const OptionFile& file) {
  constexpr Text byte_order_mark = "\xEF\xBB\xBF";
  Text rest = file.text;
  if (rest.substr(0, 3) == byte_order_mark) rest.remove_prefix(3);
  if (rest.find('\0') != Text::npos) {
    fail(Code::argument, "{}: this is UTF-16, or no text; save it as UTF-8", place_in(file, 1));
  }
  std::string strict;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::string line(rest.substr(0, rest.find_first_of("\r\n")));
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.substr(0, 2) == "\r\n" ? 2 : std::min<std::size_t>(rest.size(), 1));
    if (const auto failure = base::attempt([&] { strict += as_toml(line) + '\n'; })) {
      fail(failure->code(), "{}: {}", place_in(file, number), failure->what());
    }
  }
  try {
    return toml::parse(strict);
  } catch (const toml::parse_error& error) {
    fail(Code::argument, "{}: {}", place_in(file, error.source().begin.line), error.description());
  }
}

std::optional<std::string> text_of(const toml::node& node) {
  const auto* text = node.as_string();
  if (text != nullptr && text->get().find('\0') == Text::npos) return text->get();
  if (const auto* whole = node.as_integer()) return fmt::to_string(whole->get());
  // The point stays, since 1.000 may be meant as a thousand.
  if (const auto* real = node.as_floating_point()) return fmt::format("{:#}", real->get());
  if (const auto* flag = node.as_boolean()) return fmt::to_string(flag->get());
  return std::nullopt;
}

// A table is sorted by key, and this puts its entries back in the file's order.
struct Walk {
  const OptionFile& file;
  std::map<std::pair<bool, toml::source_position>, Setting> settings{};
  std::map<toml::source_position, Section> sections{};

  // A stream's name may have dots, so [run.1] is one section.
  void visit(const toml::table& table, const std::string& name, int depth) {
    const auto stream = depth > 0 ? std::optional(name) : std::nullopt;
    bool has_settings = false;
    for (const auto& [key, node] : table) {
      const std::string place = place_in(file, node.source().begin.line);
      if (const toml::table* inner = node.as_table()) {
        if (depth == deepest_section) {
          fail(Code::argument, "{}: sections nest at most {} deep", place, deepest_section);
        }
        visit(*inner, (depth > 0 ? name + "." : "") + std::string(key.str()), depth + 1);
      } else if (const auto value = text_of(node)) {
        has_settings = true;
        settings[{depth > 0, node.source().begin}] = {place, stream, lower_case(trim(key.str())),
                                                      *value};
      } else {
        fail(Code::argument,
             "{}: expected one number, switch or text; several are joined by +, as in USR1+TERM",
             place);
      }
    }
    if (depth > 0 && (has_settings || table.empty())) {
      sections[table.source().begin] = {place_in(file, table.source().begin.line), name};
    }
  }
};

}  // namespace

OptionFile read_option_file() {
  const char* variable = std::getenv("APIO_CONFIG");
  const bool named = variable != nullptr && *variable != '\0';
  OptionFile file{named ? variable : "apio.toml", ""};
  // A job may run in a directory that it cannot search. A link that leads nowhere is a mistake.
  std::error_code error;
  if (!named && (symlink_status(std::filesystem::path(file.path), error).type() ==
                     std::filesystem::file_type::not_found ||
                 error == std::errc::permission_denied)) {
    return file;
  }
  const auto failure = base::attempt([&] {
    file.text.resize(largest_file + 1);
    storage::File opened(file.path, O_RDONLY | O_NONBLOCK);
    file.text.resize(opened.read(file.text.data(), file.text.size(), 0));
    if (file.text.size() > largest_file) {
      fail(Code::argument, "'{}' must be at most {} bytes long", file.path, largest_file);
    }
  });
  if (failure) fail(failure->code(), "{}{}", named ? "APIO_CONFIG: " : "", failure->what());
  return file;
}

Settings settings_in(const OptionFile& file, Text name) {
  Walk walk{file};
  walk.visit(parse(file), "", 0);
  const bool named_exactly = std::any_of(walk.sections.begin(), walk.sections.end(),
                                         [&](const auto& at) { return at.second.stream == name; });
  const auto mine = [&](const std::string& stream) {
    return named_exactly ? stream == name : lower_case(stream) == lower_case(name);
  };
  Settings found;
  for (const auto& [position, section] : walk.sections) {
    found.sections.push_back({section.place, section.stream, mine(section.stream)});
  }
  std::set<std::pair<std::optional<std::string>, std::string>> seen;
  for (auto& [position, setting] : walk.settings) {
    if (setting.stream && mine(*setting.stream)) setting.stream = name;
    if (!seen.emplace(setting.stream, setting.key).second) {
      fail(Code::argument, "{}: '{}' is set twice", setting.place, setting.key);
    }
    setting.place += fmt::format(": '{:.100} = {:.100}'", setting.key, setting.value);
    found.settings.push_back(std::move(setting));
  }
  return found;
}

}  // namespace apio
