#include "codegen/polyhedral/kernel_writer.hpp"

#include "codegen/polyhedral/addressing.hpp"
#include "codegen/polyhedral/names.hpp"
#include "codegen/polyhedral/negations.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {

Expr first_of(size_t dimension) { return Expr::name(first_name(dimension)); }
Expr last_of(size_t dimension) { return Expr::name(last_name(dimension)); }

KernelWriter::KernelWriter(const Nest& nest, const KernelPlan& kernel, const KernelConfig& config,
                           const Dialect& dialect, bool strict)
    : nest(nest),
      kernel(kernel),
      config(config),
      dialect(dialect),
      strict(strict),
      statements(nest, dialect, strict,
                 [this](const Node& access, const std::vector<CText>& subscripts) {
                   return locate(access, subscripts);
                 }) {
  const auto orders = [&](size_t index) { return orders_integers(*nest.statements[index].code); };
  if (!on_host() && std::ranges::any_of(kernel.statements, orders)) statements.hide_negations();
}

std::string KernelWriter::element_type(const Group& group) const {
  return type_name(nest.variable(nest.arrays[group.array].variable).type, dialect);
}

CText KernelWriter::in_global(size_t array, const std::vector<CText>& subscripts, bool writes) {
  arrays[array] = arrays[array] || writes;
  return global_element(nest, nest.arrays[array], subscripts, dialect);
}

void KernelWriter::name_last(size_t d) {
  out.line("const index_t last{0} = index_min({1}, upper{0});", d,
           c_text(first_of(d) + (config.tile[d] - 1)));
}

std::optional<CText> KernelWriter::staged(const Node& /*access*/,
                                          const std::vector<CText>& /*subscripts*/) const {
  return std::nullopt;
}

void KernelWriter::for_each_tile(const std::function<void()>& body) {
  for (size_t d = 0; d < kernel.parallel; ++d) {
    out.line("const index_t lower{0} = {1}, upper{0} = {2};  // of {3}", d,
             c_text(kernel.dimensions[d].lower), c_text(kernel.dimensions[d].upper),
             kernel.dimensions[d].meaning);
  }
  if (on_host() && kernel.parallel > 0)
    out.line("#pragma omp parallel for collapse({})", kernel.parallel);
  for (size_t d = 0; d < kernel.parallel; ++d) {
    std::string start = fmt::format("lower{}", d);
    std::string step = std::to_string(config.tile[d]);
    if (!on_host() && d >= kernel.first_threaded()) {
      const size_t axis = config.block_axis(kernel.axis(d));
      start += fmt::format(" + {} * {}", step, dialect.block_index(axis));
      step += " * " + dialect.grid_size(axis);
    }
    out.open(fmt::format("for (index_t first{0} = {1}; first{0} <= upper{0}; first{0} += {2})", d,
                         start, step));
  }
  for (size_t d = 0; d < kernel.parallel; ++d) name_last(d);
  body();
  for (size_t d = 0; d < kernel.parallel; ++d) out.close();
}

void KernelWriter::print_code(const Code& code) {
  switch (code.kind) {
    case Code::Kind::sequence:
      for (const Code& child : code.children) print_code(child);
      return;
    case Code::Kind::branch:
      return out.block(fmt::format("if ({})", text(code.condition)), [&] {
        print_code(code.children[0]);
        if (code.children[1].is_empty()) return;
        out.otherwise();
        print_code(code.children[1]);
      });
    case Code::Kind::loop: return print_loop(code, has_loop(code.children[0]) ? 0 : config.unroll);
    case Code::Kind::leaf: return print_leaf(code);
  }
}

void KernelWriter::print_loop(const Code& loop, int64_t unroll) {
  if (unroll > 0) out.line("#pragma unroll {}", unroll);
  out.block(fmt::format("for (index_t {0} = {1}; {2}; {0} += {3})", loop.variable, text(loop.first),
                        text(loop.condition), text(loop.step)),
            [&] { print_code(loop.children[0]); });
}

void KernelWriter::note_uses(const Node& node) {
  if (node.kind == Kind::access && held(node)) return;
  if (node.kind == Kind::access) used_.insert(node.value);
  for (const Node& child : node.children) note_uses(child);
}

void KernelWriter::print_instance(const Code& leaf, const Node& code) {
  const std::vector<int64_t>& iterators = nest.statements[leaf.target].iterators;
  written_ = variables_written(code);
  used_.clear();
  note_uses(code);
  Writer body;
  statements.print_body(code, body);
  for (size_t i = 0; i < iterators.size(); ++i) {
    const Variable& iterator = nest.variable(iterators[i]);
    if (!used_.contains(iterators[i])) continue;
    out.line(
        "const {} {} = {};", type_name(iterator.type, dialect), iterator.name,
        statements.iterator_value(leaf.values[i].substitute(full_ends), iterator.type.scalar).text);
  }
  out.text(body.str());
}

std::optional<CText> KernelWriter::locate(const Node& access, const std::vector<CText>& own) {
  if (std::optional<CText> place = held(access)) return place;
  const auto array = std::ranges::find(nest.arrays, access.value, &Array::variable);
  if (array == nest.arrays.end()) return std::nullopt;
  std::vector<CText> subscripts = map_to_vector(array->scope, [&](int64_t iterator) {
    return statements.subscript(make_access(iterator, nest.variable(iterator).type));
  });
  append(subscripts, own);
  std::optional<CText> copy = staged(access, subscripts);
  used_.insert(array->scope.begin() + static_cast<ptrdiff_t>(copy ? 0 : array->folded),
               array->scope.end());
  if (copy) return copy;
  return in_global(array - nest.arrays.begin(), subscripts, written_.contains(access.value));
}

}  // namespace warptune::codegen::polyhedral
