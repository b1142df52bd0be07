#include "codegen/polyhedral/generate.hpp"

#include "codegen/polyhedral/cooperation.hpp"
#include "codegen/polyhedral/kernel_printer.hpp"
#include "codegen/polyhedral/kernel_writer.hpp"
#include "codegen/polyhedral/names.hpp"
#include "codegen/polyhedral/staging.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

class RegionPlanner {
 public:
  RegionPlanner(const Nest& nest, Module& module) : nest_(nest) {
    for (const KernelPlan& kernel : nest.kernels) {
      const KernelConfig config = kernel_config(nest, kernel, module.config, module.language);
      PrintedKernel printed =
          print_kernel(nest, kernel, config, dialect_of(module.language), module.strict);
      Launch launch{module.kernels.size(), {1, 1, 1}, std::move(printed.arguments)};
      for (size_t d = kernel.first_threaded(); d < kernel.parallel; ++d) {
        const Dimension& dimension = kernel.dimensions[d];
        const size_t axis = config.block_axis(kernel.axis(d));
        const int64_t limit = dialect_of(module.language).grid_limit(axis);
        launch.grid.at(axis) =
            min((dimension.upper - dimension.lower + config.tile[d]) / config.tile[d],
                config.blocks[d] > 0 ? std::min(config.blocks[d], limit) : limit);
      }
      launches_.push_back(std::move(launch));
      steps_.push_back(config.steps);
      module.kernels.push_back(std::move(printed.code));
    }
  }

  Plan plan(const Code& code) const {
    switch (code.kind) {
      case Code::Kind::loop:
        return {{Loop{code.variable, on_host(code.first), on_host(code.condition), code.step,
                      plan(code.children[0])}}};
      case Code::Kind::branch:
        return {{Branch{on_host(code.condition), plan(code.children[0]), plan(code.children[1])}}};
      case Code::Kind::leaf:
        if (const auto& overlap = nest_.kernels[code.target].overlap)
          return {{there_and_back(launch(code), *overlap, steps_[code.target])}};
        return {{launch(code)}};
      default: break;
    }
    Plan steps;
    for (const Code& child : code.children) append(steps, plan(child));
    return steps;
  }

 private:
  Expr on_host(const Expr& expr) const { return expr.substitute(nest_.derived); }

  Launch launch(const Code& leaf) const {
    Launch launch = launches_[leaf.target];
    std::map<std::string, Expr> values = nest_.derived;
    for (size_t d = 0; d < leaf.values.size(); ++d) {
      launch.arguments.push_back(integer_argument(values[host_name(d)] = on_host(leaf.values[d])));
    }
    for (Expr& blocks : launch.grid) blocks = blocks.substitute(values);
    return launch;
  }

  /// The second launch of a pair brings the results back from the twins, even with no step left.
  Loop there_and_back(Launch there, const Overlap& overlap, int64_t steps) const {
    const Expr from = Expr::name(first_step_name);
    Launch back = there;
    for (const Overlap::Pair& pair : overlap.pairs) {
      const auto argument_of = [&](size_t array) {
        return std::ranges::find(back.arguments, nest_.name(nest_.arrays[array]), &Argument::name);
      };
      std::iter_swap(argument_of(pair.array), argument_of(pair.twin));
    }
    there.arguments.push_back(integer_argument(from));
    back.arguments.push_back(integer_argument(from + steps));
    return {first_step_name,
            on_host(overlap.steps.lower),
            le(from, on_host(overlap.steps.upper)),
            2 * steps,
            {{there}, {back}}};
  }

  const Nest& nest_;
  std::vector<Launch> launches_;
  std::vector<int64_t> steps_;
};

}  // namespace

Role role_of(const Array& array, const Sizes& sizes) {
  if (array.temporary) return Role::scratch;
  if (!array.written) return Role::input;
  const bool whole = array.modified.first.evaluate(sizes) == 0 &&
                     array.modified.end.evaluate(sizes) == array.elements().evaluate(sizes);
  return whole && array.needs_upload.evaluate(sizes) == 0 ? Role::output : Role::inout;
}

Variant generate(const Scop& scop, const std::vector<Nest>& nests, const Config& config,
                 Language language, bool strict) {
  Variant variant{{language, "The loop nests of " + scop.files[0].name, config, strict,
                   print_records(scop, dialect_of(language))}};
  Module& module = variant.module;
  const auto on_cuda = [&](const char* parameter) {
    return language == Language::cuda && config.contains(parameter) ? integer_of(config, parameter)
                                                                    : 0;
  };
  module.graph = on_cuda(graph_parameter) != 0;
  for (const Nest* nest : scheduled(nests, config)) {
    const size_t first = module.kernels.size();
    variant.region_plans.push_back(RegionPlanner(*nest, module).plan(nest->host));
    if (const int64_t blocks = on_cuda(cooperative_parameter))
      keep_loops_on_device(variant.region_plans.back(), nest->size_names(), blocks, first, module);
    append(module.plan, variant.region_plans.back());
    module.narrow = both(module.narrow, nest->narrow);
  }
  apply_dependent_launch(module);
  const auto prefetches = [](const KernelCode& code) {
    return warptune::contains(code.body, stage_name);
  };
  if (std::ranges::any_of(module.kernels, prefetches))
    module.declarations += staging_declarations(language);
  return variant;
}

}  // namespace warptune::codegen::polyhedral
