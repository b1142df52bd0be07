// Runs the steps of the analysis on each region.

#include <isl/printer.h>
#include <isl/schedule.h>

#include <algorithm>

#include "codegen/polyhedral/model.hpp"
#include "codegen/polyhedral/names.hpp"
#include "codegen/polyhedral/normalise.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

/// For each step of the analysis.
constexpr unsigned long step_operations = 40'000'000;

size_t loop_depth(const Node& node) {
  size_t deepest = 0;
  for (const Node& child : node.children) deepest = std::max(deepest, loop_depth(child));
  return deepest + (node.kind == Kind::for_ ? 1 : 0);
}

/// Applies what the user's set says of this region's sizes, and records which names those are.
void assume_context(Model& model, const std::string& text, std::set<std::string>& unused) {
  if (text.empty()) return;
  isl::set given;
  try {
    given = isl::set(model.context.ctx(), text).params();
  } catch (const isl::exception&) {
    throw InputError("--ctx: '{}' is not a set such as '[n] -> {{ : n >= 32 }}'", text);
  }
  for (int i = isl_set_dim(given.get(), isl_dim_param); i-- > 0;) {
    const std::string name = isl_set_get_dim_name(given.get(), isl_dim_param, i);
    const auto is_named = [&](int64_t size) { return model.nest.variable(size).name == name; };
    if (std::ranges::any_of(model.nest.sizes, is_named)) continue;
    unused.insert(name);
    given = isl::manage(isl_set_project_out(given.release(), isl_dim_param, i, 1));
  }
  model.affine.exclude(given.complement(), "the sizes are within --ctx");
  model.context = model.context.intersect(given);
  if (model.context.is_empty()) throw InputError("--ctx: no sizes satisfy '{}'", text);
}

std::string to_yaml(const isl::schedule& schedule) {
  isl_printer* printer =
      isl_printer_set_yaml_style(isl_printer_to_str(schedule.ctx().get()), ISL_YAML_STYLE_BLOCK);
  printer = isl_printer_print_schedule(printer, schedule.get());
  const std::shared_ptr<char> text(isl_printer_get_str(printer), std::free);
  isl_printer_free(printer);
  return text ? text.get() : "";
}

void record_assumptions(Model& model) {
  Nest& nest = model.nest;
  std::vector<Assumption> first;
  isl::set known = all_parameters(model.context.ctx());
  for (const int64_t size : nest.sizes) {
    const Variable& variable = nest.variable(size);
    if (variable.type.scalar != Scalar::u64) continue;
    first.push_back({le(0, Expr::name(variable.name)), "'" + variable.name + "' is below 2^63"});
  }
  for (const auto& [sizes, reason] : model.affine.exclusions()) {
    const Expr condition = model.on_host(to_expr(sizes, known));
    if (condition.constant() != 1) first.push_back({condition, reason});
  }
  nest.assumptions.insert(nest.assumptions.begin(), first.begin(), first.end());
}

void measure_domains(Model& model) {
  model.instances.foreach_set([&](const isl::set& domain) {
    std::vector<Expr>& box = model.nest.boxes.emplace_back();
    for (size_t d = 0; d < rank(domain); ++d) {
      const Bounds bounds = bounds_of(only_dimension(domain, d), model.context);
      box.push_back(model.on_host(bounds.upper - bounds.lower + 1));
    }
  });
}

void collect_data(Nest& nest) {
  for (const int64_t index : variables_in(nest.region->body)) {
    const Variable& variable = nest.variable(index);
    const bool is_array = std::ranges::count(nest.arrays, index, &Array::variable) > 0;
    if (variable.storage == Storage::local || is_array || !variable.extents.empty() ||
        variable.type.record != none)
      continue;
    if (std::ranges::count(nest.sizes, index) == 0) nest.data.push_back(index);
  }
}

class RegionAnalysis {
 public:
  RegionAnalysis(const Scop& scop, const AnalysisOptions& options)
      : scop_(scop), options_(options) {}

  Nest run(size_t index) {
    Nest nest{std::make_unique<Region>(scop_.regions[index])};
    normalise(*nest.region);
    assign_names(*nest.region, taken_);
    const IslContext isl;
    const size_t depth = loop_depth(nest.region->body);
    Model model{nest, scop_, Affine(isl.get(), std::min(depth, max_loop_depth), nest),
                all_parameters(isl.get())};
    if (depth > max_loop_depth) {
      model.refuse(nest.region->line, fmt::format("loops nested over {} deep", max_loop_depth),
                   "leave the outer loops out of the region");
    }
    try {
      analyse(model, options_.schedules.empty() ? "" : options_.schedules.at(index));
    } catch (const isl::exception& error) {
      model.refuse(nest.region->line,
                   is_exhausted(isl.get())
                       ? "a region too intricate to analyse within isl's limit of operations"
                       : fmt::format("a region on which isl fails ({})", error.what()),
                   "split it, or simplify its conditions and subscripts");
    }
    kernels_ += nest.kernels.size();
    return nest;
  }

  /// The names in the user's context that some region lacks.
  std::vector<std::set<std::string>> unused;

 private:
  void analyse(Model& model, const std::string& saved) {
    const isl::ctx context = model.context.ctx();
    allow_operations(context, step_operations);
    extract_statements(model);
    shape_arrays(model);
    assume_context(model, options_.context, unused.emplace_back());
    compute_dependences(model);
    if (options_.explain) explain_obstacles(model);

    isl::schedule schedule = choose_schedule(model, options_.keep_schedule, saved);
    allow_operations(context, step_operations);
    const isl::union_map launches = map_kernels(model, place_kernels(model, schedule), kernels_);
    size_buffers(model, launches);
    finish(model, schedule);
  }

  void finish(Model& model, const isl::schedule& schedule) {
    Nest& nest = model.nest;
    nest.schedule = to_yaml(schedule);
    record_assumptions(model);
    collect_data(nest);
    measure_domains(model);
    // Two temporaries of one name are in different scopes, but their buffers are not.
    walk(nest.region->body, [&](const Node& node) {
      const bool declares =
          node.kind == Kind::declare || (node.kind == Kind::for_ && node.value != none);
      if (declares && !model.temporaries.contains(node.value))
        taken_locals_.insert(nest.variable(node.value).name);
    });
    std::set<std::string> taken = taken_;
    taken.insert(taken_locals_.begin(), taken_locals_.end());
    for (const Array& array : nest.arrays) {
      if (!array.temporary || !array.in_memory) continue;
      std::string& name = nest.region->variables[array.variable].name;
      name = claim_name(name, taken);
      taken_.insert(name);
    }
    nest.narrow = narrow_condition(nest);
    if (std::ranges::none_of(nest.kernels, &KernelPlan::parallel)) {
      nest.notes.emplace_back(
          "no loop is parallel, so one thread runs the region; `emit --target debug` says why");
    }
  }

  const Scop& scop_;
  const AnalysisOptions& options_;
  std::set<std::string> taken_;
  std::set<std::string> taken_locals_;
  size_t kernels_ = 0;
};

}  // namespace

void Model::refuse(int64_t line, const std::string& construct, const std::string& remedy) const {
  throw InputError("{}:{}: cannot offload {}; {}", scop.files[0].name, line, construct, remedy);
}

Expr Array::elements() const {
  Expr count = 1;
  for (const Expr& extent : extents) count = count * extent;
  return count;
}

std::vector<std::string> Nest::size_names() const {
  std::vector<std::string> names =
      map_to_vector(sizes, [&](int64_t size) { return variable(size).name; });
  append(names, map_to_vector(inspections, std::mem_fn(&Inspection::size)));
  return names;
}

std::vector<Nest> analyse(const Scop& scop, const AnalysisOptions& options) {
  if (!options.schedules.empty() && options.schedules.size() != scop.regions.size()) {
    throw InputError("--load-schedule: it has {} schedules for {} regions",
                     options.schedules.size(), scop.regions.size());
  }
  RegionAnalysis analysis(scop, options);
  std::vector<Nest> nests;
  for (size_t i = 0; i < scop.regions.size(); ++i) nests.push_back(analysis.run(i));
  for (const std::string& name : analysis.unused.at(0)) {
    if (std::ranges::all_of(analysis.unused,
                            [&](const auto& names) { return names.contains(name); })) {
      throw InputError("--ctx: unknown size '{}'; the sizes are {}", name,
                       join(nests[0].size_names()));
    }
  }
  return nests;
}

}  // namespace warptune::codegen::polyhedral
