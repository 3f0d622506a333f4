// What every case's main() does: read the flags, open the streams, simulate, and end in good order.
#pragma once

#include <exception>

#include "core/error.hpp"
#include "run/job.hpp"
#include "run/run.hpp"
#include "run/settings.hpp"

namespace fv {

// Gives the exit status.
template <class CaseSetup, void (&simulate)(const CaseSetup&, Run&)>
int run_case(int argc, char** argv) {
  Job job(argc, argv);
  try {
    CaseSetup setup;
    const auto settings = parse_flags(argc, argv, setup.usage(), job.prints());
    if (!settings) return 0;
    Run run(*settings, setup, job);
    try {
      simulate(setup, run);
    } catch (const Error&) {
      run.close();  // The snapshots that led up to a divergence are worth keeping.
      throw;
    } catch (const apio::Error&) {
      run.close();  // So are those of one stream when the other fails.
      throw;
    }
    run.close();
    job.show_total(settings->output);
    return 0;
  } catch (const std::exception& error) {
    return job.fail(error);
  }
}

}  // namespace fv
