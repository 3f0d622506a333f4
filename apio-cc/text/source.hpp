// A user's file: its text, its directives and includes, and edits to it.
#pragma once

#include "text/directive.hpp"

namespace apio::cc {

struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// Replaces the bytes [begin, end). An insertion has begin == end.
struct Edit {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string text;
  // In place of `text`: this part of the file, with the edits that start in it.
  std::optional<Span> moved = std::nullopt;
};

// The header named by an #include, an #include_next or a __has_include.
struct HeaderName {
  enum class Form : char { quoted, angled, macro };
  enum class Use : char { include, include_next, test };
  Form form = Form::macro;
  Use use = Use::include;
  std::string name;
  std::size_t hash = 0;     // Where its line starts.
  std::size_t keyword = 0;  // Where "include" starts.
  std::size_t begin = 0;    // The name, with its delimiters.
  std::size_t end = 0;
};

class Source {
 public:
  Source() = default;
  Source(std::string file_name, std::string content);

  // The text with `edits` made; only moves may overlap others. An edit that has fewer line ends
  // than the text that it replaces is padded, so later lines keep their numbers.
  std::string edited(std::vector<Edit> edits) const;
  // A #line directive and padding, which give the next character the line and column of `offset`.
  std::string resume_at(std::size_t offset) const;
  // Inserts statements, and keeps the lines' numbers.
  Edit insertion(std::size_t offset, const std::string& code) const;
  std::size_t line_of(std::size_t offset) const;
  std::size_t column_of(std::size_t offset) const;
  // "file:line:column: error: message", then the line and a caret.
  std::string error_at(std::size_t offset, const std::string& message) const {
    return diagnostic_at(offset, "error", message);
  }
  std::string diagnostic_at(std::size_t offset, const std::string& severity,
                            const std::string& message) const;

  std::string name;  // As the real compiler would print it.
  std::string text;  // Without a BOM.
  std::vector<Directive> directives;
  std::vector<HeaderName> headers;
  std::vector<Edit> pragma_once;  // Edits that remove it.
  bool has_pragma_operator = false;
  bool has_apio_word = false;
  bool names_iwrite = false;
  bool names_step = false;

 private:
  std::string edited(const std::vector<Edit>& sorted, Span span, bool whole) const;

  mutable std::vector<std::size_t> line_starts_;
};

}  // namespace apio::cc
