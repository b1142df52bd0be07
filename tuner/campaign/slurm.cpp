#include "tuner/campaign/slurm.hpp"

#include <algorithm>
#include <ctime>

#include "core/error.hpp"
#include "core/text.hpp"
#include "db/merge.hpp"
#include "db/recording.hpp"
#include "tuner/campaign/sbatch_options.hpp"

namespace warptune::tuner {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr int64_t most_usual_tasks = 64;
constexpr double spare_minutes = 10;
constexpr Seconds sbatch_limit{300};
constexpr double gib_for_compilers = 8;
/// The host holds a buffer's first contents and its answer, and copies of both while it compares.
constexpr double copies_of_buffers = 6;

/// `%` and a backslash are special in the name of a log, so that is opened by the script.
std::string script(const std::string& log, const std::vector<std::string>& command,
                   const std::string& more) {
  return fmt::format("#!/bin/sh\ncd {} || exit 3\nexec {}{} >>{} 2>&1\n",
                     shell_word(fs::current_path()), join(map_to_vector(command, shell_word), " "),
                     more, log);
}

/// Of an option that is given twice, sbatch keeps the last. So the user's options can replace our
/// `defaults`, but not the `essentials`.
Words sbatch_command(const Words& defaults, const Words& users, const Words& essentials,
                     const fs::path& script) {
  Words command = {"sbatch", "--output=/dev/null"};
  for (const Words& part : {defaults, users, essentials, Words{"--parsable", script}})
    append(command, part);
  return command;
}

/// Returns the job's id.
std::string submit(const Words& command) {
  const Completed done = run_command(command, sbatch_limit);
  if (done.status != 0 || trim(done.out).empty())
    throw EnvironmentError("sbatch {}: {}", done.ending, trim(done.err));
  return split(split(done.out, '\n').back(), ';').at(0);
}

/// The most tasks that the cluster allows in an array whose indices start at 1.
int64_t max_array_tasks() {
  std::string settings;
  try {
    settings = replace_all(run_command({"scontrol", "show", "config"}, sbatch_limit).out, " ", "");
  } catch (const EnvironmentError&) {
    // Some sites offer only sbatch, which will then refuse an array that is too long.
    return INT64_MAX;
  }
  const auto setting = [&](const std::string& start) -> int64_t {
    const size_t at = settings.find(start);
    return at == std::string::npos ? INT64_MAX
                                   : std::strtoll(&settings[at + start.size()], nullptr, 10);
  };
  return std::min(setting("MaxArraySize=") - 1, setting("max_array_tasks="));
}

size_t task_count(const CampaignFile& file, const kernels::Notify& notify) {
  const int64_t wanted = std::min(static_cast<int64_t>(file.problems()),
                                  file.slurm.tasks > 0 ? file.slurm.tasks : most_usual_tasks);
  const int64_t allowed = max_array_tasks();
  if (allowed < 1)
    throw EnvironmentError(
        "this Slurm allows no job arrays (MaxArraySize); submit `campaign --shard` jobs yourself");
  if (wanted > allowed)
    notify(fmt::format("this Slurm allows {} tasks in an array, so that many share the problems",
                       allowed));
  return static_cast<size_t>(std::min(wanted, allowed));
}

/// The bytes of the buffers of an entry's largest problem, as far as they show without a device.
double largest_buffer_bytes(const Entry& entry) {
  constexpr size_t max_examined = 20;
  if (db::is_recording(entry.target)) return 0;
  const auto workload =
      kernels::open_workload(entry.target, entry.source, [](const std::string&) {});
  std::vector<Problem> problems =
      map_to_vector(entry.problems, [](const auto& weighted) { return weighted.first; });
  std::ranges::stable_sort(problems, std::greater(), [](const Problem& problem) {
    double volume = 1;
    for (const auto& [name, size] : problem.sizes) volume *= static_cast<double>(size);
    return volume;
  });
  problems.resize(std::min(problems.size(), max_examined));
  double largest = 0;
  for (const Problem& asked : problems) {
    try {
      const Problem problem = workload->resolve(asked, kernels::Need::sizes);
      const Space space(fix(workload->space(problem, {}), entry.options.run.fixed));
      const Program program = workload->generate(problem, space.default_config(), Language::cuda);
      double bytes = 0;
      for (const Buffer& buffer : program.buffers)
        bytes += static_cast<double>(buffer.bytes.evaluate(program.sizes));
      largest = std::max(largest, bytes);
    } catch (const InputError&) {
      // A user's file may need a device's properties. The task will report any other mistake.
      continue;
    }
  }
  return largest;
}

/// A cluster's default is often a whole node's memory or one core's share of it, so a task asks for
/// what it needs. Empty if the user has chosen.
std::string memory_option(const CampaignFile& file) {
  if (sbatch_option(file.slurm.options, {"--mem", "--mem-per-cpu", "--mem-per-gpu"})) return "";
  for (const char* name : {"SBATCH_MEM_PER_NODE", "SBATCH_MEM_PER_CPU", "SBATCH_MEM_PER_GPU"}) {
    if (!environment_variable(name).empty()) return "";
  }
  double bytes = 0;
  for (const Entry& entry : file.entries) bytes = std::max(bytes, largest_buffer_bytes(entry));
  return fmt::format("--mem={:.0f}G", gib_for_compilers + copies_of_buffers * bytes / 0x1p30);
}

Words array_command(const CampaignFile& file, Words defaults, size_t tasks, const fs::path& script,
                    const kernels::Notify& notify) {
  const SlurmSettings& slurm = file.slurm;
  defaults.emplace_back("--requeue");
  if (!slurm.gres.empty()) defaults.push_back("--gres=" + slurm.gres);
  const std::string throttle = slurm.max_running > 0 ? fmt::format("%{}", slurm.max_running) : "";
  const auto command_with = [&](const Words& more) {
    Words essentials = {fmt::format("--array=1-{}{}", tasks, throttle), "--nodes=1", "--ntasks=1"};
    append(essentials, more);
    return sbatch_command(defaults, slurm.options, essentials, script);
  };
  const std::string memory = memory_option(file);
  if (memory.empty()) return command_with({});
  // Some clusters have no node that large, and some allow no request for memory at all.
  const Completed trial = run_command(command_with({memory, "--test-only"}), sbatch_limit);
  if (trial.status == 0) return command_with({memory});
  notify(fmt::format("Slurm refuses the array with {}, so its tasks get the default memory: {}",
                     memory, trim(trial.err)));
  return command_with({});
}

/// The merge waits for the array, and for whatever the user has named as well.
std::string dependency_option(const SlurmSettings& slurm, const std::string& array_job) {
  const auto users = sbatch_option(slurm.merge_options, {"--dependency", "-d"});
  return "--dependency=afterany:" + array_job + (users ? "," + *users : "");
}

}  // namespace

Submission submit_to_slurm(const CampaignFile& file, const CampaignOptions& options,
                           std::optional<Seconds> until) {
  const fs::path database = fs::absolute(options.database);
  const std::time_t now = std::time(nullptr);
  const fs::path folder =
      fmt::format("{}.slurm/{}-{}", database.string(), identifier(file.name()), now);
  const size_t tasks = task_count(file, options.notify);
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
  Words defaults = {name};
  if (const double seconds =
          std::min(options.time.value_or(Seconds::max()), until.value_or(Seconds::max())).count();
      options.time || until)
    defaults.push_back(fmt::format("--time={:.0f}", seconds / 60 + spare_minutes));
  Submission submission{
      submit(array_command(file, defaults, tasks, folder / "task.sh", options.notify)), "", tasks,
      folder};
  try {
    submission.merge_job = submit(
        sbatch_command({name + "-merge"}, file.slurm.merge_options,
                       {dependency_option(file.slurm, submission.array_job)}, folder / "merge.sh"));
  } catch (const EnvironmentError& error) {
    throw EnvironmentError(
        "{}\nThe array {} is submitted, but not its merge (see merge_options); when it has ended, "
        "run {}",
        error.what(), submission.array_job, (folder / "merge.sh").string());
  }
  return submission;
}

}  // namespace warptune::tuner
