// The process's sites, and the learners that hear when the solver passes one. Thread-safe.
#pragma once

#include <apio/directives.h>

#include <mutex>
#include <string>
#include <vector>

namespace apio::learn {

class Learner;

// These are the calls of the same names in apio/directives.h. apio_segment is a site only in a
// program that has no probes.
void probe(apio_site& site);
void segment(const char* name);
void measured_source(const char* json);

// By the sites' numbers. Site 0 is none.
std::vector<std::string> site_names();
// All that measured_source() was given.
std::vector<std::string> measured_sources();

// Holds the mutex that guards the sites, and every Learner that follows them.
class SitesLock {
 public:
  SitesLock();

 private:
  std::lock_guard<std::mutex> guard_;
};

// These three need that mutex.
void follow(Learner& learner);
void unfollow(Learner& learner);
// From here on, every site is heard of again.
void note_step_of(const Learner& learner);

}  // namespace apio::learn
