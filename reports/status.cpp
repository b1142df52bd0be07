#include "reports/status.hpp"

#include <algorithm>

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "reports/winner.hpp"

namespace warptune::reports {
namespace {

constexpr double longest_silence_seconds = 180;
constexpr size_t most_causes = 10;

std::string state_of(const db::CampaignRecord& shard) {
  if (!shard.ending.empty()) return shard.ending;
  return shard.silent_seconds < longest_silence_seconds ? "running" : "cut off";
}

/// Zero stands for none.
std::string ratio_text(double ratio) { return ratio > 0 ? fmt::format("{:.2f}x", ratio) : "-"; }
Json ratio_json(double ratio) { return ratio > 0 ? Json(ratio) : Json(); }

Summary jobs_status(const db::Database& database, const std::vector<db::JobRecord>& jobs) {
  std::map<int64_t, db::Study> studies;
  for (db::Study& study : database.studies("")) studies[study.id] = std::move(study);
  Summary status;
  Json::Array items;
  std::vector<std::vector<std::string>> rows = {
      {"job", "device", "state", "trials", "best", "over default", "over last", "config"}};
  std::map<std::string, db::Failures> causes;
  std::string notes;
  for (const db::JobRecord& job : jobs) {
    status.failed += job.state == db::JobState::failed ? 1 : 0;
    Json json =
        job.study == 0 ? Json::Object{{"device", job.device}} : key_json(studies.at(job.study).key);
    int64_t trials = 0;
    for (const auto& [name, count] : database.count_statuses(job.study)) trials += count;
    for (const auto& [name, value] : Json::Object{{"title", job.title},
                                                  {"state", name_of(job.state)},
                                                  {"note", job.note},
                                                  {"evaluations", trials}})
      json.add(name, value);
    rows.push_back({job.title, job.device, name_of(job.state), std::to_string(trials)});
    if (!job.note.empty()) notes += fmt::format("{} on {}: {}\n", job.title, job.device, job.note);
    if (const auto verdict = job.study == 0
                                 ? std::nullopt
                                 : db::verdict_of(database, studies.at(job.study), job.objective)) {
      const db::Study& study = studies.at(job.study);
      const double over_default = verdict->default_ms.value_or(0) / verdict->winner.time_ms;
      const double over_last = job.before_ms / verdict->winner.time_ms;
      json.add("best", winner_json(study, *verdict));
      json.add("gain_over_default", ratio_json(over_default));
      if (over_last > 0) json.add("last_config", to_json(job.before));
      json.add("gain_over_last", ratio_json(over_last));
      append(rows.back(), {format_ms(verdict->winner.time_ms) + (verdict->confirmed ? "" : "?") +
                               (study.key.workload.check == Check::none ? " UNCHECKED" : ""),
                           ratio_text(over_default), ratio_text(over_last),
                           to_text(verdict->winner.trial.config)});
    }
    for (const db::Failures& alike : database.failures(job.study)) {
      const auto [entry, added] =
          causes.try_emplace(name_of(alike.status) + without_numbers(alike.cause), alike);
      if (!added) entry->second.count += alike.count;
    }
    items.push_back(std::move(json));
  }
  std::vector<db::Failures> failures =
      map_to_vector(causes, [](const auto& cause) { return cause.second; });
  std::ranges::stable_sort(failures, std::greater(), &db::Failures::count);
  status.json = Json::Object{{"jobs", items}, {"failures", map_to_vector(failures, failures_json)}};
  status.text = format_table(rows) + (notes.empty() ? "" : "\n" + notes) +
                (failures.empty() ? "" : "\nFailures:\n" + failures_table(failures, most_causes));
  return status;
}

}  // namespace

Summary campaign_status(const db::Database& database,
                        const std::vector<db::CampaignRecord>& shards) {
  std::vector<db::JobRecord> jobs;
  std::string head;
  Json::Array runs;
  for (const db::CampaignRecord& shard : shards) {
    append(jobs, shard.jobs);
    head +=
        fmt::format("{}{} on {}, from {}{}: {}\n", shard.name,
                    shard.shards == 1
                        ? ""
                        : fmt::format(", shard {}/{},",
                                      shard.shard == 0 ? shard.shards : shard.shard, shard.shards),
                    shard.host, shard.started,
                    shard.deadline.empty() ? "" : " until " + shard.deadline, state_of(shard));
    runs.emplace_back(Json::Object{{"shard", shard.shard},
                                   {"shards", shard.shards},
                                   {"host", shard.host},
                                   {"started", shard.started},
                                   {"deadline", shard.deadline},
                                   {"state", state_of(shard)}});
  }
  if (std::ssize(shards) < shards.at(0).shards)
    head += fmt::format("{} of {} shards have left no results here.\n",
                        shards[0].shards - std::ssize(shards), shards[0].shards);
  Summary status = jobs_status(database, jobs);
  status.json.add("campaign", shards[0].name);
  status.json.add("runs", runs);
  status.text.insert(0, head + "\n");
  return status;
}

Summary studies_status(const db::Database& database) {
  return jobs_status(database, map_to_vector(database.studies(""), [&](const db::Study& study) {
                       const bool confirmed = !database.standings(study.id, Objective()).empty();
                       return db::JobRecord{
                           0,
                           title_of(study.key.workload.name, study.key.problem),
                           study.key.platform.model,
                           confirmed ? db::JobState::finished : db::JobState::searching,
                           "",
                           study.id};
                     }));
}

}  // namespace warptune::reports
