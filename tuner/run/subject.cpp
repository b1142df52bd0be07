#include "tuner/run/subject.hpp"

#include <algorithm>

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "db/lookup.hpp"
#include "tuner/run/origin.hpp"

namespace warptune::tuner {
namespace {

/// The problems of a mean, with weights that add up to one; or just the one asked for.
std::vector<Leg> legs_of(kernels::Workload& workload, const Problem& asked,
                         const std::vector<std::string>& over) {
  if (over.empty()) return {{{workload.resolve(asked, kernels::Need::data)}}};
  const Problem usual = workload.resolve(asked, kernels::Need::nothing);
  std::vector<Leg> legs;
  double total = 0;
  for (const std::string& text : over) {
    Problem problem = asked;
    double weight = 1;
    for (const auto& [name, given] : parse_assignments(text, "--over")) {
      const Value value = parse_value(given);
      if (name == "weight") {
        weight = std::holds_alternative<std::string>(value) ? 0 : real_of(value);
      } else if (usual.cases.contains(name) || !std::holds_alternative<int64_t>(value)) {
        problem.cases[name] = given;
      } else {
        problem.sizes[name] = std::get<int64_t>(value);
      }
    }
    if (weight <= 0) throw InputError("--over {}: the weight must be a positive number", text);
    legs.push_back({{workload.resolve(problem, kernels::Need::data)}, weight});
    total += weight;
  }
  for (Leg& leg : legs) leg.weight /= total;
  return legs;
}

/// What all the problems share, and the rest as one more case.
Problem problem_of_mean(const std::vector<Leg>& legs) {
  Problem shared = legs[0].instance.problem;
  if (legs.size() == 1) return shared;
  const auto keep = [](auto& items, const auto& others, bool common) {
    std::erase_if(
        items, [&](const auto& item) { return (std::ranges::count(others, item) > 0) != common; });
  };
  for (const Leg& leg : legs) {
    keep(shared.sizes, leg.instance.problem.sizes, true);
    keep(shared.cases, leg.instance.problem.cases, true);
  }
  std::vector<std::string> parts = map_to_vector(legs, [&](const Leg& leg) {
    Problem own = leg.instance.problem;
    keep(own.sizes, shared.sizes, false);
    keep(own.cases, shared.cases, false);
    return fmt::format("{:.4g}({})", leg.weight, replace_all(to_text(own), ",", " "));
  });
  std::ranges::sort(parts);
  shared.cases[db::mean_case] = join(parts, "+");
  return shared;
}

/// The configs that are valid for every problem.
SpaceDefinition shared_space(const kernels::Workload& workload, const std::vector<Leg>& legs,
                             const Limits& limits) {
  SpaceDefinition shared = workload.space(legs[0].instance.problem, limits);
  for (size_t i = 1; i < legs.size(); ++i) {
    const SpaceDefinition other = workload.space(legs[i].instance.problem, limits);
    for (Parameter& parameter : shared.parameters) {
      const auto same = std::ranges::find(other.parameters, parameter.name, &Parameter::name);
      if (same == other.parameters.end() || other.parameters.size() != shared.parameters.size())
        throw InputError("--over: {} has other parameters than the first problem",
                         to_text(legs[i].instance.problem));
      std::erase_if(parameter.values, [&](const Value& value) {
        return std::ranges::count(same->values, value) == 0;
      });
    }
    for (size_t c = 0; c < other.constraints.size(); ++c) {
      if (std::ranges::count(shared.constraints, other.constraints[c]) > 0) continue;
      shared.constraints.push_back(other.constraints[c]);
      if (c < other.places.size()) shared.places.push_back(other.places[c]);
    }
  }
  return shared;
}

/// Refuses a problem that the device cannot hold, before its data is made.
void require_room(const Program& program, const Problem& problem, const DeviceInfo& device) {
  double bytes = 0;
  for (const Buffer& buffer : program.buffers) {
    const int copies = buffer.role == Role::inout ? 2 : 1;
    bytes += copies * static_cast<double>(buffer.bytes.evaluate(program.sizes));
  }
  const auto memory = static_cast<double>(device.platform.memory_bytes);
  if (bytes > memory) {
    throw TooLarge("{} needs {:.1f} GB, but {} has {:.1f} GB; use a smaller --size",
                   to_text(problem), bytes / 1e9, device.name(), memory / 1e9);
  }
}

}  // namespace

Metrics metrics_of(const kernels::Named& texts, const Space& space,
                   const std::function<Expr(const std::string&)>& parse) {
  std::vector<std::string> known = keys_of(space.default_config());
  append(known, {Objective::time_name, Objective::energy_name});
  Metrics metrics;
  for (const auto& [name, text] : texts) {
    at_place(text.place, [&, &name = name, &text = text] {
      if (name == "time" || name == "energy" || name == "pareto")
        throw InputError("a metric cannot be called '{}'", name);
      for (const std::string& used : (metrics[name] = parse(text.text)).names()) {
        if (std::ranges::count(known, used) == 0)
          throw InputError("unknown name '{}'; a metric may use the sizes and {}", used,
                           join(known));
      }
    });
  }
  return metrics;
}

Subject subject_on_device(kernels::Workload& workload, const Problem& asked, Device& device,
                          const TuneOptions& options) {
  const DeviceInfo& info = device.info();
  workload.attach(station_on(device, options.run.timeout));
  std::vector<Leg> legs = legs_of(workload, asked, options.over);
  const Space whole(shared_space(workload, legs, info.limits));
  for (const std::string& remark : workload.remarks(whole)) options.run.notify(remark);
  Subject subject{{workload.id(), problem_of_mean(legs), info.platform, options.cache},
                  whole,
                  Space(fix(whole.definition(), options.run.fixed))};
  subject.metrics = metrics_of(options.metrics, whole, [&](const std::string& text) {
    // Of a mean, the mean of the problems' formulas.
    Expr mean = 0;
    for (const Leg& leg : legs) {
      const Expr formula = workload.formula(leg.instance.problem, text,
                                            {Objective::time_name, Objective::energy_name});
      mean = legs.size() == 1 ? formula : mean + Expr::literal(leg.weight) * formula;
    }
    return mean;
  });
  subject.objective = Objective(options.objective, subject.metrics, whole.default_config());
  if (subject.objective.needs_energy()) {
    if (info.language != Language::cuda ||
        workload.preferences().host_timer != kernels::HostTimer::none)
      throw EnvironmentError(
          "energy is measured through NVML, and only for kernels that warptune launches on CUDA");
    if (!info.energy_problem.empty())
      throw EnvironmentError("energy cannot be measured: {}", info.energy_problem);
    subject.key.platform.timer += energy_suffix;
  }
  for (Leg& leg : legs) {
    const Problem& problem = leg.instance.problem;
    const Program usual = workload.generate(problem, subject.space.default_config(), info.language);
    require_room(usual, problem, info);
    if (!options.database.empty() && !usual.host_launched() && count_launches(usual) == 0)
      throw InputError("with {} there is no work, and so nothing to time", to_text(problem));
    require_fitting_arguments(device, usual, options.run.timeout);
    leg.instance.dataset = workload.dataset(problem);
    for (const auto& mapping : leg.instance.dataset.storage)
      subject.bytes += mapping ? static_cast<double>(mapping->bytes().size()) : 0;
  }
  subject.recipe = workload.recipe(legs[0].instance.problem);
  if (const std::string hash = hash_of_file(options.target); !hash.empty())
    subject.recipe.files[std::filesystem::absolute(options.target)] = hash;
  subject.recipe.origin = encode(Origin{options.target, options.source, options.over}.relative());
  subject.risky = !info.cpu;
  subject.driver = info.driver;
  subject.properties = info.properties;
  subject.evaluator =
      std::make_unique<DeviceEvaluator>(workload, device, std::move(legs), options.run.timeout);
  return subject;
}

}  // namespace warptune::tuner
