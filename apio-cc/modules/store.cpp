#include "modules/store.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "modules/archive.hpp"

namespace apio::cc {

FileLock::FileLock(const std::string& path, bool waits)
    : descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  held_ = flock(descriptor_, waits ? LOCK_EX : LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
  throw_if_interrupted();
}

FileLock::~FileLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

ModuleStore::ModuleStore(const Invocation& invocation, const std::string& home,
                         TemporaryDirectory& scratch)
    : invocation_(invocation),
      scratch_(scratch),
      directory_(path_in(real_path(home), ".apio-cache/")) {
  std::error_code ignored;
  if (!home.empty() && std::filesystem::create_directory(directory_, ignored))
    write_file(directory_ + ".gitignore", "*\n");
  lasts_ = !home.empty() && access(directory_.c_str(), W_OK) == 0;
  if (!lasts_) directory_ = scratch.subdirectory();
  for (const std::string& program : {invocation.frontend, std::string("/proc/self/exe")}) {
    const auto [inode, size, modified, changed] =
        states_.status(program).value_or(FileStates::Status{});
    version_ += std::to_string(size) + " " + std::to_string(modified) + " ";
  }
}

std::string ModuleStore::path_for(const std::string& key, const std::string& extension) const {
  return directory_ + digest(version_ + key) + extension;
}

std::vector<Module*> ModuleStore::get(const std::vector<SourceCommand>& sources) {
  LoweringOrder order{invocation_.include_directory, {}};
  const auto keep = [&](const SourceCommand& source, Module module) {
    module.source = source;
    modules_.emplace(source.key(), std::move(module));
  };
  for (const SourceCommand& source : sources) {
    if (modules_.count(source.key()) != 0) continue;
    const std::string path =
        source.text ? scratch_.subdirectory() + "module" : path_for(source.key(), ".module");
    if (auto stored = load_module(path); stored && stored->stamps.hold(states_)) {
      keep(source, std::move(*stored));
    } else {
      order.sources.emplace_back(source, path);
    }
  }
  if (!order.sources.empty()) {
    const std::string packed = pack_order(order);
    if (run({invocation_.frontend}, Capture::nothing, &packed).status != 0) throw LoweringFailed();
  }
  for (const auto& [source, path] : order.sources) {
    auto stored = load_module(path);
    if (!stored) throw Failure("'" + path + "' has been removed while it was in use");
    keep(source, std::move(*stored));
  }
  std::vector<Module*> found;
  found.reserve(sources.size());
  for (const SourceCommand& source : sources) found.push_back(&modules_.at(source.key()));
  return found;
}

}  // namespace apio::cc
