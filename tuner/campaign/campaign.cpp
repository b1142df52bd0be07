#include "tuner/campaign/campaign.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "db/merge.hpp"
#include "db/recording.hpp"
#include "reports/winner.hpp"
#include "tuner/campaign/scheduler.hpp"
#include "tuner/device/discovery.hpp"
#include "tuner/run/progress.hpp"

namespace warptune::tuner {
namespace {

namespace fs = std::filesystem;

constexpr Seconds sign_of_life_period{10};

/// Lays out a campaign's jobs on the devices of this host.
class Planner {
 public:
  Planner(const CampaignFile& file, const CampaignOptions& options)
      : file_(file), options_(options) {
    if (!std::ranges::all_of(file.entries, db::is_recording, &Entry::target)) find_cards();
    size_t position = 0;
    for (const Entry& entry : file.entries) {
      std::vector<std::pair<Problem, double>> share;
      std::ranges::copy_if(entry.problems, std::back_inserter(share), [&](const auto&) {
        return position++ % options.shards == options.shard;
      });
      if (share.empty()) continue;
      at_place(entry.place, [&] {
        db::is_recording(entry.target) ? add_replay(entry, share) : add_workload(entry, share);
      });
    }
  }

  std::vector<Pool> pools;
  /// For the first pools.
  std::vector<Device> devices;
  /// Must be set before a job opens.
  db::Database* database = nullptr;

 private:
  /// Cards of one model share a pool. Each gets two lanes at least, so that it need not wait for a
  /// compiler.
  void find_cards() {
    std::vector<std::string> names = options_.devices.empty() ? file_.devices : options_.devices;
    if (names.empty()) names = {""};
    std::map<std::string, std::vector<DeviceInfo>> by_model;
    std::set<std::string> seen;
    for (const std::string& name : names) {
      for (const DeviceInfo& card : find_devices(name)) {
        const Platform& platform = card.platform;
        if (seen.insert(card.name()).second)
          by_model[fmt::format("{} {} {} {}", platform.backend, platform.model,
                               platform.multiprocessors, platform.memory_bytes)]
              .push_back(card);
      }
    }
    for (const auto& [model, cards] : by_model) {
      const size_t share =
          (options_.jobs.value_or(usual_jobs(cards[0])) + seen.size() - 1) / seen.size();
      const size_t lanes =
          cards.size() * std::max<size_t>(share, cards[0].cpu || options_.jobs ? 1 : 2);
      devices.emplace_back(cards, lanes);
      pools.push_back({lanes, cards.size(), cards[0].cpu});
      options_.notify(fmt::format("using {}: {}",
                                  join(map_to_vector(cards, std::mem_fn(&DeviceInfo::name))),
                                  cards[0].platform.model));
    }
  }

  TuneOptions tune_options(const Entry& entry) const {
    TuneOptions options = entry.options;
    options.time = options_.time;
    options.run.notify = options_.notify;
    options.target = entry.target;
    options.source = entry.source;
    options.database = options_.database;
    options.command = options_.command;
    return options;
  }

  JobPlan& add_job(size_t pool, const std::string& title, const std::string& model,
                   const Entry& entry, double weight, bool pilot) {
    return pools[pool].jobs.emplace_back(JobPlan{
        {.number = ++jobs_, .title = title, .device = model, .objective = entry.options.objective},
        weight,
        pilot});
  }

  void add_replay(const Entry& entry, const std::vector<std::pair<Problem, double>>& problems) {
    const auto [name, model] = db::recording_names(entry.target);
    const auto [pool, added] = replay_pools_.try_emplace(model, pools.size());
    if (added) pools.push_back({file_.replay_devices, file_.replay_devices});
    for (const auto& [problem, weight] : problems) {
      add_job(pool->second, reports::title_of(name, problem), model, entry, weight, false).open =
          [this, &entry, problem = problem] {
            const TuneOptions options = tune_options(entry);
            return OpenSearch{nullptr, std::make_unique<Tuning>(
                                           subject_from_recording(entry.target, problem, options),
                                           *database, options)};
          };
    }
  }

  void add_workload(const Entry& entry, const std::vector<std::pair<Problem, double>>& problems) {
    const auto sample =
        kernels::open_workload(entry.target, entry.source, [](const std::string&) {});
    const kernels::Preferences preferences = sample->preferences();
    bool placed = false;
    for (size_t pool = 0; pool < devices.size(); ++pool) {
      if (preferences.language && preferences.language != devices[pool].info().language) continue;
      placed = true;
      const bool other_compiler =
          (entry.device.compiler.empty() ? preferences.compiler : entry.device.compiler) == "nvcc";
      const Device device = devices[pool].configured([&](const DeviceInfo& card) {
        return configure(other_compiler ? find_device(card.name(), "nvcc") : card, entry.device,
                         preferences);
      });
      require_timer(device.info());
      TuneOptions options = tune_options(entry);
      options.cache = entry.cache.value_or(usual_cache(device.info(), preferences));
      for (const auto& [problem, weight] : problems) {
        add_job(pool, reports::title_of(sample->name(), problem), device.info().platform.model,
                entry, weight, &problem == &problems[0].first)
            .open = [this, &entry, device, options, problem = problem] {
          struct Storage {
            Device device;
            std::unique_ptr<kernels::Workload> workload;
          };
          const auto storage = std::make_shared<Storage>(Storage{
              device, kernels::open_workload(entry.target, entry.source, options.run.notify)});
          return OpenSearch{
              storage, std::make_unique<Tuning>(
                           subject_on_device(*storage->workload, problem, storage->device, options),
                           *database, options)};
        };
      }
    }
    if (!placed)
      throw InputError("{} is for {}, which none of the campaign's devices is; add it to `devices`",
                       sample->name(), name_of(*preferences.language));
  }

  const CampaignFile& file_;
  const CampaignOptions& options_;
  std::map<std::string, size_t> replay_pools_;
  int64_t jobs_ = 0;
};

/// Never opens a shared file with SQLite: each is first copied, as bytes, to this host.
db::Database private_database(const CampaignOptions& options, const TemporaryFolder& folder) {
  db::Database database(folder / "work.db", true);
  for (const std::string& shared : {options.database, options.publish}) {
    if (!fs::exists(shared)) continue;
    // A log beside it holds results too, and means that the file is on this host.
    const bool live = fs::exists(shared + "-wal");
    if (!live) fs::copy_file(shared, folder / "copy.db", fs::copy_options::overwrite_existing);
    at_place(shared, [&] { db::merge(database, live ? shared : folder / "copy.db"); });
  }
  return database;
}

}  // namespace

CampaignResult run_campaign(const CampaignFile& file, const CampaignOptions& options) {
  const auto start = Clock::now();
  Planner planner(file, options);
  const TemporaryFolder folder;
  db::Database database = options.publish.empty() ? db::Database(options.database, true)
                                                  : private_database(options, folder);
  planner.database = &database;
  const auto left =
      options.time ? std::optional<Seconds>(*options.time - (Clock::now() - start)) : std::nullopt;
  db::CampaignRecord record{file.name(), static_cast<int64_t>(options.shard),
                            static_cast<int64_t>(options.shards)};
  size_t cards = 0;
  for (const Pool& pool : planner.pools) {
    append(record.jobs, map_to_vector(pool.jobs, std::mem_fn(&JobPlan::record)));
    cards += pool.jobs.empty() ? 0 : pool.cards;
  }
  const int64_t id =
      db::begin_campaign(database, record, left ? std::optional(left->count()) : std::nullopt);
  Scheduler scheduler(planner.pools, left, [&](const db::JobRecord& job) {
    db::store_job(database, id, job);
    if (job.state > db::JobState::searching)
      options.notify(fmt::format("{} on {}: {}{}", job.title, job.device, name_of(job.state),
                                 job.note.empty() ? "" : ", as " + job.note));
  });
  const auto sign = [&](const std::string& ending, bool publishing) {
    db::touch_campaign(database, id, ending);
    if (publishing && !options.publish.empty()) db::publish(database, options.publish);
  };
  CampaignResult result;
  const auto searching = Clock::now();
  try {
    Progress progress(file.name(), 0, std::nullopt, left);
    auto signed_at = start;
    auto published_at = start;
    scheduler.run([&] {
      const Scheduler::Totals totals = scheduler.totals();
      progress.update(
          totals.trials, totals.failed, std::nullopt,
          fmt::format(" trials, {} of {} jobs ended", totals.ended_jobs, record.jobs.size()));
      const bool publishing = Clock::now() - published_at >= options.publish_period;
      if (!publishing && Clock::now() - signed_at < sign_of_life_period) return;
      sign("", publishing);
      signed_at = Clock::now();
      if (publishing) published_at = signed_at;
    });
  } catch (const Interrupted&) {
    result.interrupted = true;
  } catch (const std::exception& error) {
    // If the disk is full, the first error is the one to tell.
    try {
      sign(std::string("failed: ") + error.what(), true);
    } catch (const std::exception& further) {
      options.notify(further.what());
    }
    throw;
  }
  const Scheduler::Totals totals = scheduler.totals();
  result.trials = totals.trials;
  result.busy = totals.running_seconds / Seconds(Clock::now() - searching).count() /
                static_cast<double>(std::max<size_t>(1, cards));
  for (const Device& device : planner.devices) append(result.retirements, device.retirements());
  sign(result.interrupted ? "interrupted" : "finished", true);
  return result;
}

}  // namespace warptune::tuner
