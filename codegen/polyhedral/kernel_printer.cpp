#include "codegen/polyhedral/kernel_printer.hpp"

#include <algorithm>

#include "codegen/polyhedral/addressing.hpp"
#include "codegen/polyhedral/names.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

constexpr int64_t most_unrolled_copies = 16;

Expr first(size_t d) { return Expr::name(first_name(d)); }
Expr last(size_t d) { return Expr::name(last_name(d)); }

class KernelPrinter {
 public:
  KernelPrinter(const Nest& nest, const KernelPlan& kernel, const KernelConfig& config,
                const Dialect& dialect, bool strict)
      : nest_(nest),
        kernel_(kernel),
        config_(config),
        dialect_(dialect),
        on_host_(dialect.language() == Language::c),
        statements_(nest, dialect, strict,
                    [this](const Node& access, const std::vector<CText>& subscripts) {
                      return locate(access, subscripts);
                    }) {}

  std::string print() {
    name_threads();
    for (size_t d = 0; d < kernel_.parallel; ++d) {
      out_.line("const index_t lower{0} = {1}, upper{0} = {2};  // of {3}", d,
                c_text(kernel_.dimensions[d].lower), c_text(kernel_.dimensions[d].upper),
                kernel_.dimensions[d].meaning);
    }
    if (on_host_ && kernel_.parallel > 0)
      out_.line("#pragma omp parallel for collapse({})", kernel_.parallel);
    for (size_t d = 0; d < kernel_.parallel; ++d) open_block_loop(d);
    for (size_t d = 0; d < kernel_.parallel; ++d) name_last(d);
    // PoCL miscompiles barriers under a condition, so with barriers each part has the test.
    if (config_.shared_groups.empty() || kernel_.occupied.constant()) {
      guarded(kernel_.occupied, [&] { print_block_tile(); });
    } else {
      out_.line("const bool occupied = {};", c_text(kernel_.occupied));
      occupied_ = Expr::name("occupied");
      print_block_tile();
    }
    for (size_t d = 0; d < kernel_.parallel; ++d) out_.close();
    return out_.str();
  }

  std::vector<std::string> shared_arrays() const {
    return map_to_vector(config_.shared_groups, [&](const SharedGroup* group) {
      return fmt::format("{} shared_{}{}", element_type(*group), group->name,
                         brackets(map_to_vector(box(*group, true), c_text)));
    });
  }

  /// The arrays that the text names, and whether it writes them.
  const std::map<size_t, bool>& arrays() const { return arrays_; }

 private:
  template <typename Body>
  void guarded(const Expr& condition, const Body& body) {
    if (!condition.constant()) {
      out_.block(fmt::format("if ({})", c_text(condition)), body);
    } else if (condition.constant() != 0) {
      body();
    }
  }

  std::string element_type(const Group& group) const {
    return type_name(nest_.variable(nest_.arrays[group.array].variable).type, dialect_);
  }

  std::vector<Expr> box(const SharedGroup& group, bool padded) const {
    return shared_extents(group, {config_.tile.begin(), config_.tile.end()}, padded);
  }

  void name_threads() {
    Expr linear = 0;
    for (size_t d = kernel_.first_threaded(); d < kernel_.parallel; ++d) {
      if (config_.threads[d] > 1)
        out_.line("const index_t thread{} = {};", d, dialect_.thread_index(kernel_.axis(d)));
      linear = linear * config_.threads[d] + thread(d);
    }
    if (!config_.shared_groups.empty()) out_.line("const index_t thread = {};", c_text(linear));
  }

  Expr thread(size_t d) const {
    return config_.threads[d] > 1 ? Expr::name(fmt::format("thread{}", d)) : 0;
  }

  void open_block_loop(size_t d) {
    std::string start = fmt::format("lower{}", d);
    std::string step = std::to_string(config_.tile[d]);
    if (!on_host_ && d >= kernel_.first_threaded()) {
      start += fmt::format(" + {} * {}", step, dialect_.block_index(kernel_.axis(d)));
      step += " * " + dialect_.grid_size(kernel_.axis(d));
    }
    out_.open(fmt::format("for (index_t first{0} = {1}; first{0} <= upper{0}; first{0} += {2})", d,
                          start, step));
  }

  void name_last(size_t d) {
    out_.line("const index_t last{0} = index_min({1}, upper{0});", d,
              c_text(first(d) + (config_.tile[d] - 1)));
  }

  void print_block_tile() {
    std::vector<std::string> extents;
    for (size_t d = 0; d < kernel_.parallel; ++d) {
      if (config_.points(d) > 1) extents.push_back(std::to_string(config_.points(d)));
    }
    for (const PrivateGroup* group : config_.private_groups) {
      out_.line("{} private_{}{};", element_type(*group), group->name, brackets(extents));
    }
    for (const PrivateGroup* group : config_.private_groups) copy_private(*group, true);
    print_level(kernel_.parallel);
    for (const PrivateGroup* group : config_.private_groups) copy_private(*group, false);
  }

  /// Runs with the first `depth` dimensions tiled. Returns whether it ends with all threads in
  /// step.
  bool print_level(size_t depth) {
    std::vector<const SharedGroup*> staged = config_.shared_groups;
    std::erase_if(staged, [&](const SharedGroup* group) { return group->depth != depth; });
    if (copy_shared(staged, true)) barrier();
    bool in_step = false;
    if (depth == kernel_.dimensions.size()) {
      guarded(occupied_, [&] { print_tile(); });
    } else {
      const Dimension& dimension = kernel_.dimensions[depth];
      out_.line("const index_t upper{} = {};  // of {}", depth,
                c_text(select(occupied_, dimension.upper, dimension.lower - 1)), dimension.meaning);
      out_.block(fmt::format("for (index_t first{0} = {1}; first{0} <= upper{0}; first{0} += {2})",
                             depth, c_text(dimension.lower), config_.tile[depth]),
                 [&] {
                   name_last(depth);
                   in_step = print_level(depth + 1);
                 });
    }
    if (staged.empty()) return in_step;
    if (!in_step) barrier();
    if (copy_shared(staged, false)) barrier();
    return true;
  }

  /// What one thread copies out, another may copy in again for the next tile.
  void barrier() {
    out_.text(
        dialect_.barrier(std::ranges::any_of(config_.shared_groups, [](const SharedGroup* group) {
          return group->copy_out.constant() != 0;
        })));
  }

  void print_tile() {
    Expr is_full = 1;
    std::map<std::string, Expr> full_ends;
    for (size_t d = 0; d < kernel_.dimensions.size() && config_.isolate; ++d) {
      if (config_.tile[d] == 1) continue;
      is_full = both(is_full, eq(last(d), first(d) + (config_.tile[d] - 1)));
      full_ends[last_name(d)] = first(d) + (config_.tile[d] - 1);
    }
    if (full_ends.empty()) return print(kernel_.body);
    guarded(is_full, [&] {
      full_ends_ = full_ends;
      print(kernel_.body);
      full_ends_.clear();
      out_.otherwise();
      print(kernel_.body);
    });
  }

  std::string text(const Expr& expr) const { return c_text(expr.substitute(full_ends_)); }

  void print(const Code& code) {
    switch (code.kind) {
      case Code::Kind::sequence:
        for (const Code& child : code.children) print(child);
        return;
      case Code::Kind::branch:
        return out_.block(fmt::format("if ({})", text(code.condition)), [&] {
          print(code.children[0]);
          if (code.children[1].kind == Code::Kind::sequence && code.children[1].children.empty())
            return;
          out_.otherwise();
          print(code.children[1]);
        });
      case Code::Kind::loop:
        if (config_.unroll > 0 && !has_loop(code.children[0]))
          out_.line("#pragma unroll {}", config_.unroll);
        return out_.block(fmt::format("for (index_t {0} = {1}; {2}; {0} += {3})", code.variable,
                                      text(code.first), text(code.condition), text(code.step)),
                          [&] { print(code.children[0]); });
      case Code::Kind::leaf: return print_leaf(code);
    }
  }

  /// Runs `body` at each of the thread's points that is in the tile and satisfies `condition`.
  void for_each_point(const Expr& condition, bool unrolled, const std::function<void()>& body) {
    Expr inside = 1;
    size_t scopes = 0;
    for (size_t d = 0; d < kernel_.parallel; ++d) {
      const int64_t points = config_.points(d);
      const Expr turn = points > 1 ? Expr::name(fmt::format("r{}", d)) : 0;
      const bool exact = config_.tile[d] == 1 ||
                         (!full_ends_.empty() && points * config_.threads[d] == config_.tile[d]);
      if (points > 1 && on_host_) {
        out_.open(fmt::format("for (index_t r{0} = 0; r{0} <= {1}; ++r{0})", d,
                              exact ? std::to_string(points - 1) : c_text(last(d) - first(d))));
      } else if (points > 1) {
        out_.text(unrolled ? "#pragma unroll" : "#pragma unroll 1");
        out_.open(fmt::format("for (int r{0} = 0; r{0} < {1}; ++r{0})", d, points));
      } else if (scopes == 0) {
        out_.open();
      }
      scopes += points > 1 || scopes == 0 ? 1 : 0;
      out_.line("const index_t {} = {};", point_name(d),
                c_text(config_.cyclic ? first(d) + thread(d) + turn * config_.threads[d]
                                      : first(d) + thread(d) * points + turn));
      if (!exact && !on_host_) inside = both(inside, le(Expr::name(point_name(d)), last(d)));
    }
    if (scopes == 0) out_.open();
    guarded(both(inside, condition).substitute(full_ends_), body);
    for (size_t i = 0; i < std::max<size_t>(scopes, 1); ++i) out_.close();
  }

  void print_leaf(const Code& leaf) {
    const Statement& statement = nest_.statements[leaf.target];
    written_ = variables_written(*statement.code);
    used_ = variables_in(*statement.code);
    Writer body;
    statements_.print_body(*statement.code, body);
    // Registers cannot be indexed, but without them a long statement is better not repeated.
    const bool is_long = contains(*statement.code, is_loop);
    for_each_point(leaf.condition, !is_long || !config_.private_groups.empty(), [&] {
      for (size_t i = 0; i < statement.iterators.size(); ++i) {
        const Variable& iterator = nest_.variable(statement.iterators[i]);
        if (!used_.contains(statement.iterators[i])) continue;
        out_.line("const {} {} = {};", type_name(iterator.type, dialect_), iterator.name,
                  statements_.assigned({text(leaf.values[i])}, iterator.type.scalar).text);
      }
      out_.text(body.str());
    });
  }

  CText private_element(const Group& group) const {
    std::vector<std::string> turns;
    for (size_t d = 0; d < kernel_.parallel; ++d) {
      if (config_.points(d) > 1) turns.push_back(fmt::format("r{}", d));
    }
    return {"private_" + group.name + brackets(turns)};
  }

  CText in_global(size_t array, const std::vector<CText>& subscripts, bool writes) {
    arrays_[array] = arrays_[array] || writes;
    return global_element(nest_, nest_.arrays[array], subscripts, dialect_);
  }

  std::optional<CText> locate(const Node& access, const std::vector<CText>& own) {
    const auto array = std::ranges::find(nest_.arrays, access.value, &Array::variable);
    if (array == nest_.arrays.end()) return std::nullopt;
    const auto holds = [&](const Group* group) {
      return std::ranges::count(group->references, &access) > 0;
    };
    if (const auto group = std::ranges::find_if(config_.private_groups, holds);
        group != config_.private_groups.end()) {
      return private_element(**group);
    }
    std::vector<CText> subscripts = map_to_vector(array->scope, [&](int64_t iterator) {
      return statements_.subscript(make_access(iterator, nest_.variable(iterator).type));
    });
    append(subscripts, own);
    const auto group = std::ranges::find_if(config_.shared_groups, holds);
    const bool shared = group != config_.shared_groups.end();
    used_.insert(array->scope.begin() + static_cast<ptrdiff_t>(shared ? 0 : array->folded),
                 array->scope.end());
    if (!shared)
      return in_global(array - nest_.arrays.begin(), subscripts, written_.contains(access.value));
    std::string text = "shared_" + (*group)->name;
    for (size_t d = 0; d < subscripts.size(); ++d)
      text += "[" + minus(subscripts[d], (*group)->sides[d].corner).text + "]";
    return CText{text};
  }

  void assign(const CText& near, const CText& far, bool inwards) {
    out_.line("{} = {};", (inwards ? near : far).text, (inwards ? far : near).text);
  }

  void copy_private(const PrivateGroup& group, bool inwards) {
    Expr condition = inwards ? group.copy_in : group.copy_out;
    if (condition.constant() == 0) return;
    for_each_point(both(occupied_, condition), true, [&] {
      assign(private_element(group),
             in_global(group.array, map_to_vector(group.subscripts, to_c), !inwards), inwards);
    });
  }

  /// Returns whether there was anything to copy.
  bool copy_shared(const std::vector<const SharedGroup*>& groups, bool inwards) {
    bool any = false;
    for (const SharedGroup* group : groups) {
      const Expr& condition = inwards ? group->copy_in : group->copy_out;
      if (condition.constant() == 0) continue;
      any = true;
      copy_box(*group, both(occupied_, condition), inwards);
    }
    return any;
  }

  /// The block's threads go through the box in the order of memory.
  void copy_box(const SharedGroup& group, Expr condition, bool inwards) {
    const Array& array = nest_.arrays[group.array];
    const std::vector<Expr> extents = box(group, false);
    Expr items = 1;
    for (const Expr& extent : extents) items = items * extent;
    const int64_t turns = ceil_div(items, config_.thread_count()).evaluate({});
    out_.line("#pragma unroll {}",
              config_.unroll_copies ? std::min(turns, most_unrolled_copies) : 1);
    out_.block(fmt::format("for (int turn = 0; turn < {}; ++turn)", turns), [&] {
      out_.line("const index_t item = thread + turn * {};", config_.thread_count());
      Expr stride = items;
      Expr inside =
          (items % config_.thread_count()).constant() == 0 ? 1 : lt(Expr::name("item"), items);
      std::vector<std::string> near;
      std::vector<CText> far;
      for (size_t d = 0; d < extents.size(); ++d) {
        stride = stride / extents[d];
        const Expr offset =
            d == 0 ? Expr::name("item") / stride : Expr::name("item") / stride % extents[d];
        const Expr subscript = Expr::name(subscript_name(d));
        out_.line("const index_t {} = {};", subscript_name(d),
                  c_text(group.sides[d].corner + offset));
        near.push_back(c_text(offset));
        far.push_back(to_c(subscript));
        if (!group.within_array || d < array.folded) continue;
        inside = both(inside, both(le(array.origins[d], subscript),
                                   lt(subscript, array.origins[d] + array.extents[d])));
      }
      guarded(both(inside, condition), [&] {
        assign({"shared_" + group.name + brackets(near)}, in_global(group.array, far, !inwards),
               inwards);
      });
    });
  }

  const Nest& nest_;
  const KernelPlan& kernel_;
  const KernelConfig& config_;
  const Dialect& dialect_;
  bool on_host_;
  StatementPrinter statements_;
  Writer out_;
  /// What has yet to be tested of the block's tile.
  Expr occupied_ = 1;
  /// While a full tile is printed, what its ends are.
  std::map<std::string, Expr> full_ends_;
  /// The variables of the statement being printed.
  VariableSet written_;
  VariableSet used_;
  std::map<size_t, bool> arrays_;
};

}  // namespace

PrintedKernel print_kernel(const Nest& nest, const KernelPlan& kernel, const KernelConfig& config,
                           const Dialect& dialect, bool strict) {
  KernelPrinter printer(nest, kernel, config, dialect, strict);
  PrintedKernel printed{
      {{kernel_name(kernel)}, config.register_limit, {}, printer.print(), printer.shared_arrays()}};
  for (size_t d = kernel.first_threaded(); d < kernel.parallel; ++d)
    printed.code.kernel.block.at(kernel.axis(d)) = config.threads[d];
  const auto pass = [&](KernelParameter parameter, Argument argument) {
    printed.code.parameters.push_back(std::move(parameter));
    printed.arguments.push_back(std::move(argument));
  };
  for (const auto& [index, written] : printer.arrays()) {
    const Array& array = nest.arrays[index];
    pass(array_parameter(nest, array, written, dialect), {Passing::buffer, nest.name(array)});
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
  return printed;
}

}  // namespace warptune::codegen::polyhedral
