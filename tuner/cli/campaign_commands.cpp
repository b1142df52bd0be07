// `campaign`, `status` and `merge`: a night's work, and its results in the morning.

#include <algorithm>

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "db/merge.hpp"
#include "reports/status.hpp"
#include "tuner/campaign/slurm.hpp"
#include "tuner/cli/common.hpp"

namespace warptune::cli {
namespace {

namespace fs = std::filesystem;

/// Schedulers count from 0 or from 1, so N stands for 0.
void read_shard(const Arguments& arguments, tuner::CampaignOptions& options) {
  if (!arguments.has("shard")) return;
  const auto numbers =
      map_to_vector(split(arguments.text("shard"), '/'), [](const std::string& text) {
        const Value value = parse_value(text);
        return std::holds_alternative<int64_t>(value) ? std::get<int64_t>(value) : -1;
      });
  if (numbers.size() != 2 || numbers[0] < 0 || numbers[1] < std::max<int64_t>(1, numbers[0]))
    throw InputError("--shard: '{}' is not of the form i/N, with i from 1 to N or from 0 to N - 1",
                     arguments.text("shard"));
  options.shards = numbers[1];
  options.shard = numbers[0] % numbers[1];
}

int submit(const Arguments& arguments, const tuner::CampaignFile& file,
           const tuner::CampaignOptions& options, std::optional<Seconds> until) {
  if (arguments.has("shard") || arguments.has("publish"))
    throw InputError("--slurm chooses --shard and --publish for each task itself");
  const tuner::Submission done = tuner::submit_to_slurm(file, options, until);
  print_result(
      arguments,
      Json::Object{{"array_job", done.array_job},
                   {"merge_job", done.merge_job},
                   {"tasks", done.tasks},
                   {"folder", done.folder}},
      fmt::format(
          "Submitted {} tasks as job {}, and their merge as job {}.\nLogs and snapshots: {}\n",
          done.tasks, done.array_job, done.merge_job, done.folder));
  return exit_fine;
}

int run_campaign(const Arguments& arguments) {
  const auto start = Clock::now();
  tuner::CampaignOptions options{.time = arguments.duration("time"),
                                 .devices = arguments.all("device"),
                                 .jobs = arguments.integer("jobs", 1, 1024),
                                 .database = database_path(arguments),
                                 .publish = arguments.text("publish"),
                                 .command = arguments.words(),
                                 .notify = note};
  options.publish_period = arguments.duration("publish-every").value_or(options.publish_period);
  read_shard(arguments, options);
  if (std::error_code missing; options.publish == options.database ||
                               fs::equivalent(options.publish, options.database, missing))
    throw InputError("--publish {}: that is the database itself", options.publish);
  const tuner::CampaignFile file = tuner::read_campaign(arguments.operand());
  const bool overridden = options.time || arguments.has("until");
  if (!overridden) options.time = file.time;
  const std::string moment = overridden ? arguments.text("until") : file.until;
  const auto until = moment.empty() ? std::nullopt : std::optional(at_place("--until", [&] {
    return tuner::time_until(moment);
  }));
  if (arguments.has("slurm")) return submit(arguments, file, options, until);
  if (options.time) *options.time -= Clock::now() - start;
  if (until) options.time = std::min(*until, options.time.value_or(*until));
  const tuner::CampaignResult result = tuner::run_campaign(file, options);
  const db::Database database(options.publish.empty() ? options.database : options.publish, false);
  std::vector<db::CampaignRecord> shards = db::latest_campaign(database, file.name());
  std::erase_if(shards, [&](const db::CampaignRecord& shard) {
    return shards.size() > 1 && shard.shard != static_cast<int64_t>(options.shard);
  });
  reports::Summary summary = reports::campaign_status(database, shards);
  summary.json.add("new_evaluations", result.trials);
  summary.json.add("busy", result.busy);
  summary.json.add("retired", to_json(result.retirements));
  print_result(
      arguments, summary.json,
      summary.text + join(result.retirements, "\n") + (result.retirements.empty() ? "" : "\n"));
  if (result.interrupted) return exit_interrupted;
  if (summary.failed == 0) return exit_fine;
  return result.retirements.empty() ? exit_finding : exit_environment;
}

int run_status(const Arguments& arguments) {
  const db::Database database(database_path(arguments), false);
  const std::string name = fs::path(arguments.operand()).replace_extension("").filename();
  const std::vector<db::CampaignRecord> shards = db::latest_campaign(database, name);
  if (shards.empty() && !name.empty())
    throw db::NoMatch(fmt::format("the database has no campaign '{}'", name));
  const reports::Summary summary = shards.empty() ? reports::studies_status(database)
                                                  : reports::campaign_status(database, shards);
  print_result(arguments, summary.json, summary.text);
  return exit_fine;
}

int run_merge(const Arguments& arguments) {
  const std::string path = database_path(arguments);
  std::set<std::string> sources;
  for (const std::string& operand : arguments.all("operand")) {
    if (!fs::is_directory(operand)) {
      sources.insert(operand);
      continue;
    }
    for (const fs::path& file : fs::directory_iterator(operand)) {
      if (file.extension() == ".db") sources.insert(file);
    }
  }
  if (sources.empty()) throw InputError("{} has no .db files", arguments.operand());
  for (const std::string& source : sources) db::Database(source, false);
  db::Database database(path, true);
  int64_t added = 0;
  for (const std::string& source : sources)
    added += fs::equivalent(source, path) ? 0 : db::merge(database, source);
  print_result(arguments, Json::Object{{"databases", sources.size()}, {"new_trials", added}},
               fmt::format("{}: {} new trials from {} databases\n", path, added, sources.size()));
  return exit_fine;
}

}  // namespace

Command campaign_command() {
  return {"campaign",
          "FILE.toml",
          "Tune many workloads and sizes on every GPU, under one deadline",
          "warptune campaign nightly.toml --until 07:00",
          {{"time", "DURATION", "end after this long, such as 8h"},
           {"until", "HH:MM", "end at this time of day"},
           {"device", "NAME[:N]", "use these devices (default: all of the best back end)", true},
           {"jobs,j", "N", "compile this many variants at once (default: all cores)"},
           {"slurm", "", "submit it as a job array, and a merge"},
           {"shard", "i/N", "do every Nth problem, from the ith on"},
           {"publish", "FILE",
            "only read the database; work on this host's disk, and write snapshots here"},
           {"publish-every", "DURATION", "the time between snapshots (default: 60s)"},
           database_option()},
          run_campaign};
}

Command status_command() {
  return {"status",
          "[CAMPAIGN]",
          "Show how far a campaign is, its winners and its failures",
          "warptune status nightly",
          {database_option()},
          run_status};
}

Command merge_command() {
  return {"merge",
          "DB...",
          "Add other databases, or a folder of them, to this one",
          "warptune merge a100.db h100.db --db all.db",
          {database_option()},
          run_merge};
}

}  // namespace warptune::cli
