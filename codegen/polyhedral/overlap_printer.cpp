// Prints a kernel in which a block copies its tile with a halo to shared memory, runs several steps
// there, and writes the tile to the twins. Each sweep gives up as much of the halo as it reaches,
// so nothing is computed from stale values.

#include "codegen/polyhedral/addressing.hpp"
#include "codegen/polyhedral/kernel_writer.hpp"
#include "codegen/polyhedral/names.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

class OverlapPrinter : public KernelWriter {
 public:
  using KernelWriter::KernelWriter;

  void print() override {
    for (size_t d = 0; d < kernel.parallel; ++d) {
      if (config.threads[d] > 1)
        out.line("const index_t thread{} = {};", d, dialect.thread_index(kernel.axis(d)));
    }
    for_each_tile([&] {
      declare_boxes();
      for_each_position(0, nullptr, [&] { copy(true); });
      barrier();
      // PoCL miscompiles a barrier that may be skipped, so steps past the last one run empty.
      if (!on_host()) out.text("#pragma unroll 1");
      out.block(fmt::format("for (int turn = 0; turn < {}; ++turn)", config.steps), [&] {
        out.line("const index_t {} = {} + turn;", kernel.body.variable, first_step_name);
        print_code(kernel.body.children[0]);
      });
      for_each_position(config.steps, nullptr, [&] { copy(false); });
      barrier();
    });
  }

 private:
  const Overlap& overlap_ = kernel.overlap.value();

  int64_t side(size_t d) const { return config.tile[d] + config.steps * overlap_.growth(d); }
  Expr corner(size_t d) const {
    return first_of(d) - config.steps * overlap_.reaches.back().below[d];
  }
  static Expr position(size_t d) { return Expr::name(point_name(d)); }
  void barrier() { out.text(dialect.barrier(false)); }

  /// On the host each thread has tiles of its own.
  void declare_boxes() {
    std::vector<std::string> sides;
    for (size_t d = 0; d < kernel.parallel; ++d) sides.push_back(std::to_string(side(d)));
    for (const Overlap::Pair& pair : overlap_.pairs) {
      const std::string box = fmt::format("{} shared_{}{}", element_type({pair.array}),
                                          nest.name(nest.arrays[pair.array]), brackets(sides));
      if (on_host()) {
        out.line("{};", box);
      } else {
        shared.push_back(box);
      }
    }
  }

  /// Runs `body` at the thread's positions in what is left of the box after `steps` steps and a
  /// further `reach`.
  void for_each_position(const Expr& steps, const Reach* reach, const std::function<void()>& body) {
    const Reach& whole = overlap_.reaches.back();
    const Expr left = config.steps - steps;
    Expr inside = 1;
    for (size_t d = 0; d < kernel.parallel; ++d) {
      const int64_t threads = config.threads[d];
      if (!on_host()) out.text("#pragma unroll");
      out.open(fmt::format("for (int r{0} = 0; r{0} < {1}; ++r{0})", d,
                           (side(d) + threads - 1) / threads));
      const Expr thread = threads > 1 ? Expr::name(fmt::format("thread{}", d)) : 0;
      out.line("const index_t {} = {};", point_name(d),
               c_text(corner(d) + thread + Expr::name(fmt::format("r{}", d)) * threads));
      const Expr below = left * whole.below[d] - (reach != nullptr ? reach->below[d] : 0);
      const Expr above = left * whole.above[d] - (reach != nullptr ? reach->above[d] : 0);
      inside = both(
          inside, both(le(first_of(d) - below, position(d)), le(position(d), last_of(d) + above)));
    }
    guarded(inside, body);
    for (size_t d = 0; d < kernel.parallel; ++d) out.close();
  }

  CText in_box(const Array& array, const std::vector<CText>& subscripts) const {
    std::vector<std::string> offsets;
    for (size_t d = 0; d < subscripts.size(); ++d)
      offsets.push_back(minus(subscripts[d], corner(d)).text);
    return {"shared_" + nest.name(array) + brackets(offsets)};
  }

  void copy(bool inwards) {
    for (const Overlap::Pair& pair : overlap_.pairs) {
      const Array& array = nest.arrays[pair.array];
      std::vector<CText> subscripts;
      Expr held = 1;
      for (size_t d = 0; d < kernel.parallel; ++d) {
        subscripts.push_back(to_c(position(d)));
        held = both(held, array.holds(d, position(d)));
      }
      const CText near = in_box(array, subscripts);
      const CText far = in_global(inwards ? pair.array : pair.twin, subscripts, !inwards);
      guarded(held, [&] {
        out.line("{} = {};", (inwards ? near : far).text, (inwards ? far : near).text);
      });
    }
  }

  void print_leaf(const Code& leaf) override {
    const Reach& reach = overlap_.reaches[&leaf - kernel.body.children[0].children.data()];
    for_each_position(Expr::name("turn"), &reach, [&] {
      guarded(leaf.condition, [&] { print_instance(leaf, *nest.statements[leaf.target].code); });
    });
    barrier();
  }

  std::optional<CText> held(const Node& /*access*/) const override { return std::nullopt; }

  std::optional<CText> staged(const Node& access,
                              const std::vector<CText>& subscripts) const override {
    for (const Overlap::Pair& pair : overlap_.pairs) {
      const Array& array = nest.arrays[pair.array];
      if (array.variable == access.value) return in_box(array, subscripts);
    }
    return std::nullopt;
  }
};

}  // namespace

std::unique_ptr<KernelWriter> overlap_printer(const Nest& nest, const KernelPlan& kernel,
                                              const KernelConfig& config, const Dialect& dialect,
                                              bool strict) {
  return std::make_unique<OverlapPrinter>(nest, kernel, config, dialect, strict);
}

}  // namespace warptune::codegen::polyhedral
