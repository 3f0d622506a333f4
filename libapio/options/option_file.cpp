#include "options/option_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <ini.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <locale>
#include <set>

#include "base/error.hpp"
#include "options/option_values.hpp"
#include "storage/file.hpp"

namespace apio {
namespace {

using base::Code;
using base::fail;
using Text = std::string_view;

constexpr std::size_t largest_file = 65536;
constexpr std::size_t longest_line = 1024;
constexpr Text bad_line = "expected key = value or [stream], on one line";

bool is_utf8(Text text) {
  using Decoder = std::codecvt<char32_t, char, std::mbstate_t>;
  std::mbstate_t state{};
  const int valid = std::use_facet<Decoder>(std::locale::classic())
                        .length(state, text.data(), text.data() + text.size(), text.size());
  return static_cast<std::size_t>(valid) == text.size();
}

// Returns the line without its comment, and with plain spaces outside quotes. A quote opens a text
// only at the start of a name or value.
std::string without_comment(Text line) {
  std::string code;
  for (;;) {
    const std::size_t end = line.find_first_of("#\"'");
    code += with_plain_spaces(std::string(line.substr(0, end)));
    if (end == Text::npos || line[end] == '#') return std::string(trim(code));
    const bool opens = trim(code).empty() || trim(code) == "[" || trim(code).back() == '=';
    const std::size_t last = opens ? line.find(line[end], end + 1) : end;
    if (last == Text::npos) fail(Code::argument, "{}: a quote is not closed", bad_line);
    code += line.substr(end, last + 1 - end);
    line.remove_prefix(last + 1);
  }
}

// Returns a name or value without its quotes, if it has any.
std::string unquoted(Text text) {
  text = trim(text);
  if (text.empty()) fail(Code::argument, "{}", bad_line);
  if (text.front() == '[' || text.front() == '{') {
    fail(Code::argument,
         "expected one number, switch or text, on one line; several are joined by +, as in "
         "USR1+TERM, and a stream's settings go under [stream]");
  }
  if (text.front() != '"' && text.front() != '\'') return std::string(text);
  if (text.find(text.front(), 1) != text.size() - 1) fail(Code::argument, "{}", bad_line);
  if (text.front() == '"' && text.find('\\') != Text::npos) {
    fail(Code::argument, "escapes are not read; write the characters themselves, in '...'");
  }
  return std::string(text.substr(1, text.size() - 2));
}

// The two callbacks of inih, which reads the `key = value` lines. They keep the result the same
// however inih was built, and whatever a solver that uses it too has done to its global settings.
struct Reader {
  const OptionFile& file;
  Text unread = file.text;
  int line_number = 0;
  std::string line_end{};  // The rest of the current line, which inih was not given.
  std::optional<std::string> section{};
  Settings found{};
  std::optional<base::Failure> failure{};  // An exception must not pass through inih.

  std::string place() const { return fmt::format("{}:{}", file.path, line_number); }

  // Takes the next line, whatever ends it. It loses its indentation too, which inih would take for
  // the continuation of a value.
  std::string take_line() {
    ++line_number;
    const Text line = unread.substr(0, unread.find_first_of("\r\n"));
    unread.remove_prefix(line.size());
    unread.remove_prefix(unread.substr(0, 2) == "\r\n" ? 2 : unread.substr(0, 1).size());
    if (line.find('\0') != Text::npos) {
      fail(Code::argument, "this is UTF-16, or no text; save it as UTF-8");
    }
    if (line.size() > longest_line) {
      fail(Code::argument, "a line has at most {} bytes", longest_line);
    }
    std::string code = without_comment(line);
    if (!is_utf8(code)) fail(Code::argument, "this is not UTF-8; save it as UTF-8");
    return code;
  }

  // Puts a line in inih's buffer, of `size` bytes.
  void feed(char* buffer, std::size_t size) {
    std::string line = take_line();
    // inih does not report an empty section, and cuts a name at 49 bytes.
    if (!line.empty() && line.front() == '[') {
      if (line.back() != ']') fail(Code::argument, "{}", bad_line);
      section = unquoted(Text(line).substr(1, line.size() - 2));
      found.sections.push_back({place(), *section});
      line.clear();
    }
    // inih gets the line as far as it fits, and up to any character that it may take for a comment
    // or a separator. add() joins the rest to the value.
    const Text start = trim(Text(line).substr(0, std::min(line.find_first_of(";#:", 1), size - 2)));
    line_end = line.substr(start.size());
    *fmt::format_to(buffer, "{}\n", start) = '\0';
  }

  void add(Text key, const char* value_start) {
    if (value_start == nullptr) fail(Code::argument, "{}", bad_line);
    std::string value = value_start + line_end;
    if (value.find_first_not_of("0123456789_") == Text::npos) {  // As in 10_000.
      value.erase(std::remove(value.begin(), value.end(), '_'), value.end());
    }
    std::optional<std::string> stream = section;
    if (const std::size_t dot = key.rfind('.'); dot != Text::npos) {
      stream = (section ? *section + "." : "") + unquoted(key.substr(0, dot));
      found.sections.push_back({place(), *stream});
      key.remove_prefix(dot + 1);
    }
    found.settings.push_back({place(), stream, lower_case(trim(unquoted(key))), unquoted(value)});
  }
};

Settings parse(const OptionFile& file) {
  constexpr Text byte_order_mark = "\xEF\xBB\xBF";
  Reader reader{file};
  if (reader.unread.substr(0, 3) == byte_order_mark) reader.unread.remove_prefix(3);
  const ini_reader feed = [](char* buffer, int size, void* context) -> char* {
    Reader& self = *static_cast<Reader*>(context);
    if (self.failure || self.unread.empty()) return nullptr;
    self.failure = base::attempt([&] { self.feed(buffer, static_cast<std::size_t>(size)); });
    return self.failure ? nullptr : buffer;
  };
  const ini_handler add = [](void* context, const char*, const char* key, const char* value) {
    Reader& self = *static_cast<Reader*>(context);
    self.failure = base::attempt([&] { self.add(key, value); });
    return 1;
  };
  const int bad_line_number = ini_parse_stream(feed, &reader, add, &reader);
  if (bad_line_number < 0) throw std::bad_alloc();
  if (bad_line_number > 0) fail(Code::argument, "{}:{}: {}", file.path, bad_line_number, bad_line);
  if (const auto& failure = reader.failure) {
    fail(failure->code(), "{}: {}", reader.place(), failure->what());
  }
  return std::move(reader.found);
}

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
  Settings parsed = parse(file);
  const bool named_exactly = std::any_of(parsed.sections.begin(), parsed.sections.end(),
                                         [&](const Section& at) { return at.stream == name; });
  const auto mine = [&](const std::string& stream) {
    return named_exactly ? stream == name : lower_case(stream) == lower_case(name);
  };
  Settings found;
  std::set<std::string> named;
  for (const Section& section : parsed.sections) {
    if (!named.insert(section.stream).second) continue;
    found.sections.push_back({section.place, section.stream, mine(section.stream)});
  }
  std::stable_partition(parsed.settings.begin(), parsed.settings.end(),
                        [](const Setting& setting) { return !setting.stream; });
  std::set<std::pair<std::optional<std::string>, std::string>> seen;
  for (Setting& setting : parsed.settings) {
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
