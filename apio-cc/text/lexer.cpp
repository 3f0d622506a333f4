#include "text/lexer.hpp"

#include "base/strings.hpp"

namespace apio::cc {
namespace {

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}
bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\0';
}
bool is_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$' ||
         static_cast<unsigned char>(c) >= 0x80;
}

// Yields tokens, and never rests on a line continuation.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : text_(text), at_(past_splices(0)) {}

  // Reads the next token. Returns false at the end.
  bool next(Token& token) {
    token.starts_line = end_ == 0;
    token.spaced = skip_space(token.starts_line);
    if (done()) return false;
    token.begin = at_;
    token.text.clear();
    const char first = take(token);
    if (is_word(first)) {
      while (is_word(peek()) || (is_digit(first) && peek() == '\'' && is_word(peek_second()))) {
        take(token);
      }
      if (peek() == '"' && is_one_of(token.text, "R u8R uR UR LR")) take_raw_string(token);
    } else if (first == '"' || first == '\'') {
      take_literal(token, first);
    } else if (first == '%' && peek() == ':') {
      take(token);
      token.text = "#";
    }
    token.end = end_;
    return true;
  }

 private:
  std::size_t past_splices(std::size_t at) const {
    while (at < text_.size() && text_[at] == '\\') {
      std::size_t end = at + 1;
      while (end < text_.size() && is_blank(text_[end])) ++end;
      if (end == text_.size() || !is_line_end(text_[end])) break;
      at = end + (text_.substr(end, 2) == "\r\n" ? 2 : 1);
    }
    return at;
  }

  bool done() const { return at_ >= text_.size(); }
  char char_at(std::size_t at) const { return at < text_.size() ? text_[at] : '\n'; }
  char peek() const { return char_at(at_); }
  char peek_second() const { return char_at(past_splices(at_ + 1)); }
  void advance() { at_ = past_splices(at_ + 1); }

  char take(Token& token) {
    token.text += peek();
    end_ = at_ + 1;
    advance();
    return token.text.back();
  }

  bool skip_space(bool& starts_line) {
    const std::size_t start = at_;
    while (!done()) {
      if (is_line_end(peek()) || is_blank(peek())) {
        starts_line = starts_line || is_line_end(peek());
        advance();
      } else if (peek() == '/' && peek_second() == '/') {
        while (!is_line_end(peek())) advance();
      } else if (peek() == '/' && peek_second() == '*') {
        advance();
        advance();
        while (!done() && (peek() != '*' || peek_second() != '/')) advance();
        advance();
        advance();
      } else {
        break;
      }
    }
    return at_ != start;
  }

  // An unclosed literal, such as an apostrophe in a dead #if arm, ends with its line.
  void take_literal(Token& token, char quote) {
    while (!is_line_end(peek())) {
      const char c = take(token);
      if (c == quote) return;
      if (c == '\\' && !is_line_end(peek())) take(token);
    }
  }

  void take_raw_string(Token& token) {
    constexpr std::size_t longest_delimiter = 16;
    const std::string_view head = text_.substr(at_ + 1, longest_delimiter + 1);
    const std::size_t open = head.find_first_of("() \\\t\r\n");
    if (open == std::string_view::npos || head[open] != '(') return;
    const std::string closer = ")" + std::string(head.substr(0, open)) + '"';
    const std::size_t close = text_.find(closer, at_ + open + 2);
    if (close == std::string_view::npos) return;
    end_ = close + closer.size();
    token.text += text_.substr(at_, end_ - at_);
    at_ = past_splices(end_);
  }

  std::string_view text_;
  std::size_t at_;
  std::size_t end_ = 0;  // Of the last token.
};

// Watches the tokens go by for what could become _Pragma("apio ..."), or a misspelling of it.
class MacroWatch {
 public:
  void see(const std::string& text, Lexed& lexed) {
    const std::string_view word = text;
    // The word "apio" does not count as a namespace, or as part of a header's name.
    if (after_apio_ && !is_one_of(word, ": / .")) lexed.has_apio_word = true;
    if (after_keyword_ && word == "(") lexed.has_apio_word = true;
    after_apio_ = (word == "apio" && !after_namespace_) || word == "APIO";
    after_keyword_ = word == "FU" || word == "LU";
    after_namespace_ = word == "namespace";
    if (word == "_Pragma") lexed.has_pragma_operator = true;
    if (word.back() == '"') {
      const std::size_t start = word.find_first_not_of(" \t", word.find('"') + 1);
      const std::string_view head = word.substr(std::min(start, word.size()), 5);
      if (head == "apio " || head == "apio\t" || head == "APIO " || includes(word, "FU(") ||
          includes(word, "LU(")) {
        lexed.has_apio_word = true;
      }
    }
  }

 private:
  bool after_apio_ = false;
  bool after_keyword_ = false;
  bool after_namespace_ = false;
};

}  // namespace

Lexed lex(std::string_view text) {
  Lexed lexed;
  Cursor cursor(text);
  MacroWatch watch;
  bool in_hash_line = false;
  for (Token token; cursor.next(token);) {
    watch.see(token.text, lexed);
    if (token.text == "apio_iwrite" || token.text == "iwrite") lexed.names_iwrite = true;
    if (token.text == "apio_begin_step" || token.text == "begin_step") lexed.names_step = true;
    if (token.starts_line) {
      if (in_hash_line) lexed.lines.back().next = token.text;
      in_hash_line = token.text == "#";
      if (in_hash_line) lexed.lines.push_back({token.begin, token.end, {}, {}});
    } else if (in_hash_line) {
      HashLine& line = lexed.lines.back();
      line.end = token.end;
      line.tokens.push_back(token);
      if (line.tokens.size() == 1 && token.text == "define") {
        lexed.lines.pop_back();
        in_hash_line = false;
      }
    }
  }
  watch.see(";", lexed);
  return lexed;
}

std::optional<std::size_t> function_body_at(std::string_view text, std::size_t offset) {
  Cursor cursor(text.substr(offset));
  std::string last;
  bool in_hash_line = false;
  bool has_parameters = false;
  bool initializes = false;  // A constructor's members.
  int depth = 0;
  bool may_hold_equals = false;
  for (Token token; cursor.next(token);) {
    const std::string& word = token.text;
    if (token.starts_line) in_hash_line = word == "#";
    if (in_hash_line) continue;
    if (last.empty() && is_one_of(word, "if for while do switch try return case default { ("))
      break;
    if (depth == 0) {
      if (word == "{" && (!initializes || is_one_of(last, ") }"))) {
        return has_parameters ? std::optional(offset + token.end) : std::nullopt;
      }
      may_hold_equals =
          may_hold_equals || word == "operator" || (word == "template" && last.empty());
      if (is_one_of(word, "; }") || (word == "=" && !may_hold_equals)) break;
      initializes = initializes || (word == ":" && last == ")");
    }
    if (is_one_of(word, "( {")) ++depth;
    if (is_one_of(word, ") }") && --depth == 0) has_parameters = true;
    last = word;
  }
  return std::nullopt;
}

std::set<std::string> words_in(std::string_view text) {
  std::set<std::string> words;
  Cursor cursor(text);
  for (Token token; cursor.next(token);) {
    if (is_word(token.text.front())) words.insert(token.text);
  }
  return words;
}

std::set<std::string> defined_names(std::string_view text) {
  std::set<std::string> names;
  Cursor cursor(text);
  std::vector<std::string> open;  // The word before each open parenthesis.
  std::string word;
  std::string closed;
  for (Token token; cursor.next(token);) {
    if (!closed.empty() && is_one_of(token.text, "{ : - # const noexcept throw try")) {
      names.insert(closed);
    }
    closed.clear();
    if (token.text == "(") open.push_back(word);
    if (token.text == ")" && !open.empty()) {
      closed = std::move(open.back());
      open.pop_back();
    }
    if (is_word(token.text.front())) word = token.text;
    if (word == "operator") names.insert(word);
  }
  return names;
}

std::string without_literals(std::string_view text) {
  std::string tokens;
  Cursor cursor(text);
  for (Token token; cursor.next(token);) {
    const bool literal = is_digit(token.text.front()) || token.text.back() == '"';
    tokens.append(literal ? "0" : token.text).append(" ");
  }
  return tokens;
}

std::string spell(const std::vector<Token>& tokens, std::size_t first, std::size_t last) {
  std::string text;
  for (std::size_t i = first; i < last; ++i) {
    if (i > first && tokens[i].spaced) text += ' ';
    text += tokens[i].text;
  }
  return text;
}

}  // namespace apio::cc
