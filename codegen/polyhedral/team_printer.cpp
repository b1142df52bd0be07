// Prints a kernel in which each point has a team of lanes. The lanes share the iterations of the
// spread loops, and the first of them runs all else. Partial results are combined in a fixed order.
//
// All teams of a block pass through the same loops, so the block's barrier serves them. PoCL
// miscompiles a barrier that may be skipped. So a condition around one becomes a guard of the parts
// between barriers, and a loop around one runs at least once.

#include "codegen/polyhedral/kernel_writer.hpp"
#include "codegen/polyhedral/names.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

/// Stands in the user's expressions for a variable of the generated code.
Node stand_in(const std::string& text, const Type& type) {
  return {Kind::access, type, {}, text, none};
}

class TeamPrinter : public KernelWriter {
 public:
  using KernelWriter::KernelWriter;

  void print() override {
    const int64_t teams = config.thread_count();
    for (const PrivateGroup* group : config.private_groups)
      shared.push_back(fmt::format("{} private_{}[{}]", element_type(*group), group->name, teams));
    const Expr thread = Expr::name("thread");
    out.line("const index_t thread = {};", dialect.thread_index(0));
    out.line("const index_t wt_lane = {}, wt_team = {};",
             c_text(is_adjacent() ? thread % config.lanes : thread / teams),
             c_text(is_adjacent() ? thread / config.lanes : thread % teams));
    for_each_tile([&] {
      int64_t stride = teams;
      for (size_t d = 0; d < kernel.parallel; ++d) {
        stride /= config.threads[d];
        const Expr offset =
            config.threads[d] > 1 ? Expr::name("wt_team") / stride % config.threads[d] : 0;
        out.line("const index_t {} = {};", point_name(d), c_text(first_of(d) + offset));
        if (config.threads[d] > 1)
          inside_ = both(inside_, le(Expr::name(point_name(d)), last_of(d)));
      }
      if (kernel.parallel > 0) busy_ = Busy::leader;
      print_together(kernel.team_body, kernel.occupied);
      if (kernel.parallel > 0) hand_to_leader();
    });
  }

 private:
  /// Who may have touched memory since the last barrier.
  enum class Busy : unsigned char { nobody, leader, all };

  static Expr lane() { return Expr::name("wt_lane"); }
  bool is_adjacent() const { return config.adjacent_lanes || config.thread_count() == 1; }

  void barrier() {
    out.text(dialect.barrier(true));
    busy_ = Busy::nobody;
  }

  void hand_to_leader() {
    if (busy_ == Busy::all) barrier();
    busy_ = Busy::leader;
  }

  void as_leader(const Expr& active, const std::function<void()>& body) {
    hand_to_leader();
    guarded(both(eq(lane(), 0), both(active, inside_)), body);
  }

  /// All threads of the block get here. `active`, which is the same for all, says if they work.
  void print_together(const Code& code, const Expr& active) {
    if (code.is_empty()) return;
    if (!has_spread_loop(code, strict)) return as_leader(active, [&] { print_code(code); });
    if (code.is_spread(strict)) return out.block("", [&] { print_spread(code, active); });
    if (code.kind == Code::Kind::sequence) {
      for (const Code& child : code.children) print_together(child, active);
    } else if (code.kind == Code::Kind::branch) {
      print_together(code.children[0], both(active, code.condition));
      print_together(code.children[1],
                     both(active, Expr::apply(Op::logical_not, {code.condition})));
    } else {
      const Expr running = both(active, code.condition);
      hand_to_leader();
      out.open();
      out.line("index_t {} = {};", code.variable, c_text(code.first));
      out.open("do");
      print_together(code.children[0], running);
      hand_to_leader();
      out.line("{} += {};", code.variable, c_text(code.step));
      out.close(fmt::format(" while ({});", c_text(running)));
      out.close();
    }
  }

  static Node partial(const Code& loop, size_t i) {
    return stand_in(fmt::format("wt_partial{}", i), loop.reductions[i].place().type);
  }

  void print_spread(const Code& loop, const Expr& active) {
    if (busy_ != Busy::nobody) barrier();
    for (size_t i = 0; i < loop.reductions.size(); ++i) {
      out.line("{} {} = {};", type_name(partial(loop, i).type, dialect), partial(loop, i).text,
               statements.expression(identity_of(loop.reductions[i])).text);
    }
    Code own = loop;
    own.first = loop.first + lane() * loop.step;
    own.step = loop.step * config.lanes;
    spread_ = &loop;
    guarded(both(active, inside_), [&] { print_code(own); });
    spread_ = nullptr;
    busy_ = Busy::all;
    if (loop.reductions.empty()) return;
    gather(loop);
    as_leader(active, [&] {
      for (size_t i = 0; i < loop.reductions.size(); ++i) out.block("", [&] { deliver(loop, i); });
    });
  }

  /// Combines each partial result with the value that `other` names.
  void absorb(const Code& loop, const std::function<std::string(size_t)>& other) {
    for (size_t i = 0; i < loop.reductions.size(); ++i) {
      const Node own = partial(loop, i);
      const Node operand = stand_in(fmt::format("wt_other{}", i), own.type);
      out.line("const {} {} = {};", type_name(own.type, dialect), operand.text, other(i));
      statements.print(make_assign(own, combined(loop.reductions[i], own, operand), 0), out);
    }
  }

  /// An element of the shared array through which lanes pass the partial result.
  std::string exchange(const Code& loop, size_t i, const Expr& index) {
    const Scalar type = partial(loop, i).type.scalar;
    const std::string name = fmt::format("wt_exchange{}_{}", i, name_of(type));
    const std::string declaration =
        fmt::format("{} {}[{}]", dialect.type(type), name, config.thread_count() * config.lanes);
    if (std::ranges::count(shared, declaration) == 0) shared.push_back(declaration);
    return fmt::format("{}[{}]", name, c_text(index));
  }

  /// Leaves the team's results in the first lane.
  void gather(const Code& loop) {
    const Expr thread = Expr::name("thread");
    int64_t spacing = 1;
    if (dialect.language() == Language::cuda && is_adjacent() &&
        config.thread_count() * config.lanes % warp_size == 0) {
      spacing = std::min(config.lanes, warp_size);
      out.text("#pragma unroll");
      out.block(fmt::format("for (int turn = {}; turn > 0; turn /= 2)", spacing / 2), [&] {
        absorb(loop, [&](size_t i) {
          return fmt::format("__shfl_xor_sync(0xffffffffu, {}, turn)", partial(loop, i).text);
        });
      });
    }
    // Each round leaves the results of `holders` lanes, `spacing` apart, in the first `kept`.
    const int64_t stride = is_adjacent() ? spacing : config.thread_count();
    for (int64_t holders = config.lanes / spacing; holders > 1;) {
      const int64_t kept = holders > warp_size ? warp_size : 1;
      guarded(spacing > 1 ? eq(lane() % spacing, 0) : lt(lane(), holders), [&] {
        for (size_t i = 0; i < loop.reductions.size(); ++i)
          out.line("{} = {};", exchange(loop, i, thread), partial(loop, i).text);
      });
      barrier();
      guarded(lt(lane(), kept), [&] {
        out.block(fmt::format("for (int turn = {0}; turn < {1}; turn += {0})", kept, holders), [&] {
          absorb(loop,
                 [&](size_t i) { return exchange(loop, i, thread + Expr::name("turn") * stride); });
        });
      });
      holders = kept;
    }
  }

  /// Walks the loop as far as the update's first instance, which names the accumulator.
  void deliver(const Code& loop, size_t i) {
    const Update& update = loop.reductions[i];
    delivery_ = make_assign(update.place(), combined(update, update.place(), partial(loop, i)), 0);
    out.text("bool wt_pending = true;");
    print_code(up_to_first(loop, update.statement));
    delivery_.reset();
  }

  static Code up_to_first(Code code, size_t statement) {
    if (code.kind == Code::Kind::leaf && code.target != statement) return {};
    if (code.kind == Code::Kind::leaf || code.kind == Code::Kind::loop)
      code.condition = both(Expr::name("wt_pending"), code.condition);
    for (Code& child : code.children) child = up_to_first(child, statement);
    return code;
  }

  void print_leaf(const Code& leaf) override {
    if (leaf.condition.constant() == 0) return;
    out.block(leaf.condition.constant() ? "" : fmt::format("if ({})", c_text(leaf.condition)), [&] {
      print_instance(leaf, delivery_ ? *delivery_ : *nest.statements[leaf.target].code);
      if (delivery_) out.text("wt_pending = false;");
    });
  }

  std::optional<CText> held(const Node& access) const override {
    if (access.value == none) return CText{access.text};
    for (size_t i = 0; spread_ != nullptr && i < spread_->reductions.size(); ++i) {
      if (spread_->reductions[i].has(&access)) return CText{partial(*spread_, i).text};
    }
    for (const PrivateGroup* group : config.private_groups) {
      if (nest.arrays[group->array].variable == access.value)
        return CText{fmt::format("private_{}[wt_team]", group->name)};
    }
    return std::nullopt;
  }

  /// Whether the team's point is within the tile.
  Expr inside_ = 1;
  Busy busy_ = Busy::nobody;
  /// The loop whose iterations are being printed, or else the assignment that ends one.
  const Code* spread_ = nullptr;
  std::optional<Node> delivery_;
};

}  // namespace

std::unique_ptr<KernelWriter> team_printer(const Nest& nest, const KernelPlan& kernel,
                                           const KernelConfig& config, const Dialect& dialect,
                                           bool strict) {
  return std::make_unique<TeamPrinter>(nest, kernel, config, dialect, strict);
}

}  // namespace warptune::codegen::polyhedral
