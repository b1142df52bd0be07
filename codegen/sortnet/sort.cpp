#include "codegen/sortnet/sort.hpp"

#include "codegen/sortnet/kernels.hpp"
#include "codegen/sortnet/printer.hpp"

namespace warptune::codegen::sortnet {
namespace {

/// Adds kernels to a module, and gives the steps that launch them.
class Planner {
 public:
  Planner(const Shape& shape, Module& module) : shape_(shape), module_(module) {}

  /// Sorts blocks. Then each level merges pairs of runs, which takes one more step across blocks
  /// than the level before: a flip merge takes the first few, and half merges the rest.
  Plan plan() {
    const Step sort = per_block(block_sort(shape_));
    const Expr steps = Expr::name("steps");
    const Expr left = Expr::name("steps_left");
    Loop levels{"steps", 1, lt(block_span(steps - 1), n_)};
    levels.body = merges(flip_merge, shape_.flip_scale, steps);
    levels.body.push_back({Loop{"steps_left", steps - shape_.flip_scale, lt(0, left),
                                -shape_.half_scale, merges(half_merge, shape_.half_scale, left)}});
    levels.body.push_back(per_block(block_clean(shape_)));
    return {sort, {levels}};
  }

 private:
  Expr block_span(const Expr& bits) const { return Expr(shape_.block_keys()) << bits; }

  Launch launch(const SortKernel& kernel, const Expr& blocks) {
    module_.kernels.push_back(print_kernel(kernel, dialect_of(module_.language)));
    return {module_.kernels.size() - 1,
            {blocks, 1, 1},
            {{Passing::buffer, "keys"}, integer_argument(n_)}};
  }

  Step per_block(const SortKernel& kernel) {
    Step step{launch(kernel, ceil_div(n_, shape_.block_keys()))};
    module_.kernels.back().register_limit = shape_.register_limit;
    return step;
  }

  /// Takes as many of `steps` as the largest scale allows.
  Plan merges(SortKernel (*make)(const Shape&, int), int largest, const Expr& steps) {
    Plan plan;
    for (int scale = 1; scale <= largest; ++scale) {
      const Expr stride = block_span(steps - scale);
      const Expr threads = ceil_div(n_, block_span(steps)) * stride;
      Launch merge = launch(make(shape_, scale), ceil_div(threads, shape_.merge_threads));
      merge.arguments.push_back(integer_argument(stride));
      plan.push_back({Branch{scale == largest ? le(scale, steps) : eq(steps, scale), {{merge}}}});
    }
    return plan;
  }

  const Shape& shape_;
  Module& module_;
  const Expr n_ = Expr::name("n");
};

}  // namespace

Module generate_sort(Scalar key, const Config& config, Language language) {
  const Shape shape = shape_of(config, language);
  Module module{language, "A sort of " + name_of(key) + " keys", config};
  module.declarations = print_declarations(key, dialect_of(language));
  module.buffers = {{"keys", Role::inout, Expr::name("n") * size_of(key)}};
  module.plan = Planner(shape, module).plan();
  // Positions run up to twice the length, and a block more.
  module.narrow = le(Expr::name("n"), int64_t{1} << 29);
  return module;
}

}  // namespace warptune::codegen::sortnet
