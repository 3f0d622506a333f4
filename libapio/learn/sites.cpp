#include "learn/sites.hpp"

#include <algorithm>
#include <atomic>
#include <unordered_map>

#include "base/process_wide.hpp"
#include "fields/call_scope.hpp"
#include "learn/learner.hpp"

namespace apio::learn {
namespace {

struct Sites {
  std::mutex mutex;  // Guards the rest.
  std::vector<std::string> names{""};
  std::unordered_map<std::string, std::uint32_t> numbers;
  std::vector<std::string> sources;
  std::vector<Learner*> learners;
  std::string running_segment;
  unsigned rounds = 0;
};

Sites& sites() {
  return base::process_wide<Sites>();
}

// A site that has this number is not heard of. It is 0, as in a new site, while nobody learns.
std::atomic<unsigned> round{0};

void start_round() {
  round.store(sites().learners.empty() ? 0 : ++sites().rounds, std::memory_order_relaxed);
}

// A site in a header or a template has many copies, which all have one name.
std::uint32_t number_of(const std::string& name) {
  const auto [entry, fresh] = sites().numbers.try_emplace(name, sites().names.size());
  if (fresh) sites().names.push_back(name);
  return entry->second;
}

// Returns whether any learner wants to hear of the site again in this round.
bool tell_learners(std::uint32_t site, FieldWatch::Moment kind) {
  bool again = false;
  for (Learner* learner : sites().learners) {
    again = learner->pass(site, kind, sites().learners.size()) || again;
  }
  return again;
}

}  // namespace

SitesLock::SitesLock() : guard_(sites().mutex) {}

void follow(Learner& learner) {
  sites().learners.push_back(&learner);
  start_round();
}

void unfollow(Learner& learner) {
  auto& all = sites().learners;
  all.erase(std::remove(all.begin(), all.end(), &learner), all.end());
  start_round();
}

void note_step_of(const Learner& learner) {
  auto& all = sites().learners;
  const auto gives_up = [&](Learner* other) {
    return other != &learner && !other->keeps_up_with_another_step();
  };
  all.erase(std::remove_if(all.begin(), all.end(), gives_up), all.end());
  start_round();
}

// The solver's code also runs inside AP-IO's calls, as a field's `locate` does.
void probe(apio_site& site) {
  const unsigned now = round.load(std::memory_order_relaxed);
  if (now == 0 || __atomic_load_n(&site.muted_in, __ATOMIC_RELAXED) == now ||
      runtime::CallScope::on_this_thread()) {
    return;
  }
  const runtime::CallScope scope;
  const SitesLock lock;
  if (site.number == 0) site.number = number_of(site.name);
  if (!tell_learners(site.number, FieldWatch::Moment::probe))
    __atomic_store_n(&site.muted_in, now, __ATOMIC_RELAXED);
}

void segment(const char* name) {
  if (round.load(std::memory_order_relaxed) == 0 || runtime::CallScope::on_this_thread()) return;
  const runtime::CallScope scope;
  const SitesLock lock;
  if (!sites().sources.empty()) return;
  std::string& running = sites().running_segment;
  if (name != nullptr) running = name;
  tell_learners(number_of(name != nullptr ? running : "(after " + running + ")"),
                FieldWatch::Moment::segment);
}

void measured_source(const char* json) {
  const runtime::CallScope scope;
  const SitesLock lock;
  sites().sources.emplace_back(json);
}

std::vector<std::string> site_names() {
  const SitesLock lock;
  return sites().names;
}

std::vector<std::string> measured_sources() {
  const SitesLock lock;
  return sites().sources;
}

}  // namespace apio::learn
