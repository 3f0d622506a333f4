#include "text/source.hpp"

#include <algorithm>
#include <map>

#include "text/files.hpp"

namespace apio::cc {
namespace {

std::size_t count_line_ends(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && text.substr(i + 1, 1) != "\n")) ++count;
  }
  return count;
}

// The header whose name starts at token `first`.
HeaderName header_at(const std::string& text, const HashLine& line, std::size_t first,
                     HeaderName::Use use) {
  const Token& token = line.tokens[first];
  HeaderName header{HeaderName::Form::macro,   use,         "",      line.begin,
                    line.tokens.front().begin, token.begin, line.end};
  if (token.text.size() > 1 && token.text.front() == '"') {
    header.form = HeaderName::Form::quoted;
    header.name = token.text.substr(1, token.text.size() - 2);
    header.end = token.end;
  } else if (const std::size_t close = text.find_first_of(">\r\n", token.end);
             token.text == "<" && close != std::string::npos && text[close] == '>') {
    header.form = HeaderName::Form::angled;
    header.name = text.substr(token.end, close - token.end);
    header.end = close + 1;
  }
  return header;
}

}  // namespace

Source::Source(std::string file_name, std::string content)
    : name(std::move(file_name)), text(std::move(content)) {
  if (starts_with(text, "\xEF\xBB\xBF")) text.erase(0, 3);
  const Lexed lexed = lex(text);
  has_pragma_operator = lexed.has_pragma_operator;
  has_apio_word = lexed.has_apio_word;
  for (const HashLine& line : lexed.lines) {
    const std::vector<Token>& tokens = line.tokens;
    if (tokens.empty()) continue;
    const std::string& keyword = tokens.front().text;
    if (tokens.size() > 1 && is_one_of(keyword, "include import include_next")) {
      headers.push_back(header_at(
          text, line, 1,
          keyword == "include_next" ? HeaderName::Use::include_next : HeaderName::Use::include));
    } else if (is_one_of(keyword, "if elif")) {
      for (std::size_t i = 1; i + 2 < tokens.size(); ++i) {
        if (tokens[i].text != "__has_include" || tokens[i + 1].text != "(") continue;
        headers.push_back(header_at(text, line, i + 2, HeaderName::Use::test));
      }
    } else if (tokens.size() == 2 && keyword == "pragma" && tokens[1].text == "once") {
      pragma_once.push_back({line.begin, line.end, ""});
    } else if (auto directive = parse_directive(line)) {
      directives.push_back(std::move(*directive));
    }
  }
}

std::string Source::edited(std::vector<Edit> edits) const {
  // Insertions at one place keep their order.
  std::multimap<std::pair<std::size_t, std::size_t>, Edit> sorted;
  for (Edit& edit : edits) {
    const std::pair place(edit.begin, edit.end);
    sorted.emplace(place, std::move(edit));
  }
  std::string result;
  std::size_t done = 0;
  for (const auto& [place, edit] : sorted) {
    if (edit.begin < done) throw Failure("two edits overlap in '" + name + "'");
    result.append(text, done, edit.begin - done).append(edit.text);
    const std::size_t had =
        count_line_ends(std::string_view(text).substr(edit.begin, edit.end - edit.begin));
    result.append(had - std::min(had, count_line_ends(edit.text)), '\n');
    done = edit.end;
  }
  return result.append(text, done);
}

std::size_t Source::line_of(std::size_t offset) const {
  return 1 + count_line_ends(std::string_view(text).substr(0, offset));
}

std::string Source::diagnostic_at(std::size_t offset, const std::string& severity,
 const std::string& message) const {
  offset = std::min(offset, text.size());
  const std::size_t begin = offset == 0 ? 0 : text.find_last_of("\r\n", offset - 1) + 1;
  const std::string number = std::to_string(line_of(offset));
  std::string indent = text.substr(begin, offset - begin);
  std::replace_if(indent.begin(), indent.end(), [](char c) { return c != '\t'; }, ' ');
  return name + ":" + number + ":" + std::to_string(offset - begin + 1) + ": " + severity + ": " + message +
         "\n  " + number + " | " + text.substr(begin, text.find_first_of("\r\n", begin) - begin) +
         "\n  " + std::string(number.size(), ' ') + " | " + indent + "^\n";
}

}  // namespace apio::cc
