#include "transport/openmp.hpp"

#include <dlfcn.h>
#include <link.h>

#include <memory>
#include <string>
#include <string_view>

// Weak, so that AP-IO needs no OpenMP. They also make a linker export those of a static runtime.
extern "C" {
[[gnu::weak]] int omp_get_proc_bind();
[[gnu::weak]] int omp_get_num_places();
[[gnu::weak]] int omp_get_place_num_procs(int place);
[[gnu::weak]] void omp_get_place_proc_ids(int place, int* cpus);
}

namespace apio::transport {
namespace {

struct Runtime {
  decltype(&omp_get_proc_bind) binds;
  decltype(&omp_get_num_places) count_places;
  decltype(&omp_get_place_num_procs) count_cpus;
  decltype(&omp_get_place_proc_ids) list_cpus;
};

void add_cpus(const Runtime& runtime, std::vector<int>& cpus) {
  if (runtime.binds == nullptr || runtime.count_places == nullptr ||
      runtime.count_cpus == nullptr || runtime.list_cpus == nullptr || runtime.binds() == 0) {
    return;
  }
  for (int place = 0; place < runtime.count_places(); ++place) {
    const std::size_t before = cpus.size();
    cpus.resize(before + runtime.count_cpus(place));
    runtime.list_cpus(place, cpus.data() + before);
  }
}

// Such as libgomp.so.1, libomp.so and libiomp5.so. A Python extension's is not in the global scope.
std::vector<std::string> loaded_runtimes() {
  std::vector<std::string> paths;
  const auto visit = [](dl_phdr_info* info, std::size_t, void* found) {
    const std::string_view path = info->dlpi_name;
    if (path.find("omp", path.rfind('/') + 1) != std::string_view::npos)
      static_cast<std::vector<std::string>*>(found)->emplace_back(path);
    return 0;
  };
  dl_iterate_phdr(visit, &paths);
  return paths;
}

template <class Function>
void look_up(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
}

}  // namespace

std::vector<int> openmp_cpus() {
  std::vector<int> cpus;
  Runtime runtime{omp_get_proc_bind, omp_get_num_places, omp_get_place_num_procs,
                  omp_get_place_proc_ids};
  add_cpus(runtime, cpus);
  for (const std::string& path : loaded_runtimes()) {
    const std::unique_ptr<void, int (*)(void*)> library(
        dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD), dlclose);
    if (!library) continue;
    look_up(library.get(), "omp_get_proc_bind", runtime.binds);
    look_up(library.get(), "omp_get_num_places", runtime.count_places);
    look_up(library.get(), "omp_get_place_num_procs", runtime.count_cpus);
    look_up(library.get(), "omp_get_place_proc_ids", runtime.list_cpus);
    add_cpus(runtime, cpus);
  }
  return cpus;
}

}  // namespace apio::transport
