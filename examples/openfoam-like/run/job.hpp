// MPI's lifetime, and what a run prints. Only rank 0 prints.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>

namespace fv {

class Job {
 public:
  Job(int& argc, char**& argv);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  bool prints() const { return rank_ == 0; }

  void say(const std::string& line) const;

  // Prints the first step, the last, and one a second in between.
  void show_progress(std::int64_t step, std::int64_t steps, double time,
                     std::optional<int> pressure_iterations);

  // Collective. Prints the time since the job began.
  void show_total(const std::string& directory) const;

  // Prints the cause and gives the exit status. An error that only this rank may have met aborts
  // the job, since the others would wait for ever.
  int fail(const std::exception& error) const;

 private:
  int hosted_ = 0;  // MPI belongs to a program that runs the case, such as the benchmark.
  int rank_ = 0;
  double started_ = 0;
  double next_progress_ = 0;
};

}  // namespace fv
