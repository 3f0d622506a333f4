// The files as Clang sees them, with a block instead of each directive, and the way back from
// Clang's locations to the user's text.
#pragma once

#include <clang/Basic/SourceManager.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "base/files.hpp"
#include "frontend/parse.hpp"

namespace apio::cc {

struct Position {
  FileId file = 0;
  std::size_t offset = 0;  // In the user's text. Inside a block, that of the nearest operand.
  std::optional<std::size_t> site;
  bool opens_block = false;  // It is the brace of that site's block.
  const Operand* operand = nullptr;
};

class ClangView : public llvm::vfs::ProxyFileSystem {
 public:
  ClangView(const ParseRequest& request, Unit& unit)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()), request_(request), unit_(unit) {
    add(request.name, request.text);
  }

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
    const std::string name = path.str();
    // Clang's stdatomic.h gives way to the next one on the path, but it cannot read GCC's.
    if (base_name(name) == "stdatomic.h" && !starts_with(name, APIO_CLANG_RESOURCES) &&
        is_file(path_in(directory_of(name), "iso646.h"))) {
      return std::make_error_code(std::errc::no_such_file_or_directory);
    }
    auto found = ProxyFileSystem::status(name);
    if (name == request_.name && !(found && found->isRegularFile())) {
      found = llvm::vfs::Status(name, llvm::vfs::getNextVirtualUniqueID(), {}, 0, 0, 0,
                                llvm::sys::fs::file_type::regular_file, llvm::sys::fs::all_read);
    }
    if (!found) unit_.absent.insert(name);
    if (!found || !found->isRegularFile()) return found;
    const auto file = load(name);
    if (!file) return std::make_error_code(std::errc::permission_denied);
    return llvm::vfs::Status::copyWithNewSize(*found, views_[*file].text.size());
  }

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(
      const llvm::Twine& path) override {
    const auto found = status(path);
    if (!found) return found.getError();
    if (!found->isRegularFile()) return ProxyFileSystem::openFileForRead(path);
    return std::make_unique<OpenFile>(*found, views_[ids_.at(path.str())].text);
  }

  std::optional<FileId> id_of(llvm::StringRef name) const {
    const auto found = ids_.find(name.str());
    return found == ids_.end() ? std::nullopt : std::optional(found->second);
  }

  std::optional<Position> locate(const clang::SourceManager& sources,
                                 clang::SourceLocation location) const {
    if (location.isInvalid()) return std::nullopt;
    const auto [buffer, offset] = sources.getDecomposedLoc(sources.getFileLoc(location));
    const auto [known, fresh] = buffers_.try_emplace(buffer);
    if (const auto entry = fresh ? sources.getFileEntryRefForID(buffer) : std::nullopt) {
      known->second = id_of(entry->getNameAsRequested());
    }
    const std::optional<FileId> file = known->second;
    if (!file) return std::nullopt;
    const std::vector<Block>& blocks = views_[*file].blocks;
    const auto next =
        std::partition_point(blocks.begin(), blocks.end(),
                             [at = offset](const Block& each) { return each.begin <= at; });
    if (next == blocks.begin()) return Position{*file, offset, std::nullopt, false, nullptr};
    const Block& block = *std::prev(next);
    if (offset >= block.end) {
      return Position{*file, offset - block.end + block.resumes, std::nullopt, false, nullptr};
    }
    Position position{*file, unit_.directive(unit_.sites[block.site]).begin, block.site,
                      offset == block.brace, nullptr};
    for (const auto& [start, operand] : block.operands) {
      if (offset < start) break;
      position.operand = operand;
      position.offset = operand->offset;
    }
    return position;
  }

 private:
  struct Block {
    std::size_t site = 0;
    std::size_t begin = 0;  // Offsets in Clang's text.
    std::size_t brace = 0;
    std::size_t end = 0;
    std::size_t resumes = 0;  // Where the user's text goes on after it.
    std::vector<std::pair<std::size_t, const Operand*>> operands;
  };

  struct View {
    std::string text;
    std::vector<Block> blocks;
  };

  class OpenFile : public llvm::vfs::File {
   public:
    OpenFile(llvm::vfs::Status status, llvm::StringRef text)
        : status_(std::move(status)), text_(text) {}
    llvm::ErrorOr<llvm::vfs::Status> status() override { return status_; }
    llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& name,
                                                                 int64_t /*size*/,
                                                                 bool /*terminated*/,
                                                                 bool /*is_volatile*/) override {
      return llvm::MemoryBuffer::getMemBuffer(text_, name.str());
    }
    std::error_code close() override { return {}; }

   private:
    llvm::vfs::Status status_;
    llvm::StringRef text_;
  };

  std::optional<FileId> load(const std::string& name) {
    if (const auto known = id_of(name)) return known;
    if (const auto known = id_of(real_path(name))) return ids_[name] = *known;
    const auto buffer = llvm::MemoryBuffer::getFile(name);
    if (!buffer) return std::nullopt;
    return add(name, (*buffer)->getBuffer().str());
  }

  FileId add(const std::string& name, std::string text) {
    const FileId id = unit_.files.size();
    std::string hash = digest(text);
    unit_.files.push_back(
        {Source(name, std::move(text)), real_path(name), std::move(hash), false, {}});
    ids_[name] = ids_[unit_.files[id].path] = id;
    const Source& source = unit_.files[id].source;
    View& view = views_.emplace_back();
    // A promise about a function has its block inside the body, if its own #if arm is live.
    std::multimap<std::size_t, std::size_t> places;
    for (std::size_t index = 0; index < source.directives.size(); ++index) {
      const Directive& directive = source.directives[index];
      places.emplace(directive.begin, unit_.sites.size());
      if (directive.body) places.emplace(*directive.body, unit_.sites.size());
      unit_.sites.push_back({id, index, 0, 0, false, {}});
    }
    std::size_t done = 0;
    for (const auto& [offset, site] : places) {
      const Directive& directive = unit_.directive(unit_.sites[site]);
      const bool in_body = offset != directive.begin;
      const std::string macro = "__apio_met_" + std::to_string(site);
      view.text.append(source.text, done, offset - done);
      done = in_body ? offset : directive.end;
      Block block{site, view.text.size(), std::string::npos, 0, done, {}};
      if (directive.body && !in_body) {
        view.text += "#define " + macro;
      } else {
        view.text += (in_body ? "\n#ifdef " + macro + "\n" : "") + marker(site);
        if (directive.problem.empty()) write_block(directive, block, view.text);
        if (in_body) view.text += "\n#endif" + source.resume_at(done);
      }
      view.text.append(source.line_of(done) - source.line_of(offset), '\n');
      block.end = view.text.size();
      view.blocks.push_back(std::move(block));
    }
    view.text.append(source.text, done);
    return id;
  }

  // Like lower(), but with apio::iwait opened up, so that the AST has the array's type.
  void write_block(const Directive& directive, Block& block, std::string& text) const {
    block.brace = text.size();
    text += "{";
    if (directive.condition) {
      block.operands.emplace_back(text.size(), &*directive.condition);
      text += "if (" + directive.condition->text + ") {}";
    }
    for (const Operand& operand : directive.operands) {
      block.operands.emplace_back(text.size(), &operand);
      if (directive.kind == Directive::Kind::segment) {
        text += "(void)(" + operand.text + ");";
        continue;
      }
      text += request_.cxx ? "::apio_iwait(::apio::detail::array_of((" + operand.text +
                                 "), ::apio::detail::Rank<3>()));"
                           : "apio_iwait((" + operand.text + "));";
    }
    text += "}";
  }

  const ParseRequest& request_;
  Unit& unit_;
  std::deque<View> views_;             // Parallel to the unit's files.
  std::map<std::string, FileId> ids_;  // By each name that a file was asked for, and by its path.
  mutable std::map<clang::FileID, std::optional<FileId>> buffers_;
};

}  // namespace apio::cc
