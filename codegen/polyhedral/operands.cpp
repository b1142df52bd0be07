#include "codegen/polyhedral/operands.hpp"

#include <algorithm>

#include "codegen/polyhedral/spelling.hpp"
#include "codegen/polyhedral/statement_printer.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

const Dialect& host() { return dialect_of(Language::c); }

/// The kernels have the constants and the row lengths that were parsed. A macro may have been
/// changed since, or a variable after an array was declared with it.
std::vector<std::string> unchanged_since_parsing(const Nest& nest) {
  std::vector<std::string> conditions = nest.region->constants;
  for (const int64_t operand : operands_of(nest)) {
    const Variable& variable = nest.variable(operand);
    std::string row = variable.spelling + "[0]";
    for (size_t d = 1; d < variable.extents.size(); ++d, row += "[0]") {
      conditions.push_back(fmt::format("sizeof {0} == {1} * sizeof {0}[0]", row,
                                       extent_in_source(nest, variable.extents[d])));
    }
  }
  return conditions;
}

/// Runs the slice on the host's arrays, and notes the greatest first subscript.
void print_inspection(const Nest& nest, const Inspection& inspection, Writer& out) {
  const auto locate = [&](const Node& access,
                          std::vector<CText> subscripts) -> std::optional<CText> {
    if (access.value != inspection.variable) return std::nullopt;
    subscripts[0].text =
        fmt::format("wt_note(&{}, {})", inspection.size, subscripts[0].at(assignment_level));
    std::string text = nest.variable(access.value).name;
    for (const CText& subscript : subscripts) text += "[" + subscript.text + "]";
    return CText{text};
  };
  StatementPrinter printer(nest, host(), false, locate);
  out.line("long long {} = 0;", inspection.size);
  out.block("", [&] {
    for (const int64_t index : variables_in(inspection.slice)) {
      const Variable& variable = nest.variable(index);
      if (std::ranges::count(nest.arrays, index, &Array::variable) == 0 ||
          variable.storage == Storage::local)
        continue;
      const std::string type = type_name(variable.type, host());
      const std::string address = operand_address(nest, index);
      if (variable.extents.empty()) {
        out.line("{0} {1} = *({0} *){2};", type, variable.name, address);
        continue;
      }
      std::string rows;
      for (size_t d = 1; d < variable.extents.size(); ++d)
        rows += "[" + printer.expression(variable.extents[d]).text + "]";
      out.line("{0} (*{1}){2} = ({0} (*){2}){3};", type, variable.name, rows, address);
    }
    printer.print_body(inspection.slice, out);
  });
  out.line(R"(if ({} < 0) return wt_decline("a subscript of '{}' is negative");)", inspection.size,
           nest.variable(inspection.variable).name);
}

/// An `else` that gives each variable the result that was left in its copy.
std::string copies_back(const Nest& nest) {
  std::string assignments;
  for (const Array& array : nest.arrays) {
    const Variable& variable = nest.variable(array.variable);
    if (array.temporary || !array.written || !is_passed_as_copy(variable)) continue;
    assignments += fmt::format("    {0} = *(__typeof__({0}) *){1};\n", variable.spelling,
                               operand_address(nest, array.variable));
  }
  return assignments.empty() ? "" : " else {\n" + assignments + "  }";
}

}  // namespace

std::string extent_in_source(const Nest& nest, const Node& extent) {
  const auto locate = [&](const Node& access, const std::vector<CText>&) {
    const Variable& variable = nest.variable(access.value);
    return CText{(variable.pointer ? "(*" + variable.spelling + ")" : variable.spelling)};
  };
  return StatementPrinter(nest, host(), false, locate).expression(extent).at(prefix_level);
}

std::vector<int64_t> operands_of(const Nest& nest) {
  std::vector<int64_t> operands = nest.sizes;
  append(operands, nest.data);
  for (const Array& array : nest.arrays) {
    if (!array.temporary) operands.push_back(array.variable);
  }
  return operands;
}

std::string operand_address(const Nest& nest, int64_t variable) {
  const std::vector<int64_t> operands = operands_of(nest);
  return fmt::format("wt_operands[{}]", std::ranges::find(operands, variable) - operands.begin());
}

Edit call_in_place_of(const Nest& nest, const std::string& function) {
  const Region& region = *nest.region;
  std::vector<std::string> conditions = unchanged_since_parsing(nest);
  conditions.push_back(function + "(wt_operands)");
  const auto addresses = map_to_vector(operands_of(nest), [&](int64_t operand) {
    return "(void *)" + nest.variable(operand).address;
  });
  Writer out;
  out.text(region.hoisted);
  out.open();
  out.line("extern int {}(void *const *);", function);
  // A variable that is copied need not have a value yet.
  const bool copies = std::ranges::any_of(operands_of(nest), [&](int64_t operand) {
    return is_passed_as_copy(nest.variable(operand));
  });
  if (copies)
    out.text("#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Wuninitialized\"");
  out.line("void *const wt_operands[] = {{{}}};", join(addresses));
  if (copies) out.text("#pragma GCC diagnostic pop");
  out.line("if (!({})) {{", join(conditions, " &&\n      "));
  return {region.begin, region.end,
          out.str() + region.text + "\n  }" + copies_back(nest) + "\n}\n"};
}

void print_entry(const Nest& nest, Writer& out) {
  const auto load = [&](int64_t index, const std::string& type) {
    const Variable& variable = nest.variable(index);
    out.line("const {} {} = *(const {} *){};", type, variable.name,
             type_name(variable.type, host()), operand_address(nest, index));
    out.line("(void){};", variable.name);
  };
  for (const int64_t size : nest.sizes) load(size, "long long");
  for (const int64_t datum : nest.data) load(datum, type_name(nest.variable(datum).type, host()));
  const auto require = [&](const Expr& condition, const std::string& otherwise) {
    if (condition.constant() == 1) return;
    out.line("if ({}) return wt_decline({});", c_prefix("!", to_c(condition)).text,
             string_literal(otherwise));
  };
  const auto require_assumptions = [&](bool inspected) {
    for (const Assumption& assumption : nest.assumptions) {
      const std::set<std::string> names = assumption.condition.names();
      const auto is_used = [&](const Inspection& inspection) {
        return names.contains(inspection.size);
      };
      if (std::ranges::any_of(nest.inspections, is_used) != inspected) continue;
      require(assumption.condition, "it is not so that " + assumption.reason);
    }
  };
  require_assumptions(false);
  require(nest.has_work, "its loops are empty");
  for (const Inspection& inspection : nest.inspections) print_inspection(nest, inspection, out);
  require_assumptions(true);
}

}  // namespace warptune::codegen::polyhedral
