#include "kernels/workload.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "kernels/nest/builtins.hpp"
#include "kernels/nest/nest_workload.hpp"
#include "kernels/sort/sort_workload.hpp"
#include "kernels/user/spec.hpp"
#include "kernels/user/user_workload.hpp"

namespace warptune::kernels {
namespace {

bool is_nest_file(const std::string& target) {
  return target.ends_with(".c") || target.ends_with(".scop");
}

bool is_kernel_file(const std::string& target) {
  return lower_case(target).ends_with(".toml") || lower_case(target).ends_with(".json");
}

template <typename Map>
void reject_unknown(const Map& asked, const std::vector<std::string>& known,
                    std::string_view what) {
  for (const auto& [name, value] : asked) {
    if (std::ranges::count(known, name) > 0) continue;
    throw InputError("--{0}: unknown {0} '{1}'; this workload has {2}", what, name,
                     known.empty() ? "none" : join(known));
  }
}

}  // namespace

Expr Workload::formula(const Problem& problem, const std::string& text,
                       const std::set<std::string>& /*free*/) const {
  return formula_for(problem, text);
}

std::string Workload::schedule_text() const {
  throw InputError("--save-schedule is for loop nests, and {} is none", id().name);
}

Config Workload::config_from_sizes(const std::string& /*sizes*/) {
  throw InputError("--sizes is for loop nests; use --config for {}", id().name);
}

std::string Workload::sizes_from_config(const Config& /*config*/) const {
  throw InputError("--dump-sizes is for loop nests, and {} is none", id().name);
}

bool is_target(const std::string& target) {
  return is_sort(target) || find_builtin(target) != nullptr ||
         ((is_nest_file(target) || is_kernel_file(target)) && std::filesystem::exists(target));
}

std::unique_ptr<Workload> open_workload(const std::string& target, const NestOptions& options,
                                        const Notify& notify) {
  if (is_kernel_file(target)) {
    if (options != NestOptions{.unchecked = options.unchecked})
      throw InputError(
          "{} takes none of the options for C files; it has its own `include` and [defines]",
          target);
    return open_user_kernel(target, options.unchecked, notify);
  }
  if (options.unchecked)
    throw InputError("--unchecked is for your own kernels; {} always has a reference", target);
  if (user::language_of_file(target))
    throw InputError("{}: a kernel is tuned through a TOML file; `warptune init {}` writes one",
                     target, target);
  if (is_nest_file(target) || find_builtin(target) != nullptr) {
    if (!options.offsets_file.empty())
      throw InputError("--offsets is for segsort, and {} is none", target);
    return open_nest(target, options, notify);
  }
  if (!is_sort(target)) {
    throw InputError(
        "unknown target '{}'; name a .c, .scop, .toml or .json file, a recording, a sort such as "
        "sort:u32 or segsort:f32,u32, "
        "or one of {}",
        target, join(map_to_vector(builtins(), std::mem_fn(&Builtin::name))));
  }
  if (options != NestOptions{.offsets_file = options.offsets_file})
    throw InputError("{} takes none of the options for C files", target);
  return open_sort(target, options.offsets_file);
}

void choose_case(Problem& problem, const std::string& name,
                 const std::vector<std::string>& choices) {
  const std::string& chosen = problem.cases.try_emplace(name, choices[0]).first->second;
  if (std::ranges::count(choices, chosen) == 0)
    throw InputError("--case: {} is '{}', but must be one of {}", name, chosen, join(choices));
}

Expr formula_for(const Problem& problem, const std::string& text) {
  std::map<std::string, Expr> known(problem.sizes.begin(), problem.sizes.end());
  for (const auto& [name, value] : problem.cases) known[name] = Expr::literal(parse_value(value));
  return Expr::parse(text).substitute(known);
}

void reject_unknown_names(const Problem& asked, const std::vector<std::string>& sizes,
                          const std::vector<std::string>& cases) {
  reject_unknown(asked.sizes, sizes, "size");
  reject_unknown(asked.cases, cases, "case");
}

}  // namespace warptune::kernels
