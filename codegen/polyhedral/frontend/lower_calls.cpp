// Lowering of calls. The user's own functions are inlined, so that the analysis sees exactly what
// they read and write.

#include <algorithm>

#include "codegen/polyhedral/frontend/callers.hpp"
#include "codegen/polyhedral/frontend/lowering.hpp"
#include "codegen/polyhedral/tree.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

/// Whether all paths through `statements` only test conditions and then return a value.
bool only_returns(const Cursors& statements) {
  if (statements.empty()) return false;
  const Cursors parts = children_of(statements[0]);
  if (statements[0].kind == CXCursor_ReturnStmt) return !parts.empty();
  return statements[0].kind == CXCursor_IfStmt && only_returns(statements_of(parts[1])) &&
         only_returns(parts.size() > 2 ? statements_of(parts[2])
                                       : Cursors(statements.begin() + 1, statements.end()));
}

bool is_jump_to(const Node& node, int64_t label) {
  return node.kind == Kind::leave && node.value == label;
}

/// Removes the jumps to the end of `statements` that an `else` can express.
void remove_tail_jumps(std::vector<Node>& statements, int64_t label) {
  for (auto at = statements.begin(); at != statements.end(); ++at) {
    if (at->kind != Kind::if_ || !at->children[2].children.empty()) continue;
    const std::vector<Node>& then = at->children[1].children;
    if (then.empty() || !is_jump_to(then.back(), label)) continue;
    at->children[2].children.assign(at + 1, statements.end());
    statements.erase(at + 1, statements.end());
    break;
  }
  if (statements.empty()) return;
  Node& last = statements.back();
  if (last.kind == Kind::block) remove_tail_jumps(last.children, label);
  if (last.kind == Kind::if_) {
    remove_tail_jumps(last.children[1].children, label);
    remove_tail_jumps(last.children[2].children, label);
  }
  if (is_jump_to(last, label)) statements.pop_back();
}

}  // namespace

Node Lowering::labelled(int64_t label, Statements statements) {
  remove_tail_jumps(statements, label);
  Node body = make_block(std::move(statements));
  if (!contains(body, [&](const Node& part) { return is_jump_to(part, label); })) return body;
  return make_block({{Kind::label, {}, {std::move(body)}, "", label}});
}

Node Lowering::call(Cursor expression) {
  const Cursor callee = clang_getCursorReferenced(expression);
  if (callee.kind != CXCursor_FunctionDecl) {
    refuse(expression, "a call through a pointer", "call the function by name");
  }
  const std::string name = name_of(callee);
  const Cursor definition = clang_getCursorDefinition(callee);
  if (!is_null(definition) && !in_system_header(definition)) {
    return inline_call(expression, definition);
  }
  const Cursors arguments = arguments_of(expression);
  if (name == "__builtin_expect") return value(arguments.at(0));
  if ((name == "__builtin_assume" || name == "__pencil_assume") && arguments.size() == 1) {
    emit({Kind::assume, {}, {value(stripped(arguments[0]))}});
    return {};
  }
  const std::optional<std::string> function = library_function(name);
  if (!function) {
    refuse(expression, "the call of '" + name + "'",
           "move it out of the region, or define the function in this file or one of its headers");
  }
  return {Kind::call, types_.element_type(type_of(expression), expression),
          map_to_vector(arguments, [&](Cursor argument) { return value(argument); }), *function};
}

Node Lowering::returned_value(Cursors statements) {
  const Cursors parts = children_of(statements[0]);
  if (statements[0].kind == CXCursor_ReturnStmt) return value(parts[0]);
  statements.erase(statements.begin());
  return choose(
      value(parts[0]), [&] { return returned_value(statements_of(parts[1])); },
      [&] { return returned_value(parts.size() > 2 ? statements_of(parts[2]) : statements); });
}

Node Lowering::inline_call(Cursor expression, Cursor function) {
  const std::string name = name_of(function);
  if (std::ranges::any_of(frames_,
                          [&](const Frame& f) { return CursorEqual()(f.function, function); })) {
    refuse(expression, "the recursive call of '" + name + "'", "write it as a loop");
  }
  const Cursors arguments = arguments_of(expression);
  const Cursors parameters = arguments_of(function);
  if (arguments.size() != parameters.size()) {
    refuse(expression, "a call with a varying number of arguments",
           "give '" + name + "' fixed parameters");
  }
  const Cursors body = statements_of(children_of(function).back());
  // Such a function is an expression, and so can be part of a loop bound or a subscript. Its
  // arguments are read where it uses them, so nothing that it calls may change them either.
  const bool simple = only_returns(body) && !may_change_variables(function);

  Frame frame{.function = function, .return_label = labels_++};
  for (size_t i = 0; i < parameters.size(); ++i) {
    const CXType type = type_of(parameters[i]);
    const bool by_address = type.kind == CXType_Pointer || is_array(type);
    Node argument = by_address ? pointer(arguments[i]) : value(arguments[i]);
    if (simple && !has_effects(argument)) {
      // It is used as it stands.
    } else if (by_address) {
      argument = frozen(argument, name_of(parameters[i]));
    } else {
      const Node copy = temporary(name_of(parameters[i]), types_.element_type(type, parameters[i]));
      emit(make_assign(copy, argument, line_));
      argument = copy;
    }
    frame.meanings[declaration_of(parameters[i])] = argument;
  }
  const CXType returned = clang_getCanonicalType(clang_getCursorResultType(function));
  if (!simple && returned.kind != CXType_Void) {
    frame.result = temporary(name + "_result", types_.element_type(returned, expression));
  }
  const int64_t line = line_;
  frames_.push_back(frame);
  Node result = frame.result;
  if (simple) {
    result = returned_value(body);
  } else {
    Node inlined = labelled(frame.return_label, capture([&] {
                              for (const Cursor code : body) statement(code);
                            }));
    for (Node& step : inlined.children) emit(std::move(step));
  }
  frames_.pop_back();
  line_ = line;
  return result;
}

}  // namespace warptune::codegen::polyhedral::frontend
