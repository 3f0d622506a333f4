#include "wrapper/scan.hpp"

#include <cstdlib>
#include <deque>

#include "text/source.hpp"
#include "wrapper/invocation.hpp"
#include "wrapper/process.hpp"
#include "wrapper/toolchain.hpp"

namespace apio::cc {
namespace {

// Whether the header is one that the scan skips, for speed. Any other is looked for and read.
bool is_standard(const std::string& name) {
  return ends_with(name, "intrin.h") ||
         is_one_of(directory_of(name), "sys/ bits/ gnu/ linux/ asm/ arpa/ netinet/") ||
         is_one_of(name,
                   "assert.h complex.h ctype.h dirent.h dlfcn.h errno.h fcntl.h features.h fenv.h "
                   "float.h getopt.h inttypes.h libgen.h limits.h locale.h malloc.h math.h "
                   "memory.h mpi.h omp.h pthread.h sched.h setjmp.h signal.h stdalign.h stdarg.h "
                   "stdatomic.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h strings.h "
                   "tgmath.h threads.h time.h unistd.h wchar.h wctype.h mpio.h "
                   "algorithm any array atomic bit bitset cassert cctype cerrno cfenv cfloat "
                   "charconv chrono cinttypes climits cmath compare complex concepts "
                   "condition_variable csignal cstdarg cstddef cstdint cstdio cstdlib cstring "
                   "ctime deque exception execution filesystem forward_list fstream functional "
                   "future initializer_list iomanip ios iosfwd iostream istream iterator limits "
                   "list locale map memory mutex new numbers numeric optional ostream queue random "
                   "ranges ratio regex set shared_mutex span sstream stack stdexcept streambuf "
                   "string string_view system_error thread tuple type_traits typeindex typeinfo "
                   "unordered_map unordered_set utility valarray variant vector version");
}

// CMake and pkg-config put MPI's own headers on the command line.
bool is_mpi_installation(const std::string& directory) {
  return is_file(path_in(directory, "mpi-ext.h")) || is_file(path_in(directory, "mpio.h"));
}

// Follows includes by their text, and reads every file that a name could mean. It asks the
// compiler only for what the text cannot tell.
class Scan {
 public:
  Scan(const Command& command, const Argument& input) : command_(command), input_(input) {
    for (const Argument& argument : command.arguments) {
      if (argument.role == Role::search) directories_.push_back(argument.value);
    }
    for (const char* variable : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}) {
      if (const char* value = std::getenv(variable)) append(directories_, split(value, ':'));
    }
  }

  bool finds_directive() {
    const Source source(input_name(input_), read_input(input_));
    preprocessed_ = starts_with(source.text, "# 0 \"") || starts_with(source.text, "# 1 \"");
    if (preprocessed_ && source.headers.empty()) return !source.directives.empty();
    look_at(source);
    for (const Argument& argument : command_.arguments) {
      if (argument.role == Role::macro) {
        look_at(Source("", argument.value.substr(argument.value.find('=') + 1)));
      } else if (argument.role == Role::forced_include) {
        find(argument.value, "./");
      }
    }
    read_queue();
    if (!found() && !has_macro_include_ && !missing_.empty()) search_compiler_directories();
    if (!found() && has_macro_include_) return read_dependencies();
    return found();
  }

  bool has_step() const { return has_step_; }
  bool is_preprocessed() const { return preprocessed_; }

 private:
  bool found() const { return has_directive_ || (has_pragma_operator_ && has_apio_word_); }

  void note(const Source& source) {
    const bool calls_iwrite = source.names_iwrite && !ends_with(source.name, "apio/directives.h");
    const bool is_ours =
        ends_with(source.name, "apio/apio.h") || ends_with(source.name, "apio/apio.hpp");
    has_step_ = has_step_ || (source.names_step && !is_ours);
    has_directive_ = has_directive_ || !source.directives.empty() || calls_iwrite;
    has_pragma_operator_ = has_pragma_operator_ || source.has_pragma_operator;
    has_apio_word_ = has_apio_word_ || source.has_apio_word;
  }

  void look_at(const Source& source) {
    note(source);
    for (const HeaderName& header : source.headers) {
      if (header.use == HeaderName::Use::test) continue;
      if (header.form == HeaderName::Form::macro) {
        has_macro_include_ = true;
      } else if (header.use == HeaderName::Use::include_next) {
        search_further(header.name);
        search(header.name);
      } else {
        find(header.name, header.form == HeaderName::Form::quoted
                              ? path_in(".", directory_of(source.name))
                              : "");
      }
    }
  }

  void find(const std::string& name, const std::string& beside) {
    if ((!beside.empty() || starts_with(name, "/")) && enqueue(path_in(beside, name))) return;
    search(name);
  }

  void search(const std::string& name) {
    if (!searched_.insert(name).second) return;
    bool exists = false;
    for (const std::string& directory : directories_) {
      if (name == "mpi.h" && is_mpi_installation(directory)) continue;
      exists = enqueue(path_in(directory, name)) || exists;
    }
    if (!exists) search_further(name);
  }

  void search_further(const std::string& name) {
    if (is_standard(name)) return;
    missing_.insert(name);
    for (const std::string& directory : hidden_) enqueue(path_in(directory, name));
  }

  // A link to a file has other neighbours than the file, so only the directory is resolved.
  bool enqueue(const std::string& path) {
    if (!is_file(path)) return false;
    const std::string name = path_in(real_path(path_in(".", directory_of(path))), base_name(path));
    if (seen_.insert(name).second) queue_.push_back(name);
    return true;
  }

  void read_queue() {
    for (; !queue_.empty() && !found() && !has_macro_include_; queue_.pop_front()) {
      look_at(Source(queue_.front(), read_file(queue_.front())));
    }
  }

  void search_compiler_directories() {
    const Toolchain toolchain(command_, input_);
    hidden_ = toolchain.quote_directories;
    append(hidden_, toolchain.directories);
    for (const std::string& name : missing_) search_further(name);
    read_queue();
  }

  // Only the preprocessor knows what a macro names. A bare #FU makes it fail.
  bool read_dependencies() {
    Words words = command_.preprocessor();
    for (const Argument& argument : command_.arguments) {
      if (argument.role == Role::forced_include) append(words, argument.words);
    }
    append(words, {"-w", "-M", "-MT", "x", "-x", input_.language, input_.value});
    const std::string text = read_input(input_);
    ProcessResult listing = run(words, Capture::both, &text);
    if (listing.status != 0) return true;
    replace_all(listing.out, "\\\n", " ");
    replace_all(listing.out, "$$", "$");
    replace_all(listing.out, "'", "\\'");
    replace_all(listing.out, "\"", "\\\"");
    const Words files = split_words(listing.out);
    for (std::size_t i = 1; i < files.size() && !found(); ++i) {
      if (!is_file(files[i])) return true;
      std::string content = read_file(files[i]);
      // The preprocessor passed, so any live directive is a pragma.
      if (includes(content, "pragma") || includes(content, "_Pragma") ||
          includes(content, "apio") || includes(content, "begin_step"))
        note(Source(files[i], std::move(content)));
    }
    return found();
  }

  const Command& command_;
  const Argument& input_;
  Words directories_;
  Words hidden_;  // The compiler's whole search path, once it has been asked.
  std::deque<std::string> queue_;
  std::set<std::string> seen_;
  std::set<std::string> searched_;
  std::set<std::string> missing_;  // In none of `directories_`.
  bool has_directive_ = false;
  bool has_step_ = false;
  bool preprocessed_ = false;
  bool has_pragma_operator_ = false;
  bool has_apio_word_ = false;
  bool has_macro_include_ = false;
};

}  // namespace

Sighting scan(const Command& command, const Argument& input) {
  Scan search(command, input);
  const bool directive = search.finds_directive();
  return {directive, search.has_step() || directive, search.is_preprocessed()};
}

}  // namespace apio::cc
