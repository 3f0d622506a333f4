#include "text/source.hpp"

#include <tuple>

#include "base/files.hpp"

namespace apio::cc {

static bool ends_line(std::string_view text, std::size_t at) {
  return text[at] == '\n' || (text[at] == '\r' && text.substr(at + 1, 1) != "\n");
}

static std::size_t count_line_ends(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < text.size(); ++i) count += ends_line(text, i) ? 1 : 0;
  return count;
}

// The header whose name starts at token `first`.
static HeaderName header_at(const std::string& text, const HashLine& line, std::size_t first,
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

Source::Source(std::string file_name, std::string content)
    : name(std::move(file_name)), text(std::move(content)) {
  if (starts_with(text, "\xEF\xBB\xBF")) text.erase(0, 3);
  const Lexed lexed = lex(text);
  has_pragma_operator = lexed.has_pragma_operator;
  has_apio_word = lexed.has_apio_word;
  names_iwrite = lexed.names_iwrite;
  names_step = lexed.names_step;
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
      if (!directive->calls_runtime()) directive->body = function_body_at(text, line.end);
      directives.push_back(std::move(*directive));
    }
  }
}

std::string Source::edited(std::vector<Edit> edits) const {
  // Insertions at one place keep their order.
  std::stable_sort(edits.begin(), edits.end(), [](const Edit& a, const Edit& b) {
    const auto rank = [](const Edit& edit) {
      return std::tuple(edit.begin, !edit.moved, edit.moved ? ~edit.end : edit.end);
    };
    return rank(a) < rank(b);
  });
  return edited(edits, {0, text.size()}, true);
}

std::string Source::edited(const std::vector<Edit>& sorted, Span span, bool whole) const {
  std::string result;
  std::size_t done = span.begin;
  std::size_t moved_until = 0;
  for (const Edit& edit : sorted) {
    if (edit.begin < std::max(span.begin, moved_until) || (edit.begin >= span.end && !whole))
      continue;
    if (edit.moved && !whole && edit.begin == span.begin) continue;
    if (edit.begin < done) throw Failure("two edits overlap in '" + name + "'");
    result.append(text, done, edit.begin - done);
    done = edit.end;
    if (edit.moved) {
      result +=
          resume_at(edit.moved->begin) + edited(sorted, *edit.moved, false) + resume_at(edit.end);
      moved_until = edit.end;
      continue;
    }
    const std::size_t had = line_of(edit.end) - line_of(edit.begin);
    result.append(edit.text).append(had - std::min(had, count_line_ends(edit.text)), '\n');
  }
  return result.append(text, done, span.end - done);
}

std::string Source::resume_at(std::size_t offset) const {
  return "\n#line " + std::to_string(line_of(offset)) + "\n" +
         std::string(column_of(offset) - 1, ' ');
}

// At the start of a line, a '#' may follow, and must stay the first character of its line.
Edit Source::insertion(std::size_t offset, const std::string& code) const {
  return {offset, offset, " " + code + (column_of(offset) == 1 ? resume_at(offset) : "")};
}

std::size_t Source::line_of(std::size_t offset) const {
  if (line_starts_.empty()) {
    line_starts_.push_back(0);
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (ends_line(text, i)) line_starts_.push_back(i + 1);
    }
  }
  return static_cast<std::size_t>(
      std::upper_bound(line_starts_.begin(), line_starts_.end(), offset) - line_starts_.begin());
}

std::size_t Source::column_of(std::size_t offset) const {
  const std::size_t line = line_of(offset);
  return offset - line_starts_[line - 1] + 1;
}

std::string Source::diagnostic_at(std::size_t offset, const std::string& severity,
                                  const std::string& message) const {
  offset = std::min(offset, text.size());
  const std::size_t begin = offset == 0 ? 0 : text.find_last_of("\r\n", offset - 1) + 1;
  const std::string number = std::to_string(line_of(offset));
  std::string indent = text.substr(begin, offset - begin);
  std::replace_if(indent.begin(), indent.end(), [](char c) { return c != '\t'; }, ' ');
  return name + ":" + number + ":" + std::to_string(offset - begin + 1) + ": " + severity + ": " +
         message + "\n  " + number + " | " +
         text.substr(begin, text.find_first_of("\r\n", begin) - begin) + "\n  " +
         std::string(number.size(), ' ') + " | " + indent + "^\n";
}

}  // namespace apio::cc
