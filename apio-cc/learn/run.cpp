#include "learn/run.hpp"

#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "base/report_file.hpp"
#include "text/lexer.hpp"

namespace apio::cc {
namespace {

using Json = nlohmann::json;

// Ranks and steps may each have their own count for one mark.
std::vector<LearnedMark> marks_in(const Json& list, bool are_lus) {
  std::map<std::pair<std::string, unsigned>, LearnedMark> marks;
  for (const Json& each : list.get<Json::array_t>()) {
    const LearnedMark mark{each.at("site"), each.at("nth"), each.at(are_lus ? "of" : "nth")};
    if (mark.nth < 1 || mark.nth > mark.of) throw Failure("a mark's count is out of range");
    LearnedMark& kept = marks.try_emplace({mark.site, mark.of - mark.nth}, mark).first->second;
    if (are_lus ? mark.of > kept.of : mark.nth < kept.nth) kept = mark;
  }
  std::vector<LearnedMark> all;
  all.reserve(marks.size());
  for (const auto& [key, mark] : marks) all.push_back(mark);
  return all;
}

LearnedField field_in(const Json& field) {
  const auto change = [&](const char* key) {
    return LearnedChange{field.at(key).at("in"), field.at(key).at("at")};
  };
  LearnedField read{
      marks_in(field.at("fu"), false), marks_in(field.at("lu"), true), field.at("window"),
      change("first_change"),          change("last_change"),          field.at("changes_in"),
      field.at("ghosts_change_in"),    field.at("has_ghosts"),         field.at("hash_share")};
  if (field.at("lu_at_end").get<bool>()) read.lus.clear();
  if (field.at("no_fu").get<bool>()) {
    read.fus.clear();
    read.window = 0;
  }
  return read;
}

void read_into(LearnedRun& run, const Json& learned) {
  for (const auto& [name, site] : learned.at("sites").get<Json::object_t>()) {
    run.sites[name] = {site.at("hot"), site.at("first"), site.at("last"), site.at("share")};
  }
  for (const auto& [name, field] : learned.at("fields").get<Json::object_t>()) {
    run.fields[name] = field_in(field);
  }
  run.step_begins_after = learned.value("step_begins_after", "");
  for (const Json& source : learned.at("sources").get<Json::array_t>()) {
    run.sources.push_back({source.at("directory"), source.at("file"), source.at("arguments")});
  }
  if (run.sources.empty()) throw Failure("it lists no source");
  if (any_of(run.sources, [](const CompileCommand& source) { return source.words.empty(); }))
    throw Failure("a source has no command");
  std::sort(run.sources.begin(), run.sources.end(),
            [](auto& a, auto& b) { return a.file < b.file; });
  for (const auto& [name, digests] : learned.at("files").get<Json::object_t>()) {
    run.digests[name] = digests.get<std::set<std::string>>();
  }
}

// The length of the folders and the name that two paths end with alike.
std::size_t common_end(const std::string& a, const std::string& b) {
  const auto differs = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first;
  const std::size_t slash = a.find('/', static_cast<std::size_t>(a.rend() - differs));
  return slash == std::string::npos ? 0 : a.size() - slash;
}

std::string shape_of(const std::string& text) {
  return digest(without_literals(text));
}

}  // namespace

std::optional<LearnedRun> read_learned_run(const std::string& report) {
  std::optional<LearnedRun> run;
  read_report(report, [&](const Json& whole) {
    if (whole.contains("learned") && whole["learned"].contains("sources"))
      read_into(run.emplace(), whole["learned"]);
  });
  if (run) run->report = report;
  return run;
}

bool LearnedRun::adopt(const std::string& path, const std::string& contents, bool has_steps) {
  const CompileCommand* likest = &sources.front();
  for (const CompileCommand& source : sources) {
    if (source.file == path) return true;
    if (common_end(source.file, path) > common_end(likest->file, path)) likest = &source;
  }
  const std::size_t common = common_end(likest->file, path);
  if (common == 0 || (!has_steps && digests[base_name(path)].count(contents) == 0)) return false;
  const std::string from = likest->file.substr(0, likest->file.size() - common) + "/";
  const std::string to = path.substr(0, path.size() - common) + "/";
  const auto move = [&](std::string& word) {
    const std::size_t at = (word + "/").find(from);
    if (at != std::string::npos && word.find('/') == at)
      word.replace(at, from.size() - 1, to, 0, to.size() - 1);
  };
  for (CompileCommand& source : sources) {
    move(source.directory);
    move(source.file);
    for (std::string& word : source.words) move(word);
  }
  return true;
}

void LearnedRun::require_same(const std::string& path, const std::string& contents,
                              bool has_sites) const {
  const auto known = digests.find(base_name(path));
  if (known == digests.end() || known->second.count(contents) != 0) return;
  if (!has_sites && is_file(path) &&
      known->second.count(shape_of(Source(path, read_file(path)).text)) != 0)
    return;
  throw Failure("'" + report + "' no longer matches the source: '" + path +
                "' has changed since the measured run. Build with --apio-measure and run again, or "
                "leave out --apio-costs");
}

std::string describe_source(const CompileCommand& source, const std::vector<const File*>& files) {
  Json all = {
      {"source",
       {{"directory", source.directory}, {"file", source.file}, {"arguments", source.words}}}};
  for (const File* file : files) {
    Json& digests = all["files"][base_name(file->path)];
    digests.push_back(file->digest);
    digests.push_back(shape_of(file->source.text));
  }
  return all.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace apio::cc
