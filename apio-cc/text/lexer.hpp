// Finds the preprocessor lines of a C or C++ file, in live and dead #if arms alike.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace apio::cc {

struct Token {
  std::size_t begin = 0;  // Byte offsets in the file.
  std::size_t end = 0;
  std::string text;  // Without line continuations. Punctuation comes one character at a time.
  bool starts_line = false;  // It is the first of a logical line.
  bool spaced = false;       // After white space or a comment.
};

// A logical line that starts with '#'.
struct HashLine {
  std::size_t begin = 0;      // The '#'.
  std::size_t end = 0;        // The end of its last token.
  std::vector<Token> tokens;  // After the '#'.
  std::string next;           // The first token of the next line.
};

struct Lexed {
  std::vector<HashLine> lines;  // #define is left out.
  // A macro can spell a directive only with both of these: _Pragma, and a bare "apio" or an "FU(".
  bool has_pragma_operator = false;
  bool has_apio_word = false;
  bool names_iwrite = false;  // It may call apio_iwrite or apio::iwrite, which are LUs too.
  bool names_step = false;    // It may begin a step.
};

// Accepts any bytes. Knows comments, literals, continuations and all three line endings.
Lexed lex(std::string_view text);

// The offset after the '{', if the code from `offset` on looks like a function's definition.
std::optional<std::size_t> function_body_at(std::string_view text, std::size_t offset);

// The identifiers, outside comments and literals.
std::set<std::string> words_in(std::string_view text);

// The names of the functions that the text seems to define. Any operator is listed as "operator".
std::set<std::string> defined_names(std::string_view text);

// The tokens, without comments, and with every number and string alike.
std::string without_literals(std::string_view text);

// The text of tokens [first, last), with one space wherever the source has any.
std::string spell(const std::vector<Token>& tokens, std::size_t first, std::size_t last);

}  // namespace apio::cc
