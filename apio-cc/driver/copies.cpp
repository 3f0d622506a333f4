#include "driver/copies.hpp"

#include <filesystem>

namespace apio::cc {
namespace {

constexpr const char* preamble = "#include <apio/directives.h>\n";

using FileSet = std::set<FileId>;

std::string line_directive(std::size_t line, const Source& source) {
  return "#line " + std::to_string(line) + " " + c_string(source.name) + "\n";
}

std::vector<Inclusion> inclusions_at(const File& file, const HeaderName& header) {
  std::vector<Inclusion> found = file.inclusions;
  erase_if(found, [&](const Inclusion& each) { return each.offset != header.hash; });
  return found;
}

// The edited files and those that include them. With `neighbours`, also the files that those find
// in their own directory by a relative path: reached by an absolute one, they would change their
// __FILE__.
FileSet affected(const Unit& unit, const Edits& edits, bool neighbours) {
  FileSet files;
  for (const auto& [id, list] : edits) files.insert(id);
  if (!files.empty()) files.insert(0);
  for (std::size_t before = 0; before != files.size();) {
    before = files.size();
    for (FileId id = 0; id < unit.files.size(); ++id) {
      for (const Inclusion& inclusion : unit.files[id].inclusions) {
        if (files.count(inclusion.file) != 0) files.insert(id);
        if (neighbours && inclusion.beside && files.count(id) != 0 &&
            !starts_with(unit.files[inclusion.file].source.name, "/")) {
          files.insert(inclusion.file);
        }
      }
    }
  }
  return files;
}

// The path as the operand of #include, which has no escapes but a choice of two delimiters.
std::string header_name(const std::string& path) {
  const std::string absolute = std::filesystem::absolute(path);
  if (absolute.find_first_of("\"\n") == std::string::npos) return '"' + absolute + '"';
  if (absolute.find_first_of(">\n") == std::string::npos) return '<' + absolute + '>';
  throw Failure("no #include can name '" + absolute + "'");
}

// The edit that keeps `header` meaning the same file, or that file's copy, from another directory.
std::optional<Edit> redirect(const Unit& unit, const File& file, const HeaderName& header,
                             const std::map<FileId, std::string>& copies) {
  std::set<std::string> targets;  // Empty where the search path finds it from anywhere.
  for (const Inclusion& inclusion : inclusions_at(file, header)) {
    const auto copy = copies.find(inclusion.file);
    const bool relative = inclusion.beside || header.use == HeaderName::Use::include_next;
    const std::string original = relative ? unit.files[inclusion.file].source.name : "";
    targets.insert(copy != copies.end() ? copy->second : original);
  }
  if (targets.size() > 1) {
    throw Failure("\n" + file.source.error_at(
                             header.begin,
                             "this #include names a different file each time, so apio-cc cannot "
                             "redirect it; move it to a file that leads to no directive"));
  }
  // Clang entered no file for a __has_include, or for a line in an arm that it skipped.
  const std::string sibling = path_in(directory_of(file.source.name), header.name);
  if (targets.empty() && header.form == HeaderName::Form::quoted &&
      header.use != HeaderName::Use::include_next && is_file(sibling)) {
    const auto copy = std::find_if(copies.begin(), copies.end(), [&](const auto& entry) {
      return unit.files[entry.first].path == real_path(sibling);
    });
    targets.insert(copy != copies.end() ? copy->second : sibling);
  }
  if (targets.empty() || targets.begin()->empty()) return std::nullopt;
  const std::string name = header_name(*targets.begin());
  if (header.use == HeaderName::Use::include_next) {
    return Edit{header.keyword, header.end, "include " + name};
  }
  return Edit{header.begin, header.end, name};
}

class Flattener {
 public:
  Flattener(const Unit& unit, const Edits& edits)
      : unit_(unit), edits_(edits), files_(affected(unit, edits, false)) {}

  bool changes(FileId id) const { return files_.count(id) != 0; }

  std::string text_of(FileId id) {
    const File& file = unit_.files[id];
    std::vector<Edit> edits = edits_[id];
    if (id != 0) append(edits, file.source.pragma_once);
    open_.insert(id);
    for (const HeaderName& header : file.source.headers) {
      const auto& inclusions = inclusions_at(file, header);
      if (!inclusions.empty() && changes(inclusions.front().file)) {
        const Inclusion& inclusion = inclusions.front();
        std::string text;
        if (inclusion.entered && open_.count(inclusion.file) == 0) {
          text = text_of(inclusion.file) + "\n" +
                 line_directive(file.source.line_of(header.end), file.source);
        }
        edits.push_back({header.hash, header.end, text});
      } else if (const auto edit = id == 0 ? std::nullopt : redirect(unit_, file, header, {})) {
        edits.push_back(*edit);
      }
    }
    open_.erase(id);
    return line_directive(1, file.source) + file.source.edited(edits);
  }

 private:
  const Unit& unit_;
  Edits edits_;
  FileSet files_;
  FileSet open_;
};

}  // namespace

std::map<FileId, std::string> write_copies(const Unit& unit, Edits edits,
                                           TemporaryDirectory& directory) {
  // Each is alone in its directory, so that no include finds a copy by accident. The compiler
  // names its outputs after the source.
  std::map<FileId, std::string> copies;
  for (const FileId id : affected(unit, edits, true)) {
    const std::string name = base_name(unit.files[id].source.name);
    copies[id] = directory.subdirectory() + (name == "<stdin>" ? "-" : name);
  }
  for (const auto& [id, path] : copies) {
    const File& file = unit.files[id];
    std::vector<Edit>& all = edits[id];
    const bool root =
        id == 0 || any_of(unit.forced, [id = id](auto& entry) { return entry.second == id; });
    for (const HeaderName& header : file.source.headers) {
      if (const auto edit = redirect(unit, file, header, copies)) all.push_back(*edit);
    }
    write_file(path, std::string(root ? preamble : "") +
                         (file.system ? "#pragma GCC system_header\n" : "") +
                         line_directive(1, file.source) + file.source.edited(all));
  }
  return copies;
}

std::string flatten(const Unit& unit, const Edits& edits) {
  if (edits.empty()) return unit.files.front().source.text;
  Flattener flattener(unit, edits);
  std::string text = preamble;
  for (const auto& [name, id] : unit.forced) {
    if (flattener.changes(id)) text += flattener.text_of(id) + "\n";
  }
  return text + flattener.text_of(0);
}

}  // namespace apio::cc
