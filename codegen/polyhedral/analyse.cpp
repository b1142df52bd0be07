// Runs the steps of the analysis on each region.

#include <algorithm>

#include "codegen/polyhedral/candidates.hpp"
#include "codegen/polyhedral/names.hpp"
#include "codegen/polyhedral/normalise.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

/// For each step of the analysis.
constexpr unsigned long step_operations = 40'000'000;
/// Each kernel adds a dozen parameters or two to the space.
constexpr size_t most_kernels_with_alternatives = 32;
/// For each step towards a further schedule, which is given up if that is not enough.
constexpr unsigned long candidate_operations = 1'500'000;

[[noreturn]] void refuse_at(const Scop& scop, int64_t line, const std::string& construct,
                            const std::string& remedy) {
  throw InputError("{}:{}: cannot offload {}; {}", scop.files[0].name, line, construct, remedy);
}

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

/// A region and its model, up to the dependences.
struct Draft {
  Draft(const Scop& scop, const Region& region, isl::ctx context)
      : source(region),
        nest{std::make_shared<Region>(region)},
        model{nest, scop, Affine(context, loop_depth(region.body), nest), all_parameters(context)} {
  }

  /// As it was before the model was made, which changes subscripts.
  Region source;
  Nest nest;
  Model model;
};

class RegionAnalysis {
 public:
  RegionAnalysis(const Scop& scop, const AnalysisOptions& options, size_t index,
                 std::set<std::string>& taken)
      : scop_(scop), options_(options), index_(index), taken_(taken), taken_before_(taken) {}

  Nest run() {
    Region region = scop_.regions[index_];
    normalise(region);
    try {
      base_ = draft_of(region, step_operations);
      expand();
      find_candidates();
    } catch (const isl::exception& error) {
      refuse(is_exhausted(isl_.get())
                 ? "a region too intricate to analyse within isl's limit of operations"
                 : fmt::format("a region on which isl fails ({})", error.what()),
             "split it, or simplify its conditions and subscripts");
    }
    Nest nest = shortlist(candidates_, trusted_);
    if (options_.schedules.empty() && !options_.keep_schedule) add_overlapped(nest);
    name_temporaries(nest);
    const auto is_serial = [](const KernelPlan& kernel) {
      return kernel.parallel == 0 && kernel.team_body.is_empty();
    };
    if (nest.alternatives.empty() && std::ranges::all_of(nest.kernels, is_serial)) {
      nest.notes.emplace_back(
          "no loop is parallel, so one thread runs the region; `emit --target debug` says why");
    }
    return nest;
  }

  /// The names in the user's context that the region lacks.
  std::set<std::string> unused;

 private:
  [[noreturn]] void refuse(const std::string& construct, const std::string& remedy) const {
    refuse_at(scop_, scop_.regions[index_].line, construct, remedy);
  }

  std::unique_ptr<Draft> draft_of(Region region, unsigned long operations) {
    std::set<std::string> taken = taken_before_;
    assign_names(region, taken);
    taken_.merge(taken);
    if (loop_depth(region.body) > max_loop_depth) {
      refuse(fmt::format("loops nested over {} deep", max_loop_depth),
             "leave the outer loops out of the region");
    }
    allow_operations(isl_.get(), operations);
    auto draft = std::make_unique<Draft>(scop_, region, isl_.get());
    Model& model = draft->model;
    extract_statements(model);
    shape_arrays(model);
    assume_context(model, options_.context, unused);
    compute_dependences(model);
    if (options_.explain) explain_obstacles(model);
    return draft;
  }

  /// Runs a step that the region can do without, and returns whether it came to its end.
  template <typename Step>
  bool attempt(const Step& step) const {
    bool done = true;
    try {
      step();
    } catch (const std::exception&) {
      // Past its limit isl also gives empty answers, on which our own steps then fail.
      done = false;
    }
    allow_operations(isl_.get(), step_operations);
    return done;
  }

  void expand() {
    attempt([&] {
      Region region = base_->source;
      if (expand_arrays(base_->model, region)) base_ = draft_of(region, step_operations);
    });
  }

  /// Nothing if the region has nothing to split, or would then need more of the sizes.
  std::unique_ptr<Draft> split(Splitting splitting, unsigned long operations) {
    Model& base = base_->model;
    Region region = base_->source;
    bool reorders = false;
    allow_operations(isl_.get(), operations);
    if (!base.nest.inspections.empty() ||
        !(splitting == Splitting::pivots ? split_at_pivots(base, region)
                                         : chunk_reductions(base, region, reorders)))
      return nullptr;
    std::unique_ptr<Draft> draft = draft_of(region, operations);
    draft->nest.reorders = reorders;
    const bool fits = std::ranges::is_permutation(draft->nest.sizes, base.nest.sizes) &&
                      draft->nest.derived == base.nest.derived &&
                      base.affine.valid().is_subset(draft->model.affine.valid());
    return fits ? std::move(draft) : nullptr;
  }

  void load(const SavedSchedule& saved) {
    const Splitting splitting = saved.recipe.splitting;
    std::unique_ptr<Draft> own;
    if (splitting != Splitting::whole) {
      own = split(splitting, step_operations);
      if (!own) throw InputError("--load-schedule: this region has no {}", name_of(splitting));
    }
    Model& model = (own ? own : base_)->model;
    add(model, load_schedule(model, saved.tree), "as loaded", saved.recipe);
  }

  void find_candidates() {
    Model& model = base_->model;
    if (!options_.schedules.empty()) return load(SavedSchedule::parse(options_.schedules[index_]));
    if (options_.keep_schedule) return add(model, model.original, source_order, {});
    const std::optional<isl::schedule> fused = compute_schedule(model);
    if (!fused) {
      model.nest.notes.emplace_back(
          "isl found no schedule within its limit, so the loops keep their order");
    }
    allow_operations(isl_.get(), step_operations);
    add(model, fused.value_or(model.original), fused ? fused_order : source_order, {});
    if (fused) add_foldings(model, *fused, fused_order, Splitting::whole);
    trusted_ = candidates_.size();
    add_plain_orders(model, Splitting::whole);
    for (const Splitting splitting : {Splitting::pivots, Splitting::chunks}) {
      attempt([&] {
        if (const std::unique_ptr<Draft> draft = split(splitting, candidate_operations))
          add_plain_orders(draft->model, splitting);
      });
    }
  }

  /// The cost model cannot rank this one, so it is always kept.
  void add_overlapped(Nest& nest) {
    if (std::ranges::all_of(candidates_, [](const Nest& other) { return !has_loop(other.host); }))
      return;
    Model& model = base_->model;
    const Recipe recipe{Splitting::whole, foldings().back()};
    const size_t known = candidates_.size();
    allow_operations(isl_.get(), candidate_operations);
    attempt([&] {
      const std::vector<Placement> placements =
          place_kernels(model, model.original, recipe.folding);
      if (std::ranges::any_of(placements,
                              [](const Placement& p) { return p.overlapped.has_value(); }))
        add(model, model.original, placements, source_order, recipe);
    });
    if (candidates_.size() > known) nest.alternatives.push_back(candidates_.back());
  }

  /// isl's scheduler is not asked again: on some inputs its numbers grow without any limit on it.
  void add_plain_orders(Model& model, Splitting splitting) {
    if (splitting != Splitting::chunks)
      add_foldings(model, model.original, source_order, splitting);
    attempt([&] { add_foldings(model, distribute_loops(model), distributed_order, splitting); });
  }

  void add_foldings(Model& model, const isl::schedule& schedule, const std::string& order,
                    Splitting splitting) {
    for (const Folding& folding : foldings()) {
      if (folding.overlaps) return;
      allow_operations(isl_.get(), candidate_operations);
      bool has_host_loops = false;
      attempt([&] {
        const std::vector<Placement> placements = place_kernels(model, schedule, folding);
        has_host_loops = std::ranges::any_of(
            placements, [](const Placement& placement) { return !placement.host.empty(); });
        add(model, schedule, placements, order, {splitting, folding});
      });
      if (!has_host_loops && folding.merges) return;
    }
  }

  void add(Model& model, const isl::schedule& schedule, const std::string& order,
           const Recipe& recipe) {
    add(model, schedule, place_kernels(model, schedule, recipe.folding), order, recipe);
  }

  void add(Model& model, const isl::schedule& schedule, const std::vector<Placement>& placements,
           const std::string& order, const Recipe& recipe) {
    if (!seen_.insert(name_of(recipe.splitting) + signature(placements)).second) return;
    const Nest unmapped = model.nest;
    const std::shared_ptr<void> restore(nullptr, [&](void*) { model.nest = unmapped; });
    Nest& nest = model.nest;
    size_buffers(model, map_kernels(model, placements));
    nest.schedule = SavedSchedule{recipe, to_yaml(schedule)}.text();
    nest.recipe = describe(order, recipe);
    record_assumptions(model);
    collect_data(nest);
    measure_domains(model);
    if (!candidates_.empty() && !adopt_operands(nest, candidates_[0])) return;
    add_twins(nest);
    nest.narrow = narrow_condition(nest);
    if (!candidates_.empty() && nest.narrow.constant() == 0) return;
    candidates_.push_back(nest);
    walk(nest.region->body, [&](const Node& node) {
      const bool declares =
          node.kind == Kind::declare || (node.kind == Kind::for_ && node.value != none);
      if (declares && !model.temporaries.contains(node.value))
        locals_.insert(nest.variable(node.value).name);
    });
  }

  /// All schedules of a region get the same inputs, and are held to the same tolerance.
  static bool adopt_operands(Nest& nest, const Nest& first) {
    const auto is_operand = [](const Array& array) { return !array.temporary; };
    if (nest.data != first.data || std::ranges::count_if(nest.arrays, is_operand) !=
                                       std::ranges::count_if(first.arrays, is_operand))
      return false;
    for (Array& array : nest.arrays) {
      if (array.temporary) continue;
      const auto same = std::ranges::find(first.arrays, array.variable, &Array::variable);
      if (same == first.arrays.end() || same->in_memory != array.in_memory ||
          same->extents.size() != array.extents.size() ||
          (!array.extents.empty() &&
           !std::equal(array.extents.begin() + 1, array.extents.end(), same->extents.begin() + 1)))
        return false;
      array = *same;
    }
    nest.has_work = first.has_work;
    nest.boxes = first.boxes;
    nest.notes = first.notes;
    return true;
  }

  /// Two temporaries of one name are in different scopes, but their buffers are not.
  void name_temporaries(const Nest& nest) {
    std::set<std::string> taken = taken_;
    taken.merge(locals_);
    std::set<const Variable*> named;
    for (size_t choice = 0; choice < nest.schedules(); ++choice) {
      for (const Array& array : nest.under(choice).arrays) {
        Variable& variable = nest.under(choice).region->variables[array.variable];
        if (!array.temporary || !array.in_memory || !named.insert(&variable).second) continue;
        variable.name = claim_name(variable.name, taken);
        taken_.insert(variable.name);
      }
    }
  }

  static constexpr const char* fused_order = "isl's order";
  static constexpr const char* distributed_order = "the source's order with loops distributed";
  static constexpr const char* source_order = "the source's order";

  const Scop& scop_;
  const AnalysisOptions& options_;
  size_t index_;
  std::set<std::string>& taken_;
  const std::set<std::string> taken_before_;
  std::set<std::string> locals_;
  const IslContext isl_;
  std::unique_ptr<Draft> base_;
  std::set<std::string> seen_;
  std::vector<Nest> candidates_;
  size_t trusted_ = 1;
};

/// The kernels of each region's first schedule come first.
void number_kernels(std::vector<Nest>& nests) {
  size_t number = 0;
  const auto count = [&](Nest& nest) {
    for (KernelPlan& kernel : nest.kernels) kernel.number = number++;
  };
  std::ranges::for_each(nests, count);
  for (Nest& nest : nests) {
    for (size_t i = 0; i < nest.alternatives.size(); ++i) {
      if (number + nest.alternatives[i].kernels.size() > most_kernels_with_alternatives) {
        nest.alternatives.resize(i);
      } else {
        count(nest.alternatives[i]);
      }
    }
  }
}

}  // namespace

void Model::refuse(int64_t line, const std::string& construct, const std::string& remedy) const {
  refuse_at(scop, line, construct, remedy);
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
  std::vector<Nest> nests;
  std::set<std::string> taken;
  std::vector<std::set<std::string>> unused;
  for (size_t i = 0; i < scop.regions.size(); ++i) {
    RegionAnalysis analysis(scop, options, i, taken);
    nests.push_back(analysis.run());
    unused.push_back(analysis.unused);
  }
  number_kernels(nests);
  for (const std::string& name : unused.at(0)) {
    if (std::ranges::all_of(unused, [&](const auto& names) { return names.contains(name); })) {
      throw InputError("--ctx: unknown size '{}'; the sizes are {}", name,
                       join(nests[0].size_names()));
    }
  }
  return nests;
}

}  // namespace warptune::codegen::polyhedral
