#include "text/directive.hpp"

#include <cctype>

#include "base/strings.hpp"

namespace apio::cc {
namespace {

std::string upper_case(std::string word) {
  for (char& c : word) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return word;
}

// Whether `word` is `wanted` (upper case) but for letter case and one typing error.
bool is_near(std::string word, std::string wanted) {
  word = upper_case(std::move(word));
  if (word.size() < wanted.size()) word.swap(wanted);
  const auto at = static_cast<std::size_t>(
      std::mismatch(wanted.begin(), wanted.end(), word.begin()).first - wanted.begin());
  if (word.size() != wanted.size()) return word.erase(at, 1) == wanted;
  if (at + 1 >= word.size() || word.substr(at + 1) == wanted.substr(at + 1)) return true;
  std::swap(word[at], word[at + 1]);
  return word == wanted;
}

// "FU", "LU", or nothing if `word` is near neither.
std::string nearest_keyword(const std::string& word) {
  if (is_near(word, "LU") && word.find_first_of("Ll") != std::string::npos) return "LU";
  return is_near(word, "FU") ? "FU" : "";
}

// The word that may follow "#pragma apio" and is near `word`, or nothing.
std::string nearest_pragma(const std::string& word) {
  if (is_near(word, "GHOSTS")) return "ghosts";
  return is_near(word, "SEGMENT") ? "segment" : nearest_keyword(word);
}

// Whether `word` (upper case) has the letters of `wanted` and no others, with at most one doubled.
bool has_letters_of(const std::string& word, const std::string& wanted) {
  return word.size() <= wanted.size() + 1 && word.find_first_not_of(wanted) == std::string::npos &&
         wanted.find_first_not_of(word) == std::string::npos;
}

// Whether the tokens from `first` on are meant for what follows "#pragma" in a directive. A
// compiler ignores a pragma that it does not know, so a near miss would drop an FU in silence. But
// other tools' pragmas must pass, so a word that is only like "apio" needs a keyword after it.
bool is_meant_for_apio(const std::vector<Token>& tokens, std::size_t first) {
  // Up to the operands, in upper case, and parted by any punctuation: ap-io, apio_FU, apio::FU.
  std::vector<std::string> words;
  std::size_t end = first;
  for (; end < tokens.size() && tokens[end].text != "("; ++end) {
    if (tokens[end].text.back() == '"') break;
    for (const std::string& word : split(upper_case(tokens[end].text), '_')) {
      if (!word.empty() && std::isalnum(static_cast<unsigned char>(word.front())) != 0) {
        words.push_back(word);
      }
    }
  }
  if (words.empty()) return false;
  const auto word = [&](std::size_t i) { return i < words.size() ? words[i] : ""; };
  const bool has_operands = end < tokens.size() && tokens[end].text == "(";

  std::string name;
  for (std::size_t i = 0; i < words.size() && name.size() < 4; ++i) {
    name += words[i];
    if (has_letters_of(name, "APIO")) return true;
    if (is_near(name, "APIO") && !nearest_pragma(word(i + 1)).empty()) return true;
    for (const std::string keyword : {"FU", "LU", "GHOSTS", "SEGMENT"}) {
      if (ends_with(name, keyword) && is_near(name.substr(0, name.size() - keyword.size()), "APIO"))
        return true;
    }
  }
  // "apio" is left out, as in "#pragma FU(a)".
  if (has_letters_of(word(0), "FU") || has_letters_of(word(0), "LU")) return true;
  if (is_near(word(0), "GHOSTS") && words.size() == 1 && has_operands) return true;
  if (is_near(word(0), "SEGMENT") && is_one_of(word(1), "READS WRITES")) return true;
  // Another name stands for "apio". The pragmas listed here take any text, and pass.
  return words.size() == 2 && has_operands && is_one_of(tokens[end - 1].text, "FU LU") &&
         !is_one_of(word(0), "MARK REGION ENDREGION MESSAGE WARNING ERROR");
}

struct SyntaxError {
  std::size_t token;
  std::string message;
};

class Parser {
 public:
  explicit Parser(const HashLine& line) : line_(line), tokens_(line.tokens) {}

  // Whether the line is a directive, or looks like a try at one.
  bool recognises() const {
    if (is_near(text(0), "PRAGMA")) return is_meant_for_apio(tokens_, 1);
    return !nearest_keyword(text(0)).empty() || is_near(text(0), "APIO") ||
           is_near(text(0), "PRAGMAAPIO");
  }

  Directive parse() {
    directive_.begin = line_.begin;
    directive_.end = line_.end;
    try {
      const std::size_t first = parse_keyword();
      directive_.kind == Directive::Kind::segment ? parse_effects(first) : parse_clauses(first);
      if (is_one_of(line_.next, "else catch")) {
        throw SyntaxError{0, "a directive cannot stand just before '" + line_.next + "'"};
      }
    } catch (const SyntaxError& problem) {
      directive_.problem = problem.message;
      directive_.problem_offset =
          problem.token < tokens_.size() ? tokens_[problem.token].begin : line_.end;
    }
    return directive_;
  }

 private:
  std::string text(std::size_t i) const { return i < tokens_.size() ? tokens_[i].text : ""; }

  // Sets the directive's kind, and returns the index of the token after its keyword.
  std::size_t parse_keyword() {
    const bool pragma = text(0) == "pragma";
    if (pragma ? text(1) != "apio" : nearest_keyword(text(0)).empty()) {
      throw SyntaxError{pragma ? 1U : 0U,
                        "unknown directive; did you mean '#pragma apio FU(...)' or "
                        "'#pragma apio LU(...)'?"};
    }
    const std::size_t at = pragma ? 2 : 0;
    const std::string prefix = pragma ? "#pragma apio " : "#";
    if (!is_one_of(text(at), pragma ? "FU LU ghosts segment" : "FU LU")) {
      const std::string nearest = pragma ? nearest_pragma(text(at)) : nearest_keyword(text(at));
      throw SyntaxError{at, "unknown directive '" + prefix + text(at) + "'; " +
                                (nearest.empty() ? "expected FU, LU, ghosts or segment"
                                                 : "did you mean '" + prefix + nearest + "'?")};
    }
    using Kind = Directive::Kind;
    directive_.kind = text(at) == "FU"       ? Kind::fu
                      : text(at) == "LU"     ? Kind::lu
                      : text(at) == "ghosts" ? Kind::ghosts
                                             : Kind::segment;
    if (pragma && directive_.kind != Kind::segment && text(at + 1) != "(") {
      throw SyntaxError{at + 1, "expected '(' after " + text(at)};
    }
    return at + 1;
  }

  // Any number of reads(...) and writes(...), in any order.
  void parse_effects(std::size_t first) {
    for (const char* wanted : {"reads", "writes"}) {
      directive_.reads = directive_.operands.size();
      for (std::size_t at = first; at < tokens_.size();) {
        if (!is_one_of(text(at), "reads writes") || text(at + 1) != "(") {
          throw SyntaxError{at, "expected 'reads(...)' or 'writes(...)'"};
        }
        const std::size_t end = past(at + 1);
        if (text(at) == wanted && end > at + 3) parse_operands(at + 1, end);
        at = text(end) == "," ? end + 1 : end;
      }
    }
  }

  void parse_clauses(std::size_t first) {
    std::size_t last = first;
    if (text(0) == "pragma") {
      last = past(first);
    } else {
      while (last < tokens_.size() && text(last) != "if") last = past(last);
    }
    parse_operands(first, last);
    if (text(last) == "if" && directive_.calls_runtime()) {
      if (text(last + 1) != "(" || text(last + 2) == ")") {
        throw SyntaxError{last + 1, "expected '(condition)' after 'if'"};
      }
      const std::size_t end = past(last + 1);
      directive_.condition = operand(last + 2, end - 1);
      last = end;
    }
    if (last < tokens_.size())
      throw SyntaxError{last, "unexpected '" + text(last) + "' in directive"};
  }

  // Parentheses around a list are dropped: as an expression it would mean its last operand alone.
  void parse_operands(std::size_t first, std::size_t last) {
    std::vector<std::pair<std::size_t, std::size_t>> lists{{first, last}};
    while (!lists.empty()) {
      const auto [begin, end] = lists.back();
      lists.pop_back();
      std::size_t comma = begin;
      for (; comma < end && text(comma) != ","; comma = past_operand_part(comma, end)) {
        if (text(comma) == ";") throw SyntaxError{comma, "unexpected ';' in directive"};
      }
      if (comma == begin) throw SyntaxError{begin, "expected a field's array"};
      if (comma < end) lists.emplace_back(comma + 1, end);
      if (text(begin) == "(" && past(begin) == comma) {
        lists.emplace_back(begin + 1, comma - 1);
      } else {
        directive_.operands.push_back(operand(begin, comma));
      }
    }
  }

  Operand operand(std::size_t first, std::size_t last) const {
    return {tokens_[first].begin, spell(tokens_, first, last)};
  }

  // An array is never the result of a comparison, so a '<' that is closed opens a template's list.
  std::size_t past_operand_part(std::size_t first, std::size_t last) const {
    if (text(first) != "<") return past(first);
    int depth = 0;
    for (std::size_t i = first; i < last && text(i) != "?"; i = past(i)) {
      if (text(i) == "<") ++depth;
      if (text(i) == ">" && text(i - 1) != "-" && --depth == 0) return i + 1;
    }
    return first + 1;
  }

  // The token after `first`, or after the bracket that closes it.
  std::size_t past(std::size_t first) const {
    std::string closers;
    std::size_t i = first;
    do {
      if (i == tokens_.size())
        throw SyntaxError{i, std::string("expected '") + closers.back() + "'"};
      const std::string& word = tokens_[i].text;
      const std::size_t opener = std::string_view("([{").find(word.front());
      if (opener != std::string_view::npos) {
        closers += ")]}"[opener];
      } else if (is_one_of(word, ") ] }")) {
        if (!ends_with(closers, word))
          throw SyntaxError{i, "unexpected '" + word + "' in directive"};
        closers.pop_back();
      } else if (is_one_of(word.substr(0, 1), "\" '") &&
                 (word.size() == 1 || word.back() != word.front())) {
        throw SyntaxError{i, "unclosed quote in directive"};
      }
      ++i;
    } while (!closers.empty());
    return i;
  }

  const HashLine& line_;
  const std::vector<Token>& tokens_;
  Directive directive_;
};

}  // namespace

std::optional<Directive> parse_directive(const HashLine& line) {
  Parser parser(line);
  if (!parser.recognises()) return std::nullopt;
  return parser.parse();
}

std::string lower(const Directive& directive, bool cxx) {
  if (!directive.calls_runtime()) return "";
  const std::string function = std::string(cxx ? "::apio::" : "apio_") +
                               (directive.kind == Directive::Kind::fu ? "iwait" : "iwrite");
  std::string block = "{ ";
  for (const Operand& operand : directive.operands) block += function + "(" + operand.text + "); ";
  block += "}";
  return directive.condition ? "{ if (" + directive.condition->text + ") " + block + " }" : block;
}

}  // namespace apio::cc
