#include "reports/page.hpp"

#include <algorithm>
#include <set>

#include "core/process.hpp"
#include "core/serialize.hpp"
#include "core/text.hpp"
#include "reports/bottleneck.hpp"
#include "reports/comparison.hpp"
#include "reports/history.hpp"
#include "reports/study_digest.hpp"

namespace warptune {
std::string_view embedded_page(std::string_view name);
}

namespace warptune::reports {
namespace {

/// The room for each part. The latest studies, and the histories with changes, come first.
constexpr size_t winner_bytes = 3'000'000;
constexpr size_t digest_bytes = 4'000'000;
constexpr size_t least_digest_bytes = 10'000;
constexpr size_t history_bytes = 1'500'000;
constexpr size_t portability_bytes = 500'000;
constexpr size_t most_labels = 300;
constexpr size_t most_causes = 8;
constexpr size_t longest_cause = 200;
constexpr size_t most_devices = 16;

/// Items, until their room is used up.
struct Part {
  size_t room;
  Json::Array items;

  void add(Json item) {
    room -= std::min(room, item.compact().size() + 1);
    items.push_back(std::move(item));
  }
};

struct Entry {
  const db::Study* study;
  Config winner;
  double least_ms;
};

Json winner_row(const db::Database& database, const db::Study& study,
                const std::optional<db::Verdict>& verdict, bool current) {
  const Key& key = study.key;
  Json row =
      Json::Object{{"id", study.id},
                   {"workload", key.workload.name},
                   {"problem", key.problem == Problem{} ? "" : to_text(key.problem)},
                   {"device", key.platform.model},
                   {"setup", join({key.platform.compiler, key.platform.timer, name_of(key.cache)})},
                   {"statuses", to_json(database.count_statuses(study.id))},
                   {"old", !current},
                   {"unchecked", key.workload.check == Check::none}};
  if (!verdict) return row;
  const db::Standing& winner = verdict->winner;
  row.add("config", to_text(winner.trial.config));
  row.add("ms", rounded(winner.time_ms));
  row.add("ties", verdict->ties.size());
  if (verdict->default_ms) row.add("gain", rounded(*verdict->default_ms / winner.time_ms));
  if (const std::optional<db::Profile> profile =
          db::find_profile(database, study.id, winner.trial.config)) {
    row.add("roofline", to_json(roofline_of(*profile)));
    row.add("bottleneck", bottleneck_of(*profile));
  }
  return row;
}

Json details_of(const db::Database& database, const db::Study& study, size_t room) {
  Json details = study_digest(database, study, room);
  std::vector<db::Failures> failures = database.failures(study.id);
  failures.resize(std::min(failures.size(), most_causes));
  details.add("id", study.id);
  details.add("failures", map_to_vector(failures, [](const db::Failures& f) {
                return Json(Json::Array{name_of(f.status), f.count,
                                        f.cause.substr(0, longest_cause), to_text(f.config)});
              }));
  return details;
}

/// For each device's winner, its time on each device over the least there; or its status.
Json portability_of(const db::Database& database, std::vector<Entry> entries) {
  entries.resize(std::min(entries.size(), most_devices));
  return Json::Object{
      {"ids", map_to_vector(entries, [](const Entry& e) { return Json(e.study->id); })},
      {"rows", map_to_vector(entries, [&](const Entry& from) {
         return Json(map_to_vector(entries, [&](const Entry& on) {
           const std::optional<db::StoredTrial> trial =
               database.find_trial(on.study->id, from.winner);
           return !trial                        ? Json()
                  : trial->status == Status::ok ? Json(rounded(trial->time_ms / on.least_ms))
                                                : Json(name_of(trial->status));
         }));
       })}};
}

Json data_of(const db::Database& database, std::vector<db::Study> studies,
             const std::string& prefix) {
  std::set<int64_t> current;
  for (const db::Study& study : db::freshest(studies)) current.insert(study.id);
  std::ranges::sort(studies, std::greater(), [&](const db::Study& s) {
    return std::pair(current.contains(s.id), s.recency);
  });
  Part winners{winner_bytes};
  Part details{digest_bytes};
  std::map<std::string, std::vector<Entry>> problems;
  for (size_t i = 0; i < studies.size() && winners.room > 0; ++i) {
    throw_if_interrupted();
    const db::Study& study = studies[i];
    const std::optional<db::Verdict> verdict = db::verdict_of(database, study);
    winners.add(
        winner_row(database, study, verdict, current.contains(study.id) || !study.has_result));
    if (details.room > least_digest_bytes)
      details.add(details_of(database, study,
                             std::max(least_digest_bytes, details.room / (studies.size() - i))));
    // Recordings of one kernel have hashes of their own.
    const WorkloadId& id = study.key.workload;
    if (verdict && current.contains(study.id))
      problems[join({id.name, to_text(study.key.problem),
                     id.check == Check::recording ? "" : id.source_hash})]
          .push_back({&study, verdict->winner.trial.config, verdict->winner.trial.time_ms});
  }
  Part portability{portability_bytes};
  for (const auto& [name, entries] : problems) {
    if (entries.size() > 1 && portability.room > 0)
      portability.add(portability_of(database, entries));
  }
  std::vector<db::Series> series = db::histories(database, most_labels);
  std::erase_if(series, [&](const db::Series& one) { return !one.key.name.starts_with(prefix); });
  std::vector<History> analysed = analyse_histories(std::move(series), usual_least_effect);
  std::ranges::stable_sort(analysed, {},
                           [](const History& history) { return history.trend.shifts.empty(); });
  Part histories{history_bytes};
  for (History& history : analysed) {
    for (double& ms : history.times_ms) ms = rounded(ms);
    if (histories.room > 0) histories.add(history_json(history));
  }
  return Json::Object{{"version", WARPTUNE_VERSION},
                      {"studyCount", studies.size()},
                      {"historyCount", analysed.size()},
                      {"studies", std::move(winners.items)},
                      {"details", std::move(details.items)},
                      {"portability", std::move(portability.items)},
                      {"histories", std::move(histories.items)}};
}

}  // namespace

double rounded(double value) { return std::strtod(fmt::format("{:.5g}", value).c_str(), nullptr); }

std::string report_page(const db::Database& database, std::vector<db::Study> studies,
                        const std::string& prefix) {
  // Only a `<` can end a script, and JSON has one only inside a string.
  const std::string data =
      replace_all(data_of(database, std::move(studies), prefix).compact(), "<", "\\u003c");
  return fmt::format(fmt::runtime(embedded_page("page.html")),
                     fmt::arg("style", embedded_page("page.css")), fmt::arg("data", data),
                     fmt::arg("chart", embedded_page("chart.min.js")),
                     fmt::arg("widgets", embedded_page("widgets.js")),
                     fmt::arg("script", embedded_page("page.js")));
}

}  // namespace warptune::reports
