#include "intercept/file_calls.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <filesystem>
#include <fstream>

#include "OSspecific.H"
#include "intercept/imports.hpp"

namespace apio::foam {
namespace {

constexpr int none = -1;

// Which argument is a path, and which is the directory that it starts from.
struct PathArgument {
  int path = none;
  int directory = none;
};
constexpr PathArgument plain(int path) {
  return {path, none};
}
constexpr PathArgument at(int directory) {
  return {directory + 1, directory};
}

struct Call {
  const char* name;
  Use use;
  PathArgument first;
  PathArgument second = {};
};

constexpr Call file_calls[] = {
    {"open", Use::any, plain(0)},
    {"open64", Use::any, plain(0)},
    {"__open_2", Use::any, plain(0)},
    {"__open64_2", Use::any, plain(0)},
    {"openat", Use::any, at(0)},
    {"openat64", Use::any, at(0)},
    {"__openat_2", Use::any, at(0)},
    {"__openat64_2", Use::any, at(0)},
    {"creat", Use::any, plain(0)},
    {"creat64", Use::any, plain(0)},
    {"fopen", Use::any, plain(0)},
    {"fopen64", Use::any, plain(0)},
    {"freopen", Use::any, plain(0)},
    {"freopen64", Use::any, plain(0)},
    {"opendir", Use::any, plain(0)},
    {"scandir", Use::any, plain(0)},
    {"scandir64", Use::any, plain(0)},
    {"chdir", Use::any, plain(0)},
    {"realpath", Use::any, plain(0)},
    {"__realpath_chk", Use::any, plain(0)},
    {"truncate", Use::any, plain(0)},
    {"truncate64", Use::any, plain(0)},
    {"chmod", Use::any, plain(0)},
    {"fchmodat", Use::any, at(0)},
    {"utimensat", Use::any, at(0)},
    {"rename", Use::any, plain(0), plain(1)},
    {"renameat", Use::any, at(0), at(2)},
    {"renameat2", Use::any, at(0), at(2)},
    {"link", Use::any, plain(0), plain(1)},
    {"linkat", Use::any, at(0), at(2)},
    {"symlink", Use::any, plain(1)},
    {"symlinkat", Use::any, at(1)},
    {"remove", Use::any, plain(0)},
    {"rmdir", Use::any, plain(0)},
    {"unlink", Use::any, plain(0)},
    {"unlinkat", Use::any, at(0)},
    {"mkdir", Use::make_directory, plain(0)},
    {"mkdirat", Use::make_directory, at(0)},
    {"access", Use::query, plain(0)},
    {"faccessat", Use::query, at(0)},
    {"readlink", Use::query, plain(0)},
    {"readlinkat", Use::query, at(0)},
    {"statfs", Use::query, plain(0)},
    {"statfs64", Use::query, plain(0)},
    {"statvfs", Use::query, plain(0)},
    {"statvfs64", Use::query, plain(0)},
    {"stat", Use::query, plain(0)},
    {"stat64", Use::query, plain(0)},
    {"lstat", Use::query, plain(0)},
    {"lstat64", Use::query, plain(0)},
    {"fstatat", Use::query, at(0)},
    {"fstatat64", Use::query, at(0)},
    {"statx", Use::query, at(0)},
    {"__xstat", Use::query, plain(1)},
    {"__xstat64", Use::query, plain(1)},
    {"__lxstat", Use::query, plain(1)},
    {"__lxstat64", Use::query, plain(1)},
    {"__fxstatat", Use::query, at(1)},
    {"__fxstatat64", Use::query, at(1)},
};

// The calls that start a program. vfork cannot be wrapped, so the three overloads of Foam::system,
// which call it, are intercepted too.
constexpr const char* program_calls[] = {"system", "popen", "fork", "posix_spawn", "posix_spawnp"};
constexpr std::size_t program_call_count = std::size(program_calls) + 3;

// All of these calls take at most six integers or pointers, which travel in registers. So one
// signature can pass any of them on.
using Word = void*;
using Function = Word (*)(Word, ...);

FileWatcher watcher;
pid_t process = 0;  // A forked child has no writer to wait for.
thread_local bool watched = true;
thread_local std::uint64_t calls_seen = 0;

bool is_number(std::string_view name) {
  return name.find_first_not_of("0123456789+-.eE") == std::string_view::npos &&
         name.find_first_of("0123456789") != std::string_view::npos;
}

std::optional<std::string> redirected(int directory, std::string_view path, Use use) {
  for (std::size_t start = 0, end = 0; start < path.size(); start = end + 1) {
    end = std::min(path.find('/', start), path.size());
    if (!is_number(path.substr(start, end - start))) continue;
    const std::string parent(path.substr(0, start));
    struct stat status{};
    if (getpid() != process || fstatat(directory, (parent + ".").c_str(), &status, 0) != 0) break;

    const std::string time(path.substr(start, end - start));
    std::string rest = std::filesystem::path(path.substr(start)).lexically_normal();
    if ((rest + "/").rfind(time + "/", 0) != 0) {
      // The path leaves the time directory again, by "..". That works as it is, unless the time is
      // hidden.
      if (faccessat(directory, (parent + time).c_str(), F_OK, 0) == 0) continue;
      if (!watcher.locate({{status.st_dev, status.st_ino}, time, "", Use::query})) break;
      return redirected(directory, parent + rest, use).value_or(parent + rest);
    }
    rest.erase(0, time.size() + 1);
    if (!rest.empty() && rest.back() == '/') rest.pop_back();
    const bool makes_time = use == Use::make_directory && rest.empty() &&
                            faccessat(directory, (parent + time).c_str(), F_OK, 0) != 0;
    const TimePath found{
        {status.st_dev, status.st_ino}, time, rest, makes_time ? Use::make_time : use};
    if (auto other = watcher.locate(found)) return other;
  }
  return std::nullopt;
}

// Replaces one path among the call's arguments, if need be. `space` owns the new path.
void redirect(std::array<Word, 6>& words, PathArgument argument, Use use, std::string& space) {
  if (!watched || argument.path == none || words[argument.path] == nullptr) return;
  const int directory =
      argument.directory == none
          ? AT_FDCWD
          : static_cast<int>(reinterpret_cast<std::intptr_t>(words[argument.directory]));
  const int error = errno;
  watched = false;
  if (auto other = redirected(directory, static_cast<const char*>(words[argument.path]), use)) {
    space = std::move(*other);
    words[argument.path] = space.data();
  }
  watched = true;
  errno = error;
}

template <std::size_t Row>
struct FileCall {
  static Word call(Word a, Word b, Word c, Word d, Word e, Word f) {
    ++calls_seen;
    std::array words{a, b, c, d, e, f};
    std::string first;
    std::string second;
    redirect(words, file_calls[Row].first, file_calls[Row].use, first);
    redirect(words, file_calls[Row].second, file_calls[Row].use, second);
    return reinterpret_cast<Function>(original)(words[0], words[1], words[2], words[3], words[4],
                                                words[5]);
  }
  static inline void* original = nullptr;
};

Dl_info place_of(const void* code) {
  Dl_info place{};
  dladdr(code, &place);
  return place;
}

template <class Command>
Dl_info place_of_system() {
  int (*const function)(const Command&, bool) = Foam::system;
  return place_of(reinterpret_cast<const void*>(function));
}

template <std::size_t Row>
struct ProgramCall {
  static Word call(Word a, Word b, Word c, Word d, Word e, Word f) {
    // libOpenFOAM itself starts programs only to print a stack trace.
    const void* caller = place_of(__builtin_return_address(0)).dli_fbase;
    if (watched && getpid() == process && caller != place_of_system<std::string>().dli_fbase) {
      watched = false;
      watcher.starting_program();
      watched = true;
    }
    return reinterpret_cast<Function>(original)(a, b, c, d, e, f);
  }
  static inline void* original = nullptr;
};

template <template <std::size_t> class Wrapper, class Name, std::size_t... Rows>
void intercept_rows(const Name& name, std::index_sequence<Rows...> /*rows*/) {
  (intercept(name(Rows), reinterpret_cast<void*>(Wrapper<Rows>::call), &Wrapper<Rows>::original),
   ...);
}

}  // namespace

DirectoryId id_of(const std::string& directory) {
  struct stat status{};
  stat(directory.c_str(), &status);
  return {status.st_dev, status.st_ino};
}

bool watch_file_calls(FileWatcher its_watcher) {
  watcher = its_watcher;
  process = getpid();
  std::vector<const char*> programs(std::begin(program_calls), std::end(program_calls));
  for (const Dl_info& place :
       {place_of_system<std::string>(), place_of_system<Foam::UList<Foam::string>>(),
        place_of_system<Foam::CStringList>()}) {
    if (place.dli_sname == nullptr) return false;
    programs.push_back(place.dli_sname);
  }
  intercept_rows<FileCall>([](std::size_t row) { return file_calls[row].name; },
                           std::make_index_sequence<std::size(file_calls)>());
  intercept_rows<ProgramCall>([&](std::size_t row) { return programs[row]; },
                              std::make_index_sequence<program_call_count>());
  apply_interceptions();

  const std::uint64_t at_first = calls_seen;
  Foam::isDir("/");
  const std::uint64_t after_openfoam = calls_seen;
  const std::ifstream stream("/dev/null");
  return at_first < after_openfoam && after_openfoam < calls_seen;
}

void stop_watching_this_thread() {
  watched = false;
}

}  // namespace apio::foam
