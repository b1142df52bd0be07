// Prints a kernel in which each point of a tile belongs to one thread.

#include "codegen/polyhedral/kernel_printer.hpp"

#include <algorithm>
#include <numeric>

#include "codegen/polyhedral/addressing.hpp"
#include "codegen/polyhedral/names.hpp"
#include "codegen/polyhedral/peeling.hpp"
#include "codegen/polyhedral/staging.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

using Staged = std::vector<const SharedGroup*>;

template <typename Kind>
const Kind* group_with(const std::vector<const Kind*>& groups, const Node& access) {
  const auto found = std::ranges::find_if(groups, [&](const Group* group) {
    return std::ranges::count(group->references, &access) > 0;
  });
  return found == groups.end() ? nullptr : *found;
}

bool is_linear(const Expr& expr) {
  const Op op = expr.op();
  return (op <= Op::negate || op == Op::add || op == Op::subtract || op == Op::multiply) &&
         std::ranges::all_of(expr.operands(), is_linear);
}

bool is_linear_subscript(const Node& subscript) {
  return !contains(subscript, [](const Node& part) {
    return part.kind != Kind::integer && part.kind != Kind::access && part.kind != Kind::cast &&
           part.text != "+" && part.text != "-" && part.text != "*";
  });
}

class TilePrinter : public KernelWriter {
 public:
  using KernelWriter::KernelWriter;

  void print() override {
    for (const SharedGroup* group : config.shared_groups) {
      shared.push_back(stager_.declaration(*group));
      if (is_scaled(*group)) statements.take_as_scaled(group->references);
    }
    name_threads();
    for_each_tile([&] {
      // PoCL miscompiles barriers under a condition, so with barriers each part has the test.
      if (config.shared_groups.empty() || kernel.occupied.constant())
        return guarded(kernel.occupied, [&] { print_block_tile(); });
      out.line("const bool occupied = {};", c_text(kernel.occupied));
      occupied_ = Expr::name("occupied");
      print_block_tile();
    });
  }

 private:
  void name_threads() {
    Expr linear = 0;
    for (size_t axis = kernel.parallel - kernel.first_threaded(); axis-- > 0;) {
      const size_t d = kernel.parallel - 1 - config.thread_axis(axis);
      if (config.threads[d] > 1)
        out.line("const index_t thread{} = {};", d, dialect.thread_index(axis));
      linear = linear * config.threads[d] + thread(d);
    }
    if (config.shared_groups.empty()) return;
    out.line("const index_t thread = {};", c_text(linear));
    const int64_t width = config.warp_width;
    if (width == 0 || config.threads[1] % width != 0 ||
        config.threads[0] % (warp_size / width) != 0)
      return;
    // A warp takes a patch of the block's threads, and not a stretch of their rows.
    const Expr lane = Expr::name("thread") % warp_size;
    const Expr warp = Expr::name("thread") / warp_size;
    const int64_t across = config.threads[1] / width;
    out.line("const index_t wt_row = {}, wt_column = {};",
             c_text(warp / across * (warp_size / width) + lane / width),
             c_text(warp % across * width + lane % width));
    patched_ = true;
  }

  Expr thread(size_t d) const {
    if (patched_) return Expr::name(d == 0 ? "wt_row" : "wt_column");
    return config.threads[d] > 1 ? Expr::name(fmt::format("thread{}", d)) : 0;
  }

  /// How many neighbouring points a thread takes before the next thread has its turn.
  int64_t run_length(size_t d) const {
    if (!config.cyclic || (config.stream && kernel.axis(d) > 0)) return config.points(d);
    // A run is read as a vector, which only works along a staged row.
    const auto is_along_rows = [&](const SharedGroup* group) {
      return group->sides.back().slopes[d] != 0;
    };
    int64_t run = config.vector && std::ranges::any_of(config.shared_groups, is_along_rows)
                      ? config.points(d)
                      : 1;
    for (const SharedGroup* group : config.shared_groups) {
      // Rows that neighbouring threads read must stay neighbours, or they would share banks.
      const bool conflicts = group->strided && kernel.axis(d) == 0;
      run = std::gcd(run, conflicts ? 1 : vector_bytes / bytes_of_element(nest, *group));
    }
    return run;
  }

  bool is_divided(size_t d) const { return config.points(d) * config.threads[d] == config.tile[d]; }

  /// Whether the box is only read, and has room for all points of a full tile, even in a short one.
  bool follows_tile(const SharedGroup& group) const {
    return group.within_array && std::ranges::all_of(group.sides, [&](const auto& side) {
             const std::set<std::string> names = side.corner.names();
             return side.base == 1 && std::ranges::none_of(numbered(last_name, kernel.parallel),
                                                           [&](const std::string& end) {
                                                             return names.contains(end);
                                                           });
           });
  }

  /// Whether a point that has no work can run the statement all the same, as it only computes on
  /// registers and within staged boxes.
  bool is_harmless(const Code& code) const {
    if (code.kind != Code::Kind::leaf)
      return std::ranges::all_of(code.children, [&](const Code& c) { return is_harmless(c); });
    const auto is_risky = [&](const Node& node) {
      if (is_loop(node) || (node.type.is_integer() && (node.text == "/" || node.text == "%")))
        return true;
      if (node.kind != Kind::access || group_with(config.private_groups, node) != nullptr)
        return false;
      if (const SharedGroup* group = group_with(config.shared_groups, node))
        return !follows_tile(*group) || !std::ranges::all_of(node.children, is_linear_subscript);
      return !node.children.empty() ||
             std::ranges::count(nest.arrays, node.value, &Array::variable);
    };
    for (size_t d = 0; d < kernel.parallel; ++d) {
      if (!is_divided(d)) return false;
    }
    return config.isolate && !config.shared_groups.empty() && code.everywhere &&
           std::ranges::all_of(code.values, is_linear) &&
           !contains(*nest.statements[code.target].code, is_risky);
  }

  void print_block_tile() {
    std::vector<std::string> extents;
    for (size_t d = 0; d < kernel.parallel; ++d) {
      if (config.points(d) > 1) extents.push_back(std::to_string(config.points(d)));
    }
    for (const PrivateGroup* group : config.private_groups)
      out.line("{} private_{}{};", element_type(*group), group->name, brackets(extents));
    if (config.isolate && !config.shared_groups.empty() && !config.private_groups.empty()) {
      // Points that have no work may compute with these too.
      for_each_point(1, true, false, [&] {
        for (const PrivateGroup* group : config.private_groups)
          out.line("{} = {};", private_element(*group).text,
                   dialect.cast(element_type(*group), {"0"}).text);
      });
    }
    for (const PrivateGroup* group : config.private_groups) copy_private(*group, true);
    print_level(kernel.parallel);
    for (const PrivateGroup* group : config.private_groups) copy_private(*group, false);
  }

  Staged staged_at(size_t depth, bool prefetched) const {
    Staged groups = config.shared_groups;
    std::erase_if(groups, [&](const SharedGroup* group) {
      return group->depth != depth || stager_.is_prefetched(*group) != prefetched;
    });
    return groups;
  }

  /// Runs with the first `depth` dimensions tiled. Returns whether it ends with all threads in
  /// step.
  bool print_level(size_t depth) {
    const Staged groups = staged_at(depth, false);
    if (copy_shared(groups, true)) barrier();
    scale(groups);
    bool in_step = false;
    if (depth == kernel.dimensions.size()) {
      guarded(occupied_, [&] { print_tile(); });
    } else {
      in_step = print_tile_loop(depth);
    }
    if (groups.empty()) return in_step;
    if (!in_step) barrier();
    if (copy_shared(groups, false)) barrier();
    return true;
  }

  /// With prefetching, the next tile's data is on its way while this tile is computed.
  bool print_tile_loop(size_t d) {
    const Dimension& dimension = kernel.dimensions[d];
    const Staged ahead = staged_at(d + 1, true);
    const auto fetch = [&](const Expr& first) {
      out.line("const index_t wt_next = {};", c_text(first));
      out.block(fmt::format("if (wt_next <= upper{})", d), [&] {
        out.line("const index_t first{} = wt_next;", d);
        name_last(d);
        copy_shared(ahead, true);
      });
    };
    out.line("const index_t upper{} = {};  // of {}", d,
             c_text(select(occupied_, dimension.upper, dimension.lower - 1)), dimension.meaning);
    if (!ahead.empty()) {
      out.line("int {} = 1;", stage_name);
      out.block("", [&] { fetch(dimension.lower); });
    }
    if (!code_.opening.is_empty())
      guarded(le(dimension.lower, Expr::name(fmt::format("upper{}", d))),
              [&] { print_code(code_.opening); });
    bool in_step = false;
    out.block(fmt::format("for (index_t first{0} = {1}; first{0} <= upper{0}; first{0} += {2})", d,
                          c_text(dimension.lower), config.tile[d]),
              [&] {
                name_last(d);
                if (!ahead.empty()) {
                  stager_.await();
                  barrier();
                  out.line("{0} = 1 - {0};", stage_name);
                  fetch(first_of(d) + config.tile[d]);
                  scale(ahead);
                }
                in_step = print_level(d + 1);
              });
    if (ahead.empty()) return in_step;
    barrier();
    return true;
  }

  bool is_scaled(const SharedGroup& group) const { return config.prescale && group.factor != none; }

  void scale(const Staged& groups) {
    for (const SharedGroup* group : groups) {
      if (is_scaled(*group)) stager_.scale(*group);
    }
    if (std::ranges::any_of(groups, [&](const SharedGroup* group) { return is_scaled(*group); }))
      barrier();
  }

  /// What one thread copies out, another may copy in again for the next tile.
  void barrier() {
    out.text(
        dialect.barrier(std::ranges::any_of(config.shared_groups, [](const SharedGroup* group) {
          return group->copy_out.constant() != 0;
        })));
  }

  void print_tile() {
    Expr is_full = 1;
    std::map<std::string, Expr> ends;
    for (size_t d = 0; d < kernel.dimensions.size() && config.isolate; ++d) {
      if (config.tile[d] == 1) continue;
      is_full = both(is_full, eq(last_of(d), first_of(d) + (config.tile[d] - 1)));
      ends[last_name(d)] = first_of(d) + (config.tile[d] - 1);
    }
    if (ends.empty() || is_harmless(code_.body)) return print_code(code_.body);
    guarded(is_full, [&] {
      full_ends = ends;
      print_code(code_.body);
      full_ends.clear();
      out.otherwise();
      print_code(code_.body);
    });
  }

  /// Where it crosses a whole tile, a loop counts from zero. The compiler then sees which of its
  /// reads are neighbours within one vector.
  void print_loop(const Code& loop, int64_t unroll) override {
    const size_t d = kernel.parallel + std::stoul(loop.variable.substr(1));
    if (unroll == 0 || d >= kernel.dimensions.size() || loop.step.constant() != 1 ||
        !is_harmless(code_.body))
      return KernelWriter::print_loop(loop, unroll);
    const int64_t length = config.tile[d];
    const int64_t batch = std::gcd(length, unroll);
    const auto reaches = [&](int64_t offset) {
      return loop.condition.substitute({{loop.variable, first_of(d) + offset}});
    };
    const Expr from_start = loop.first == first_of(d) ? 1 : eq(loop.first, first_of(d));
    out.open(fmt::format("if ({})", c_text(both(from_start, reaches(length - 1)))));
    out.text("#pragma unroll 1");
    out.open(fmt::format("for (int wt_batch = 0; wt_batch < {}; ++wt_batch)", length / batch));
    out.text("#pragma unroll");
    out.open(fmt::format("for (int turn = 0; turn < {}; ++turn)", batch));
    out.line("const index_t {} = first{} + (wt_batch * {} + turn);", loop.variable, d, batch);
    print_code(loop.children[0]);
    out.close();
    out.close();
    out.otherwise();
    KernelWriter::print_loop(loop, 1);
    out.close();
  }

  /// Runs `body` at each of the thread's points that satisfies `condition`, and if `within_tile`
  /// is not past the tile's end.
  void for_each_point(const Expr& condition, bool unrolled, bool within_tile,
                      const std::function<void()>& body) {
    Expr inside = 1;
    size_t scopes = 0;
    for (size_t d = 0; d < kernel.parallel; ++d) {
      const int64_t points = config.points(d);
      const Expr turn = points > 1 ? Expr::name(fmt::format("r{}", d)) : 0;
      const bool exact = !within_tile || config.tile[d] == 1 ||
                         (full_ends.contains(last_name(d)) && is_divided(d));
      if (points > 1 && on_host()) {
        out.open(
            fmt::format("for (index_t r{0} = 0; r{0} <= {1}; ++r{0})", d,
                        exact ? std::to_string(points - 1) : c_text(last_of(d) - first_of(d))));
      } else if (points > 1) {
        out.text(unrolled ? "#pragma unroll" : "#pragma unroll 1");
        out.open(fmt::format("for (int r{0} = 0; r{0} < {1}; ++r{0})", d, points));
      } else if (scopes == 0) {
        out.open();
      }
      scopes += points > 1 || scopes == 0 ? 1 : 0;
      const int64_t run = run_length(d);
      const Expr offset = run == points ? turn
                          : run == 1    ? turn * config.threads[d]
                                        : turn / run * (run * config.threads[d]) + turn % run;
      out.line("const index_t {} = {};", point_name(d),
               c_text(first_of(d) + thread(d) * run + offset));
      if (!exact && !on_host()) inside = both(inside, le(Expr::name(point_name(d)), last_of(d)));
    }
    if (scopes == 0) out.open();
    guarded(both(inside, condition).substitute(full_ends), body);
    for (size_t i = 0; i < std::max<size_t>(scopes, 1); ++i) out.close();
  }

  void print_leaf(const Code& leaf) override {
    const Node& code = *nest.statements[leaf.target].code;
    // Registers cannot be indexed, but without them a long statement is better not repeated.
    const bool unrolled = !contains(code, is_loop) || !config.private_groups.empty();
    const bool harmless = is_harmless(leaf);
    for_each_point(harmless ? 1 : leaf.condition, unrolled, !harmless,
                   [&] { print_instance(leaf, code); });
  }

  CText private_element(const Group& group) const {
    std::vector<std::string> turns;
    for (size_t d = 0; d < kernel.parallel; ++d) {
      if (config.points(d) > 1) turns.push_back(fmt::format("r{}", d));
    }
    return {"private_" + group.name + brackets(turns)};
  }

  std::optional<CText> held(const Node& access) const override {
    const PrivateGroup* group = group_with(config.private_groups, access);
    return group != nullptr ? std::optional(private_element(*group)) : std::nullopt;
  }

  std::optional<CText> staged(const Node& access,
                              const std::vector<CText>& subscripts) const override {
    const SharedGroup* group = group_with(config.shared_groups, access);
    return group != nullptr ? std::optional(stager_.element(*group, subscripts)) : std::nullopt;
  }

  void copy_private(const PrivateGroup& group, bool inwards) {
    const Expr& condition = inwards ? group.copy_in : group.copy_out;
    if (condition.constant() == 0) return;
    for_each_point(both(occupied_, condition), true, true, [&] {
      const CText near = private_element(group);
      const CText far = in_global(group.array, map_to_vector(group.subscripts, to_c), !inwards);
      out.line("{} = {};", (inwards ? near : far).text, (inwards ? far : near).text);
    });
  }

  /// Returns whether there was anything to copy.
  bool copy_shared(const Staged& groups, bool inwards) {
    bool any = false;
    for (const SharedGroup* group : groups) {
      const Expr& condition = inwards ? group->copy_in : group->copy_out;
      if (condition.constant() == 0) continue;
      any = true;
      stager_.copy(*group, both(occupied_, condition), inwards);
    }
    return any;
  }

  Stager stager_{*this};
  const PeeledCode code_ = peel_opening(nest, kernel, config);
  /// What has yet to be tested of the block's tile.
  Expr occupied_ = 1;
  bool patched_ = false;
};

}  // namespace

PrintedKernel print_kernel(const Nest& nest, const KernelPlan& kernel, const KernelConfig& config,
                           const Dialect& dialect, bool strict) {
  const std::unique_ptr<KernelWriter> printer =
      kernel.overlap     ? overlap_printer(nest, kernel, config, dialect, strict)
      : config.lanes > 1 ? team_printer(nest, kernel, config, dialect, strict)
                         : std::make_unique<TilePrinter>(nest, kernel, config, dialect, strict);
  printer->print();
  PrintedKernel printed{
      {{kernel_name(kernel)}, config.register_limit, {}, printer->out.str(), printer->shared}};
  for (size_t d = kernel.first_threaded(); d < kernel.parallel; ++d)
    printed.code.kernel.block.at(config.thread_axis(kernel.axis(d))) = config.threads[d];
  if (config.lanes > 1) printed.code.kernel.block = {config.thread_count() * config.lanes, 1, 1};
  const auto pass = [&](KernelParameter parameter, Argument argument) {
    printed.code.parameters.push_back(std::move(parameter));
    printed.arguments.push_back(std::move(argument));
  };
  for (const auto& [index, written] : printer->arrays) {
    const Array& array = nest.arrays[index];
    KernelParameter parameter = array_parameter(nest, array, written, dialect);
    // A compiler may keep what a restricted pointer reaches in a register across a barrier.
    parameter.unaliased = !written || config.lanes == 1;
    pass(parameter, {Passing::buffer, nest.name(array)});
  }
  VariableSet used;
  for (const size_t statement : kernel.statements)
    used.merge(variables_in(*nest.statements[statement].code));
  for (const int64_t datum : nest.data) {
    const Variable& variable = nest.variable(datum);
    const std::string type = type_name(variable.type, dialect);
    if (used.contains(datum))
      pass({type, variable.name}, {Passing::datum, variable.name, 0, variable.type.scalar});
  }
  for (const std::string& size : nest.size_names())
    pass(index_parameter(size), integer_argument(Expr::name(size)));
  for (const auto& [name, definition] : nest.derived)
    pass(index_parameter(name), integer_argument(definition));
  append(printed.code.parameters,
         map_to_vector(numbered(host_name, kernel.host_depth), index_parameter));
  if (kernel.overlap) printed.code.parameters.push_back(index_parameter(first_step_name));
  return printed;
}

}  // namespace warptune::codegen::polyhedral
