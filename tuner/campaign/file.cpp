#include "tuner/campaign/file.hpp"

#include <algorithm>
#include <ctime>

#include "core/term.hpp"
#include "core/text.hpp"
#include "core/toml.hpp"
#include "db/recording.hpp"
#include "tuner/campaign/sbatch_options.hpp"
#include "tuner/run/subject.hpp"

namespace warptune::tuner {
namespace {

namespace fs = std::filesystem;

/// These may stand at the top, for all workloads, or in one.
const std::vector<std::string> search_keys = {"evals",    "strategy",     "seed",  "timeout",
                                              "cold",     "objective",    "timer", "cache",
                                              "compiler", "architecture", "code"};

std::vector<std::string> with_search_keys(std::vector<std::string> keys) {
  append(keys, search_keys);
  return keys;
}

std::vector<std::string> strings(const Toml& node) {
  return map_to_vector(node.items(), std::mem_fn(&Toml::string));
}
std::string text_of(const Toml& node) { return node ? to_text(node.value()) : ""; }

int64_t at_least(const Toml& node, int64_t least) {
  if (node.integer() < least) node.fail("'{}' must be at least {}", node.name, least);
  return node.integer();
}

std::optional<Seconds> duration_of(const Toml& node) {
  const std::string text = text_of(node);
  return node ? std::optional(at_place(node.place, [&] { return parse_duration(text); }))
              : std::nullopt;
}

/// Each combination of the members' values. A size may be an expression that gives a list.
void add_combinations(const Toml& table, bool sizes, std::vector<Problem>& problems) {
  for (const Toml& member : table.members()) {
    std::vector<Value> values;
    for (const Toml& item : member.items()) {
      if (!sizes || !item.scalar.is<std::string>()) {
        values.push_back(sizes ? item.integer() : item.value());
        continue;
      }
      at_place(item.place, [&] {
        const Term term = parse_term(item.string());
        for (const Term& size : term.expr ? std::vector{term} : term.items)
          values.emplace_back(Expr::literal(size.constant()).evaluate({}));
      });
    }
    if (values.empty() || problems.size() * values.size() > CampaignFile::max_problems)
      member.fail("'{}' must give from 1 to {} problems in all", member.name,
                  CampaignFile::max_problems);
    std::vector<Problem> grown;
    for (Problem problem : problems) {
      for (const Value& value : values) {
        if (sizes) problem.sizes[member.name] = std::get<int64_t>(value);
        if (!sizes) problem.cases[member.name] = to_text(value);
        grown.push_back(problem);
      }
    }
    problems = std::move(grown);
  }
}

std::vector<std::pair<Problem, double>> read_problems(const Toml& node) {
  std::vector<std::pair<Problem, double>> chosen;
  std::set<std::string> seen;
  const auto value_for = [](const Toml& formula, const Problem& problem) {
    const std::string text = text_of(formula);
    return formula
               ? at_place(formula.place,
                          [&] { return real_of(kernels::formula_for(problem, text).value_at({})); })
               : 1;
  };
  for (const Toml& sizes : node["sizes"] ? node["sizes"].items() : std::vector<Toml>(1)) {
    std::vector<Problem> problems(1);
    add_combinations(sizes, true, problems);
    add_combinations(node["cases"], false, problems);
    for (const Problem& problem : problems) {
      if (value_for(node["filter"], problem) == 0 || !seen.insert(to_text(problem)).second)
        continue;
      if (chosen.emplace_back(problem, value_for(node["weight"], problem)).second <= 0)
        node["weight"].fail("a weight must be positive");
    }
  }
  if (chosen.empty()) node.fail("the sizes and the filter leave no problem");
  return chosen;
}

void read_search(const Toml& root, const Toml& node, Entry& entry) {
  const auto setting = [&](const char* key) -> const Toml& {
    return node[key] ? node[key] : root[key];
  };
  TuneOptions& options = entry.options;
  if (setting("evals")) options.evaluations = at_least(setting("evals"), 1);
  if (setting("seed")) options.run.seed = at_least(setting("seed"), 0);
  options.method = enum_named<Method>(setting("strategy").choice(names_of<Method>())).value();
  options.run.timeout = duration_of(setting("timeout"));
  options.cold = setting("cold") && setting("cold").boolean();
  options.objective = text_of(setting("objective"));
  for (const Toml& metric : node["metrics"].members())
    options.metrics.emplace_back(metric.name, kernels::Text{metric.string(), metric.place});
  for (const Toml& fixed : node["config"].members()) options.run.fixed[fixed.name] = fixed.value();
  const auto chosen = [&](const char* key, const std::vector<std::string>& choices) {
    return setting(key) ? setting(key).choice(choices) : "";
  };
  entry.device = {"", chosen("compiler", {"nvrtc", "nvcc"}), text_of(setting("architecture")),
                  chosen("code", {"cubin", "ptx"}), chosen("timer", {"cupti", "events"})};
  entry.cache = enum_named<CacheState>(chosen("cache", names_of<CacheState>()));
  if (root["replay"]["pace"]) options.pace = root["replay"]["pace"].real();
}

Entry read_entry(const Toml& root, const Toml& node, const fs::path& folder) {
  node.allow_only(
      with_search_keys({"target", "sizes", "cases", "filter", "weight", "config", "metrics",
                        "include", "define", "with", "function", "offsets"}));
  const auto paths = [&](const Toml& list) {
    return map_to_vector(strings(list),
                         [&](const std::string& name) { return (folder / name).string(); });
  };
  Entry entry{node.require("target").place, node["target"].string()};
  if (fs::path(entry.target).has_extension()) entry.target = folder / entry.target;
  entry.source = {
      .include_folders = paths(node["include"]),
      .defines = strings(node["define"]),
      .other_sources = paths(node["with"]),
      .functions = strings(node["function"]),
      .offsets_file = node["offsets"] ? (folder / node["offsets"].string()).string() : ""};
  read_search(root, node, entry);
  entry.problems = read_problems(node);
  return entry;
}

/// Opens the workload, and builds the space of its first problems.
void check_entry(Entry& entry) {
  constexpr size_t most_spaces = 20;
  if (db::is_recording(entry.target)) {
    apply_preferences(entry.options, {});
    subject_from_recording(entry.target, {}, entry.options);
    return;
  }
  const auto workload =
      kernels::open_workload(entry.target, entry.source, [](const std::string&) {});
  workload->id();
  const kernels::Preferences preferences = workload->preferences();
  const std::optional<size_t> evaluations = entry.options.evaluations;
  apply_preferences(entry.options, preferences);
  // The campaign's budgets count, and not the workload's own.
  entry.options.evaluations = evaluations;
  entry.options.time.reset();
  entry.options.fraction.reset();
  for (size_t i = 0; i < entry.problems.size(); ++i) {
    const Problem problem = workload->resolve(entry.problems[i].first, kernels::Need::nothing);
    // A user's space may need a device.
    if (i < most_spaces && !preferences.language &&
        preferences.host_timer == kernels::HostTimer::none)
      Space(fix(workload->space(problem, {}), entry.options.run.fixed));
  }
}

SlurmSettings read_slurm(const Toml& node) {
  node.allow_only({"tasks", "max_running", "gres", "options", "merge_options"});
  for (const char* key : {"options", "merge_options"}) {
    // Other indices than one for each shard would leave problems out.
    if (sbatch_option(strings(node[key]), {"--array", "-a"}))
      node[key].fail("warptune chooses --array itself; set 'tasks' and 'max_running' instead");
  }
  SlurmSettings slurm{.options = strings(node["options"])};
  if (node["tasks"]) slurm.tasks = at_least(node["tasks"], 1);
  if (node["max_running"]) slurm.max_running = at_least(node["max_running"], 1);
  slurm.gres = node["gres"] ? node["gres"].string() : asks_for_gpus(slurm.options) ? "" : "gpu:1";
  slurm.merge_options =
      node["merge_options"] ? strings(node["merge_options"]) : options_for_merging(slurm.options);
  return slurm;
}

}  // namespace

size_t CampaignFile::problems() const {
  size_t count = 0;
  for (const Entry& entry : entries) count += entry.problems.size();
  return count;
}

Seconds time_until(const std::string& moment) {
  const std::time_t now = std::time(nullptr);
  if (const Value seconds = parse_value(moment.substr(moment.empty() ? 0 : 1));
      moment.starts_with('@') && seconds.index() == 0)
    return Seconds(real_of(seconds) - static_cast<double>(now));
  std::tm local = {};
  localtime_r(&now, &local);
  local.tm_sec = 0;
  const char* end =
      strptime(moment.c_str(), std::ranges::count(moment, ':') == 2 ? "%H:%M:%S" : "%H:%M", &local);
  if (end == nullptr || *end != '\0')
    throw InputError("'{}' is not a time of day such as 07:00", moment);
  for (;; ++local.tm_mday) {
    std::tm copy = local;
    copy.tm_isdst = -1;
    if (const std::time_t then = std::mktime(&copy); then > now) return Seconds(then - now);
  }
}

CampaignFile read_campaign(const std::string& path) {
  const Toml root = Toml::read(path);
  root.allow_only(with_search_keys({"time", "until", "devices", "workload", "slurm", "replay"}));
  CampaignFile file{path, duration_of(root["time"]), text_of(root["until"]),
                    strings(root["devices"])};
  if (root["until"]) at_place(root["until"].place, [&] { time_until(file.until); });
  root["replay"].allow_only({"devices", "pace"});
  if (root["replay"]["devices"])
    file.replay_devices = std::min<int64_t>(at_least(root["replay"]["devices"], 1), 1024);
  file.slurm = read_slurm(root["slurm"]);
  for (const Toml& node : root.require("workload").items())
    file.entries.push_back(read_entry(root, node, fs::path(path).parent_path()));
  if (file.entries.empty() || file.problems() > CampaignFile::max_problems)
    root.fail("must have from 1 to {} problems", CampaignFile::max_problems);
  for (Entry& entry : file.entries) at_place(entry.place, [&] { check_entry(entry); });
  return file;
}

}  // namespace warptune::tuner
