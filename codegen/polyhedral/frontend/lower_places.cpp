// Lowering of variables, places and pointers.

#include <algorithm>

#include "codegen/polyhedral/frontend/lowering.hpp"
#include "codegen/polyhedral/frontend/scopes.hpp"
#include "codegen/polyhedral/spelling.hpp"
#include "codegen/polyhedral/tree.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

constexpr size_t largest_table = 1 << 16;

/// A parameter that is declared as an array is a pointer.
bool holds_pointer(Cursor declaration) {
  const CXType type = type_of(declaration);
  return type.kind == CXType_Pointer || (declaration.kind == CXCursor_ParmDecl && is_array(type));
}

/// Whether a parameter is `x[1]` or `x[static 4]`, which callers pass longer arrays to.
bool has_least_length(Cursor declaration) {
  if (declaration.kind != CXCursor_ParmDecl) return false;
  const CXType written = clang_getCursorType(declaration);
  return clang_getArraySize(type_of(declaration)) == 1 ||
         take(clang_getTypeSpelling(written)).find("static ") != std::string::npos;
}

bool same_layout(CXType a, CXType b) {
  if (is_array(a) || is_array(b)) {
    return is_array(a) && is_array(b) && clang_getArraySize(a) == clang_getArraySize(b) &&
           same_layout(pointee_of(a), pointee_of(b));
  }
  return clang_equalTypes(clang_getUnqualifiedType(a), clang_getUnqualifiedType(b)) != 0;
}

std::string address_of(const Variable& variable, bool in_register) {
  if (!variable.extents.empty()) return variable.spelling;
  return in_register ? address_of_copy(variable.spelling) : "&" + variable.spelling;
}

/// Returns false unless `initialiser` gives each element as a constant, or leaves it zero.
bool flatten(CXType type, Cursor initialiser, std::vector<Node>& table) {
  const bool given = !is_null(initialiser);
  if (type.kind != CXType_ConstantArray) {
    const std::optional<Node> value = given ? constant_value(initialiser) : make_integer(0);
    if (value) table.push_back(*value);
    return value && table.size() <= largest_table;
  }
  if (given && initialiser.kind != CXCursor_InitListExpr) return false;
  const Cursors items = given ? operands_of(initialiser) : Cursors{};
  for (int64_t i = 0; i < clang_getArraySize(type); ++i) {
    if (!flatten(pointee_of(type), i < std::ssize(items) ? items[i] : clang_getNullCursor(), table))
      return false;
  }
  return std::ssize(items) <= clang_getArraySize(type);
}

}  // namespace

Node Lowering::add_variable(Variable variable) {
  const Node access = make_access(std::ssize(region_.variables), variable.type);
  region_.variables.push_back(std::move(variable));
  return access;
}

Node Lowering::temporary(const std::string& name, const Type& type) {
  Node access = add_variable({name, type});
  emit({Kind::declare, {}, {}, "", access.value});
  return access;
}

Variable Lowering::describe(Cursor declaration) {
  Variable variable{.name = name_of(declaration), .pointer = holds_pointer(declaration)};
  // A declaration's children are its extents, the innermost first, and then its initialiser.
  Cursors extents = operands_of(declaration);
  if (declaration.kind == CXCursor_VarDecl &&
      !is_null(clang_Cursor_getVarDeclInitializer(declaration))) {
    extents.pop_back();
  }
  CXType type = type_of(declaration);
  for (bool first = true; is_array(type) || (first && variable.pointer); first = false) {
    Node extent;
    if (type.kind == CXType_ConstantArray && !(first && has_least_length(declaration)))
      extent = make_integer(clang_getArraySize(type), Scalar::i64);
    if (type.kind == CXType_VariableArray) {
      if (extents.empty()) {
        refuse(declaration, "an array whose extent comes from a typedef", "write its extents out");
      }
      const size_t place = position_of(declaration).offset;
      const auto any_name = [&](const auto& holds) {
        return frames_.size() == 1 && !site_.span.holds(place) &&
               any_below(extents.back(), [&](Cursor part) {
                 return part.kind == CXCursor_DeclRefExpr && holds(declaration_of(part));
               });
      };
      const bool stale =
          any_name([&](Cursor size) { return is_changed_since(site_, size, place); });
      if (stale && !first) {
        refuse(declaration, "an array whose row length comes from a variable that changes later",
               "declare it with a copy of that variable, and leave the copy alone");
      }
      // The first extent can be done without, if what it names has changed or is out of reach.
      const bool lost =
          first && (stale || any_name([&](Cursor size) { return is_hidden(unit_, site_, size); }));
      if (!lost) extent = value(extents.back());
    }
    const bool written = type.kind == CXType_ConstantArray || type.kind == CXType_VariableArray;
    if (written && !extents.empty()) extents.pop_back();
    variable.extents.push_back(extent);
    type = pointee_of(type);
  }
  variable.type = types_.element_type(type, declaration);
  return variable;
}

Node Lowering::outer_variable(Cursor declaration) {
  if (const auto found = outer_.find(declaration); found != outer_.end()) return found->second;
  const Cursor found_definition = clang_getCursorDefinition(declaration);
  const Cursor definition = is_null(found_definition) ? declaration : found_definition;
  Variable variable = describe(definition);
  const bool at_file_scope =
      clang_getCursorSemanticParent(definition).kind == CXCursor_TranslationUnit;
  variable.storage = at_file_scope ? Storage::global : Storage::function;
  if (is_null(found_definition) && clang_Cursor_hasVarDeclExternalStorage(definition) == 1) {
    variable.storage = Storage::external;
  }
  const bool hidden = is_hidden(unit_, site_, declaration);
  if (hidden && !at_file_scope) {
    refuse(declaration, "the use of '" + variable.name + "', which another declaration hides",
           "rename one of the two");
  }
  const bool declared_in_function =
      unit_.in_main_file(declaration) && span_of(site_.function).holds(span_of(declaration).begin);
  if (at_file_scope && (hidden || !declared_in_function) &&
      !precedes_function(unit_, site_, declaration)) {
    refuse(declaration, "a variable that is declared after the region", "move its declaration up");
  }
  variable.spelling = hidden ? through_accessor(variable.name) : variable.name;
  variable.address =
      address_of(variable, clang_Cursor_getStorageClass(definition) == CX_SC_Register);
  variable.read_later = is_read_later(unit_, site_, declaration);
  const Cursor initialiser = clang_Cursor_getVarDeclInitializer(definition);
  const CXType type = type_of(definition);
  if (is_array(type) && clang_isConstQualifiedType(type) != 0 && !is_null(initialiser) &&
      (variable.type.record != none || !flatten(type, initialiser, variable.table))) {
    variable.table.clear();
  }
  return outer_[declaration] = add_variable(variable);
}

Node Lowering::meaning(Cursor reference) {
  const Cursor declaration = declaration_of(reference);
  const auto& meanings = frames_.back().meanings;
  if (const auto found = meanings.find(declaration); found != meanings.end()) {
    size_ += count_nodes(found->second);
    return found->second;
  }
  if (declaration.kind != CXCursor_VarDecl && declaration.kind != CXCursor_ParmDecl) {
    refuse(reference, "the use of '" + name_of(reference) + "' as a value",
           "call functions by name");
  }
  Node access = outer_variable(declaration);
  if (holds_pointer(declaration)) access.children.push_back(make_integer(0));
  return access;
}

Node Lowering::first_element(Node array, CXType element) {
  if (array.kind == Kind::access &&
      array.children.size() < region_.variables[array.value].extents.size()) {
    array.children.push_back(make_integer(0));
    return array;
  }
  const Type type = array.type;
  return {
      Kind::element, type, {std::move(array), make_integer(0)}, "", clang_Type_getSizeOf(element)};
}

Node Lowering::advanced(Node target, Node amount, const std::string& op, Cursor blamed) {
  if (is_literal(amount, 0)) return target;
  if (target.kind == Kind::member || target.children.empty()) {
    refuse(blamed, "pointer arithmetic outside an array", "index the array itself");
  }
  Node& index = target.children.back();
  if (is_literal(index, 0) && op == "+") {
    index = std::move(amount);
  } else {
    index =
        make_binary(op, make_cast(index, Scalar::i64), make_cast(amount, Scalar::i64), Scalar::i64);
  }
  return target;
}

/// A pointer keeps its target even if the variables in its subscripts change.
Node Lowering::frozen(Node target, const std::string& name) {
  for (size_t i = 0; i < target.children.size(); ++i) {
    Node& part = target.children[i];
    if (target.kind != Kind::access && i == 0) {
      part = frozen(part, name);
    } else if (part.kind != Kind::integer) {
      const Node offset = temporary(name + "_offset", part.type);
      emit(make_assign(offset, part, line_));
      part = offset;
    }
  }
  return target;
}

Node Lowering::split_member(const Node& parent, Cursor field) {
  region_.variables[parent.value].split = true;
  const Variable whole = region_.variables[parent.value];
  const std::string spelling =
      whole.spelling + (whole.extents.empty() ? "." : "->") + name_of(field);
  if (!members_.contains(spelling)) {
    Variable variable = describe(field);
    variable.name = whole.name + "_" + variable.name;
    variable.storage = Storage::member;
    variable.spelling = spelling;
    variable.address = address_of(variable, is_passed_as_copy(whole));
    variable.read_later = true;
    members_[spelling] = add_variable(variable);
  }
  Node access = members_[spelling];
  if (holds_pointer(field)) access.children.push_back(make_integer(0));
  return access;
}

Node Lowering::member(Cursor expression) {
  const Cursor base = operands_of(expression).at(0);
  const Cursor field = clang_getCursorReferenced(expression);
  Node parent = type_of(base).kind == CXType_Record ? value(base) : pointer(base);
  if (parent.kind == Kind::select) {
    const Node copy = temporary("chosen", parent.type);
    emit(make_assign(copy, parent, line_));
    parent = copy;
  }
  if (parent.kind == Kind::access) {
    const Variable& whole = region_.variables[parent.value];
    const bool single = parent.children.empty() || (whole.pointer && parent.children.size() == 1 &&
                                                    is_literal(parent.children[0], 0));
    if (single && whole.storage != Storage::local && !unsplit_.contains(whole.spelling)) {
      return split_member(parent, field);
    }
  }
  if (holds_pointer(field)) {
    refuse(expression, "a pointer within an array of structs, or within a struct that is copied",
           "keep the data in one block, and store an index into it");
  }
  return {Kind::member,
          types_.element_type(type_of(field), expression),
          {std::move(parent)},
          name_of(field),
          clang_Cursor_getOffsetOfField(field) / 8};
}

Node Lowering::place(Cursor expression) {
  const Descent descent(*this, expression);
  expression = stripped(expression);
  Cursors operands = operands_of(expression);
  if (expression.kind == CXCursor_ArraySubscriptExpr) {
    if (scalar_of(type_of(operands[0]))) std::swap(operands[0], operands[1]);
    Node target = pointer(operands[0]);
    return advanced(std::move(target), value(operands[1]), "+", expression);
  }
  if (expression.kind == CXCursor_UnaryOperator && operator_of(expression) == "*")
    return pointer(operands[0]);
  if (expression.kind != CXCursor_DeclRefExpr && expression.kind != CXCursor_MemberRefExpr) {
    refuse(expression,
           "this kind of expression (" + take(clang_getCursorKindSpelling(expression.kind)) + ")",
           "use variables, array elements and members");
  }
  if (holds_pointer(declaration_of(expression))) {
    refuse(expression,
           "the pointer '" + name_of(expression) + "' being changed, compared or tested",
           "leave it as it is, and index it with an integer");
  }
  return expression.kind == CXCursor_DeclRefExpr ? meaning(expression) : member(expression);
}

Node Lowering::pointer(Cursor expression) {
  const Descent descent(*this, expression);
  const CXType wanted = pointee_of(type_of(expression));
  expression = stripped(expression);
  const CXType type = type_of(expression);
  const std::string op = operator_of(expression);
  Cursors operands = operands_of(expression);
  if (!same_layout(wanted, pointee_of(type)) ||
      (expression.kind == CXCursor_CStyleCastExpr &&
       !same_layout(wanted, pointee_of(type_of(operands.back()))))) {
    refuse(expression, "a pointer converted to another type", "convert it before the region");
  }
  if (expression.kind == CXCursor_CStyleCastExpr) return pointer(operands.back());
  if (expression.kind == CXCursor_BinaryOperator && (op == "+" || op == "-")) {
    if (scalar_of(type_of(operands[0]))) std::swap(operands[0], operands[1]);
    Node target = pointer(operands[0]);
    return advanced(std::move(target), value(operands[1]), op, expression);
  }
  if (expression.kind == CXCursor_UnaryOperator && op == "&") return place(operands[0]);
  if (expression.kind == CXCursor_DeclRefExpr && holds_pointer(declaration_of(expression))) {
    return meaning(expression);
  }
  if (expression.kind == CXCursor_MemberRefExpr && !is_array(type)) return member(expression);
  if (is_array(type)) return first_element(place(expression), wanted);
  if (expression.kind == CXCursor_ArraySubscriptExpr)
    place(expression);  // Names the array at fault.
  refuse(expression, "a pointer that moves, or is chosen at run time",
         "index a fixed array with an integer");
}

}  // namespace warptune::codegen::polyhedral::frontend
