// The fault sweeps. sweep.hpp drives a small solver (job.hpp) through scenarios (scenario.hpp) on
// a failing file system (faulty_disk.hpp). The ranks' calls (trace.hpp) are replayed on a model
// (disk_model.hpp) that gives what a crash could leave, and oracle.hpp judges each such state.
// Arguments are options for every run; `stage` needs no value, and `kinds` adds every kind of
// field.
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "job.hpp"
#include "support/world.hpp"

namespace apio::test {

// In memory, since the sweeps make some hundred thousand files.
const std::filesystem::path& scratch() {
  static const std::filesystem::path path = [] {
    char name[] = "/dev/shm/apio-faults-XXXXXX";
    if (rank() == 0 && mkdtemp(name) == nullptr) throw std::runtime_error("cannot use /dev/shm");
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, MPI_COMM_WORLD);
    return std::filesystem::path(name);
  }();
  return path;
}

}  // namespace apio::test

int main(int argc, char** argv) {
  using namespace apio::test;
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  unsetenv("APIO_OPTIONS");
  Job& ranks = job();
  for (int i = 1; i < argc; ++i) {
    const std::string option = argv[i];
    if (option == "kinds") {
      with_every_kind() = true;
      continue;
    }
    extra_options() +=
        (option == "stage" ? "stage=" + (scratch() / "stage").string() : option) + ",";
  }

  int status = 0;
  if (rank() == 0) {
    std::printf("If the job dies or hangs, %s names the fault.\n", log_path().c_str());
    status = RUN_ALL_TESTS();
    ranks.dismiss();
    std::filesystem::remove_all(scratch());
  } else {
    ranks.serve();
  }
  MPI_Finalize();
  return status;
}
