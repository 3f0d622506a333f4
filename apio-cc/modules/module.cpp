#include "modules/module.hpp"

#include <cstdlib>

namespace apio::cc {

SourceCommand::SourceCommand(std::string in_directory, const Command& command,
                             const Argument& input)
    : directory(std::move(in_directory)), path(real_path(path_in(directory, input.value))) {
  words = command.preprocessor();
  // A launcher such as ccache changes nothing, but `env` may.
  while (is_one_of(base_name(words.front()), "ccache sccache distcc icecc") && words.size() > 1) {
    words.erase(words.begin());
  }
  for (const Argument& argument : command.arguments) {
    if (argument.role == Role::forced_include) append(words, argument.words);
  }
  if (command.lists_dependencies()) words.emplace_back("-M");
  append(words, {"-x", input.language, input.value});
}

std::string SourceCommand::key() const {
  std::string all = directory;
  for (const std::string& word : words) all.append(1, '\0').append(word);
  // What compilers, and MPI's wrappers, take from the environment.
  for (const std::string& name :
       split("PATH CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH GCC_EXEC_PREFIX OMPI_CC OMPI_CXX "
             "OMPI_CPPFLAGS OMPI_CFLAGS OMPI_CXXFLAGS MPICH_CC MPICH_CXX I_MPI_CC I_MPI_CXX PE_ENV",
             ' ')) {
    const char* value = std::getenv(name.c_str());
    all.append(1, '\0').append(value != nullptr ? value : "");
  }
  return digest(all);
}

std::set<FileId> users_files(const Unit& unit) {
  std::set<FileId> found{0};
  for (const auto& [name, file] : unit.forced) {
    if (!unit.files[file].system) found.insert(file);
  }
  for (const File& file : unit.files) {
    for (const Inclusion& inclusion : file.inclusions) {
      if (!unit.files[inclusion.file].system) found.insert(inclusion.file);
    }
  }
  return found;
}

void read_texts(Module& module) {
  Unit& unit = module.unit;
  // A system header is copied only if it leads to an edit.
  const auto leads_to_users = [&](const File& file) {
    return file.system && any_of(file.inclusions, [&](const Inclusion& inclusion) {
             return !unit.files[inclusion.file].system;
           });
  };
  const bool all = any_of(unit.files, leads_to_users) || any_of(unit.sites, [&](const Site& site) {
                     return unit.files[site.file].system;
                   });
  for (File& file : unit.files) {
    if (file.system && !all) continue;
    const bool given = &file == &unit.files.front() && module.source.text;
    std::string text = given ? *module.source.text : read_file(file.path);
    if (digest(text) != file.digest)
      throw Failure("'" + file.source.name + "' has changed while it was being compiled");
    file.source = Source(file.source.name, std::move(text));
  }
}

std::string description_of(const Module& module) {
  std::vector<const File*> files;
  for (const FileId id : users_files(module.unit)) files.push_back(&module.unit.files[id]);
  return describe_source({module.source.directory, module.source.path, module.source.words}, files);
}

void require_unchanged(const Module& module, const LearnedRun& run) {
  for (const FileId id : users_files(module.unit)) {
    const bool has_sites =
        any_of(module.sites, [&](const ProbeSite& site) { return site.file == id; });
    run.require_same(module.unit.files[id].path, module.unit.files[id].digest, has_sites);
  }
}

}  // namespace apio::cc
