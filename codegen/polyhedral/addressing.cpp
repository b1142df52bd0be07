#include "codegen/polyhedral/addressing.hpp"

#include "codegen/polyhedral/statement_printer.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

/// Empty unless the array is passed as a pointer to rows.
std::vector<Expr> row_extents(const Array& array, const Dialect& dialect) {
  if (array.extents.size() <= array.folded + 1 || dialect.language() == Language::glsl) return {};
  std::vector<Expr> rows(array.extents.begin() + static_cast<ptrdiff_t>(array.folded) + 1,
                         array.extents.end());
  if (!std::ranges::all_of(rows, [](const Expr& extent) { return extent.constant() > 0; }))
    rows.clear();
  return rows;
}

}  // namespace

CText minus(const CText& text, const Expr& amount) {
  return amount.constant() == 0 ? text : c_binary(text, "-", to_c(amount));
}

std::string brackets(const std::vector<std::string>& subscripts) {
  return subscripts.empty() ? "" : "[" + join(subscripts, "][") + "]";
}

KernelParameter array_parameter(const Nest& nest, const Array& array, bool writable,
                                const Dialect& dialect) {
  const Type& type = nest.variable(array.variable).type;
  return {type_name(type, dialect),
          nest.name(array),
          true,
          type.record == none ? size_of(type.scalar) : 8,
          writable,
          true,
          brackets(map_to_vector(row_extents(array, dialect), c_text))};
}

CText global_element(const Nest& nest, const Array& array, const std::vector<CText>& subscripts,
                     const Dialect& dialect) {
  std::vector<std::string> indices;
  std::optional<CText> flat;
  for (size_t d = array.folded; d < subscripts.size(); ++d) {
    const CText index = minus(subscripts[d], array.origins[d]);
    indices.push_back(index.text);
    if (d == array.folded + 1 && array.extents[d].constant())
      flat = dialect.cast("index_t", flat.value());
    flat = flat ? c_binary(c_binary(*flat, "*", to_c(array.extents[d])), "+", index) : index;
  }
  if (row_extents(array, dialect).empty()) indices = {flat.value_or(CText{"0"}).text};
  return {nest.name(array) + brackets(indices)};
}

}  // namespace warptune::codegen::polyhedral
