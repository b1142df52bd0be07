#include "tuner/campaign/slurm.hpp"

#include <ctime>

#include "core/error.hpp"
#include "core/text.hpp"
#include "db/merge.hpp"

namespace warptune::tuner {
namespace {

namespace fs = std::filesystem;

constexpr size_t most_usual_tasks = 64;
constexpr double spare_minutes = 10;
constexpr Seconds sbatch_limit{300};

/// `%` and a backslash are special in the name of a log, so that is opened by the script.
std::string script(const std::string& log, const std::vector<std::string>& command,
                   const std::string& more) {
  return fmt::format("#!/bin/sh\ncd {} || exit 3\nexec {}{} >>{} 2>&1\n",
                     shell_word(fs::current_path()), join(map_to_vector(command, shell_word), " "),
                     more, log);
}

std::string sbatch(std::vector<std::string> options, const std::vector<std::string>& users,
                   const fs::path& script) {
  options.insert(options.begin(), {"sbatch", "--parsable", "--output=/dev/null"});
  append(options, users);
  options.push_back(script);
  const Completed done = run_command(options, sbatch_limit);
  if (done.status != 0 || trim(done.out).empty())
    throw EnvironmentError("sbatch {}: {}", done.ending, trim(done.err));
  return split(split(done.out, '\n').back(), ';').at(0);
}

}  // namespace

Submission submit_to_slurm(const CampaignFile& file, const CampaignOptions& options,
                           std::optional<Seconds> until) {
  const fs::path database = fs::absolute(options.database);
  const std::time_t now = std::time(nullptr);
  const fs::path folder =
      fmt::format("{}.slurm/{}-{}", database.string(), identifier(file.name()), now);
  const size_t tasks =
      std::min(file.problems(),
               file.slurm.tasks > 0 ? static_cast<size_t>(file.slurm.tasks) : most_usual_tasks);
  // The tasks start from a copy that no one writes to.
  db::publish(db::Database(database, true), folder / "start.sqlite");
  const std::string self = fs::read_symlink("/proc/self/exe");
  std::vector<std::string> command = {self,
                                      "campaign",
                                      fs::absolute(file.path),
                                      "--db",
                                      folder / "start.sqlite",
                                      "--publish-every",
                                      fmt::format("{:f}s", options.publish_period.count())};
  if (options.time) append(command, {"--time", fmt::format("{:f}s", options.time->count())});
  if (until)
    append(command, {"--until", fmt::format("@{}", now + static_cast<int64_t>(until->count()))});
  if (options.jobs) append(command, {"--jobs", std::to_string(*options.jobs)});
  for (const std::string& device : options.devices) append(command, {"--device", device});
  const std::string own = shell_word(folder / "task-") + "\"$SLURM_ARRAY_TASK_ID\"";
  write_file(
      folder / "task.sh",
      script(own + ".log", command,
             fmt::format(" --shard \"$SLURM_ARRAY_TASK_ID/{}\" --publish {}.db", tasks, own)));
  write_file(folder / "merge.sh", script(shell_word(folder / "merge.log"),
                                         {self, "merge", folder, "--db", database}, ""));

  const std::string name = "--job-name=warptune-" + identifier(file.name());
  std::vector<std::string> array = {name, fmt::format("--array=1-{}", tasks), "--requeue",
                                    "--nodes=1", "--ntasks=1"};
  if (!file.slurm.gres.empty()) array.push_back("--gres=" + file.slurm.gres);
  if (const double seconds =
          std::min(options.time.value_or(Seconds::max()), until.value_or(Seconds::max())).count();
      options.time || until)
    array.push_back(fmt::format("--time={:.0f}", seconds / 60 + spare_minutes));
  Submission submission{sbatch(array, file.slurm.options, folder / "task.sh"), "", tasks, folder};
  try {
    submission.merge_job =
        sbatch({name + "-merge", "--dependency=afterany:" + submission.array_job},
               file.slurm.merge_options, folder / "merge.sh");
  } catch (const EnvironmentError& error) {
    throw EnvironmentError("{}\nThe array {} is submitted; when it has ended, run {}", error.what(),
                           submission.array_job, (folder / "merge.sh").string());
  }
  return submission;
}

}  // namespace warptune::tuner
