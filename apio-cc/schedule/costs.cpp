#include "schedule/costs.hpp"

#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "base/report_file.hpp"

namespace apio::cc {
namespace {

using Json = nlohmann::json;

const Json& member(const Json& object, const std::string& key, Json::value_t type) {
  if (!object.contains(key)) throw Failure("it lacks '" + key + "'");
  if (object[key].type() != type) {
    throw Failure("'" + key + "' is not a JSON " + Json(type).type_name());
  }
  return object[key];
}

double figure(const Json& object, const std::string& key) {
  if (!object.contains(key)) throw Failure("it lacks '" + key + "'");
  const Json& value = object[key];
  if (!value.is_number()) throw Failure("'" + key + "' is not a number");
  if (value < 0 || value > 1e30) throw Failure("'" + key + "' is out of range: " + value.dump());
  return value;
}

MeasuredCosts costs_in(const Json& report) {
  MeasuredCosts costs;
  const Json& fields = member(report, "fields", Json::value_t::array);
  const double snapshots = figure(report, "snapshots") + figure(report, "lost");
  for (const Json& field : fields) {
    const std::string name = member(field, "name", Json::value_t::string);
    const double seconds = figure(field, "write_seconds");
    // A field that was added late is in fewer snapshots. Each count is the greatest of any rank,
    // so their sum may also be too large.
    const double writes =
        std::min(snapshots, figure(field, "queued_at_lu") + figure(field, "taken_at_end"));
    if (writes >= 1) costs.write_times[name] = seconds / writes;
  }
  if (report.contains("segments")) {
    const Json& segments = member(report, "segments", Json::value_t::object);
    for (const auto& item : segments.items()) {
      costs.segments[item.key()] = figure(segments, item.key());
    }
  }
  return costs;
}

}  // namespace

MeasuredCosts read_costs(const std::string& report_json_path) {
  MeasuredCosts costs;
  read_report(report_json_path, [&](const Json& report) { costs = costs_in(report); });
  return costs;
}

}  // namespace apio::cc
