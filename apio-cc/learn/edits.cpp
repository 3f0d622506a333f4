#include "learn/edits.hpp"

namespace apio::cc {

std::string weak_call(const std::string& function, const std::string& arguments) {
  return "APIO_CALL(" + function + ", (" + arguments + "))";
}

SiteCode probes(const std::vector<ProbeSite>& sites) {
  SiteCode code;
  for (std::size_t i = 0; i < sites.size(); ++i)
    code[i] = "APIO_PROBE(" + c_string(sites[i].name) + ")";
  return code;
}

// By site. At one site, a field's FU comes before its LU.
static std::map<std::string, std::string> marks_of(const LearnedRun& run,
                                                   const Amendments& amendments) {
  std::map<std::string, std::string> code;
  for (const auto& [site, field] : amendments.sure_writes) {
    code[site] += weak_call("apio_iwait_field", c_string(field));
  }
  for (const auto& [name, field] : run.fields) {
    if (field.fus.empty() || amendments.taken.count(name) != 0) continue;
    unsigned number = 0;
    const auto arguments = [&, &name = name](const LearnedMark& mark) {
      return c_string(name) + ", " + std::to_string(number++) + "u, " + std::to_string(mark.nth) +
             "u";
    };
    for (const LearnedMark& fu : field.fus)
      code[fu.site] += weak_call("apio_learned_fu", arguments(fu));
    for (const LearnedMark& lu : field.lus) {
      code[lu.site] +=
          weak_call("apio_learned_lu", arguments(lu) + ", " + std::to_string(lu.of) + "u");
    }
  }
  return code;
}

SiteCode learned_marks(const std::vector<ProbeSite>& sites, const LearnedRun& run,
                       const Amendments& amendments) {
  const std::map<std::string, std::string> marks = marks_of(run, amendments);
  SiteCode code;
  if (marks.empty()) return code;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    const ProbeSite& site = sites[i];
    if (const auto found = marks.find(site.name); found != marks.end()) code[i] = found->second;
    if (run.sites.count(site.name) != 0) continue;
    const bool writes = site.may_write && amendments.harmless.count(site.name) == 0;
    if (writes || site.frees_on_return)
      code[i] += weak_call("apio_iwait_field", "APIO_ALL_LEARNED");
  }
  return code;
}

void insert_at_sites(const Unit& unit, const std::vector<ProbeSite>& sites, const SiteCode& code,
                     Edits& edits) {
  std::map<std::pair<FileId, std::size_t>, std::string> braces;  // Nested arms may end together.
  for (const auto& [index, text] : code) {
    const ProbeSite& site = sites[index];
    const Source& source = unit.files[site.file].source;
    edits[site.file].push_back(
        source.insertion(site.offset, site.arm_end != 0 ? "{ " + text : text));
    if (site.arm_end != 0) braces[{site.file, site.arm_end}] += " }";
  }
  for (const auto& [place, closing] : braces) {
    const auto [file, offset] = place;
    edits[file].push_back({offset, offset + 1, unit.files[file].source.text[offset] + closing});
  }
}

void insert_description(const Unit& unit, const std::string& json, Edits& edits) {
  const std::size_t end = unit.files.front().source.text.size();
  edits[0].push_back({end, end,
                      "\n\n__attribute__((constructor)) static void apio_describe_source(void) " +
                          weak_call("apio_measured_source", "__extension__ " + c_string(json)) +
                          "\n"});
}

}  // namespace apio::cc
