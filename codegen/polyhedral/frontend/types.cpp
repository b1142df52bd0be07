#include "codegen/polyhedral/frontend/types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "codegen/polyhedral/tree.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

bool is_constant_builtin(Cursor call) {
  const std::string name = name_of(call);
  return name.starts_with("__builtin_inf") || name.starts_with("__builtin_huge_val") ||
         name.starts_with("__builtin_nan");
}

/// clang also folds what has effects, such as `(i++, 1)`, so those are ruled out first.
bool reads_only_constants(Cursor cursor, int depth) {
  constexpr int deepest = 100;
  const std::string op = operator_of(cursor);
  switch (cursor.kind) {
    case CXCursor_UnaryExpr: return true;  // sizeof
    case CXCursor_CallExpr: return is_constant_builtin(cursor);
    case CXCursor_DeclRefExpr: {
      const Cursor declaration = clang_getCursorReferenced(cursor);
      return declaration.kind == CXCursor_EnumConstantDecl ||
             (declaration.kind == CXCursor_VarDecl &&
              clang_isConstQualifiedType(type_of(declaration)) != 0);
    }
    case CXCursor_CompoundAssignOperator:
    case CXCursor_StmtExpr: return false;
    default:
      return depth < deepest && op != "=" && op != "++" && op != "--" &&
             std::ranges::all_of(
                 operands_of(cursor),
                 [&](Cursor operand) { return reads_only_constants(operand, depth + 1); });
  }
}

}  // namespace

std::optional<Scalar> scalar_of(CXType type) {
  type = clang_getCanonicalType(type);
  switch (type.kind) {
    case CXType_Bool: return Scalar::boolean;
    case CXType_Char_S:
    case CXType_SChar: return Scalar::i8;
    case CXType_Char_U:
    case CXType_UChar: return Scalar::u8;
    case CXType_Short: return Scalar::i16;
    case CXType_UShort: return Scalar::u16;
    case CXType_Int: return Scalar::i32;
    case CXType_UInt: return Scalar::u32;
    case CXType_Long:
    case CXType_LongLong: return Scalar::i64;
    case CXType_ULong:
    case CXType_ULongLong: return Scalar::u64;
    case CXType_Float: return Scalar::f32;
    case CXType_Double: return Scalar::f64;
    case CXType_Enum:
      return scalar_of(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)));
    default: return std::nullopt;
  }
}

Type TypeTable::element_type(CXType type, Cursor user) {
  while (is_array(type)) type = pointee_of(type);
  if (const std::optional<Scalar> scalar = scalar_of(type)) return {*scalar};
  if (type.kind == CXType_Record) return {Scalar::u8, add_record(type, user)};
  const std::string name = take(clang_getTypeSpelling(type));
  if (type.kind == CXType_Pointer) {
    refuse(user, fmt::format("a stored or compared pointer ('{}')", name),
           "keep the data in one block, and index it, as in A[i * n + j]");
  }
  refuse(user, fmt::format("the type '{}', which GPUs lack", name),
         type.kind == CXType_Complex ? "use a struct of two reals"
                                     : "use float, double or an integer of up to 64 bits");
}

int64_t TypeTable::add_record(CXType type, Cursor user) {
  const Cursor declaration = clang_getTypeDeclaration(type);
  if (const auto found = known_.find(declaration); found != known_.end()) return found->second;
  Record record{take(clang_getTypeSpelling(clang_getUnqualifiedType(type))),
                clang_Type_getSizeOf(type)};
  if (declaration.kind == CXCursor_UnionDecl || record.bytes <= 0) {
    refuse(user, "the union or incomplete type '" + record.spelling + "'", "use a plain struct");
  }
  for (const Cursor field : fields_of(type)) {
    Member member{name_of(field), clang_Cursor_getOffsetOfField(field) / 8};
    CXType element = type_of(field);
    for (; element.kind == CXType_ConstantArray; element = pointee_of(element)) {
      member.extents.push_back(clang_getArraySize(element));
    }
    const int64_t alignment = clang_Type_getAlignOf(element);
    if (clang_Cursor_isBitField(field) != 0 || member.name.empty() || is_array(element) ||
        member.offset % alignment != 0 || record.bytes % alignment != 0) {
      refuse(field, "a member that is a bit-field, packed, unnamed or of open length",
             "give '" + record.spelling + "' plain members");
    }
    member.pointer = element.kind == CXType_Pointer;
    member.type = member.pointer ? Type{Scalar::u64} : element_type(element, field);
    record.members.push_back(member);
  }
  records_.push_back(record);
  return known_[declaration] = std::ssize(records_) - 1;
}

std::string TypeTable::spelling(const Type& type) const {
  return type.record == none ? host_type(type.scalar) : record(type).spelling;
}

std::optional<Node> constant_value(Cursor expression) {
  const std::optional<Scalar> type = scalar_of(type_of(expression));
  if (!type || !reads_only_constants(expression, 0)) return std::nullopt;
  const std::shared_ptr<void> result(clang_Cursor_Evaluate(expression), clang_EvalResult_dispose);
  if (!result) return std::nullopt;
  const CXEvalResultKind kind = clang_EvalResult_getKind(result.get());
  if (kind == CXEval_Int && !is_real(*type)) {
    return make_integer(clang_EvalResult_isUnsignedInt(result.get()) != 0
                            ? static_cast<int64_t>(clang_EvalResult_getAsUnsigned(result.get()))
                            : clang_EvalResult_getAsLongLong(result.get()),
                        *type);
  }
  if (kind != CXEval_Float) return std::nullopt;
  const double value = clang_EvalResult_getAsDouble(result.get());
  if (std::isnan(value)) return Node{Kind::real, {*type}, {}, "nan"};
  return Node{Kind::real,
              {*type},
              {},
              *type == Scalar::f32 ? fmt::format("{}", static_cast<float>(value))
                                   : fmt::format("{}", value)};
}

std::optional<std::string> library_function(std::string name) {
  static const std::set<std::string> known = {
      "abs",   "acos",  "acosh", "asin",     "asinh",     "atan",      "atan2", "atanh",   "cbrt",
      "ceil",  "cos",   "cosh",  "copysign", "erf",       "erfc",      "exp",   "exp2",    "expm1",
      "fabs",  "fdim",  "floor", "fma",      "fmax",      "fmin",      "fmod",  "hypot",   "ilogb",
      "isinf", "isnan", "ldexp", "isfinite", "lgamma",    "log",       "log10", "log1p",   "log2",
      "logb",  "pow",   "rint",  "round",    "nextafter", "remainder", "sin",   "signbit", "sinh",
      "sqrt",  "tan",   "tanh",  "tgamma",   "trunc"};
  static const std::map<std::string, std::string> aliases = {
      {"labs", "abs"},       {"llabs", "abs"},    {"lround", "round"},
      {"llround", "round"},  {"lrint", "rint"},   {"llrint", "rint"},
      {"nearbyint", "rint"}, {"scalbn", "ldexp"}, {"isinf_sign", "isinf"}};
  constexpr std::string_view builtin = "__builtin_";
  if (name.starts_with(builtin)) name.erase(0, builtin.size());
  for (const std::string& form :
       {name, name.ends_with('f') ? name.substr(0, name.size() - 1) : name}) {
    if (known.contains(form)) return form;
    if (aliases.contains(form)) return aliases.at(form);
  }
  return std::nullopt;
}

}  // namespace warptune::codegen::polyhedral::frontend
