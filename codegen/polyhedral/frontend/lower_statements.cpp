// Lowering of statements. The parts of an `if` and the body of a loop are always blocks.

#include <algorithm>

#include "codegen/polyhedral/frontend/lowering.hpp"
#include "codegen/polyhedral/tree.hpp"

namespace warptune::codegen::polyhedral::frontend {

void Lowering::emit(Node node) {
  if (node.kind == Kind::empty) return;
  if (node.line == 0) node.line = line_;
  out_->push_back(std::move(node));
}

Lowering::Statements Lowering::capture(const std::function<void()>& work) {
  Statements captured;
  Statements* const outer = std::exchange(out_, &captured);
  work();
  out_ = outer;
  return captured;
}

Node Lowering::block(Cursor code) {
  const int64_t line = line_;
  Statements statements = capture([&] {
    for (const Cursor part : statements_of(code)) {
      statement(part);
    }
  });
  line_ = line;
  return make_block(std::move(statements), line);
}

void Lowering::statement(Cursor code) {
  const Descent descent(*this, code);
  if (unit_.in_main_file(code)) line_ = position_of(code).line;
  const Cursors parts = children_of(code);
  switch (code.kind) {
    case CXCursor_NullStmt: break;
    case CXCursor_CompoundStmt: emit(block(code)); break;
    case CXCursor_UnexposedStmt: statement(parts.back()); break;  // One with an attribute.
    case CXCursor_DeclStmt:
      for (const Cursor part : parts) {
        if (part.kind == CXCursor_VarDecl) declare(part);
      }
      break;
    case CXCursor_IfStmt: {
      Node condition = value(parts[0]);
      Node then = block(parts[1]);
      emit(make_if(condition, then, parts.size() > 2 ? block(parts[2]) : make_block({}), line_));
      break;
    }
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt: loop(code); break;
    case CXCursor_SwitchStmt: switch_statement(code); break;
    case CXCursor_BreakStmt:
    case CXCursor_ContinueStmt:
    case CXCursor_ReturnStmt: jump(code); break;
    default:
      if (clang_isExpression(code.kind) == 0) {
        refuse(code, "a goto, a label, a nested case or assembly",
               "use loops, `if`, `break` and `continue`");
      }
      if (operator_of(code) != ",") return emit(value(code));
      statement(parts[0]);
      statement(parts[1]);
  }
}

void Lowering::jump(Cursor code) {
  const Frame frame = frames_.back();
  const int64_t label =
      code.kind == CXCursor_ReturnStmt ? frame.return_label : frame.continue_label;
  if (code.kind == CXCursor_BreakStmt ? !frame.may_break : label == none) {
    refuse(code, "a jump out of the region", "set a flag, and test it after the region");
  }
  if (code.kind == CXCursor_BreakStmt) return emit({Kind::break_});
  for (const Cursor returned : operands_of(code)) {
    const Node result = value(returned);
    emit(frame.result.kind == Kind::empty ? result : make_assign(frame.result, result, line_));
  }
  emit({Kind::leave, {}, {}, "", label});
}

void Lowering::declare(Cursor declaration) {
  const Cursor initialiser = clang_Cursor_getVarDeclInitializer(declaration);
  const CXType type = type_of(declaration);
  const Cursor key = declaration_of(declaration);
  const bool lasting = clang_Cursor_hasVarDeclGlobalStorage(declaration) == 1;
  if (lasting && (clang_isConstQualifiedType(type) == 0 || is_null(initialiser))) {
    refuse(declaration, "the static variable '" + name_of(declaration) + "'",
           "declare it at file scope");
  }
  if (type.kind == CXType_Pointer) {
    if (is_null(initialiser)) {
      refuse(declaration, "a pointer that is set later", "give it its target where it is declared");
    }
    Node target = frozen(pointer(initialiser), name_of(declaration));
    frames_.back().meanings[key] = std::move(target);
    return;
  }
  Node access;
  if (frames_.size() == 1 && outer_.contains(key)) {
    access = outer_[key];  // It has been hoisted.
  } else {
    access = add_variable(describe(declaration));
    frames_.back().meanings[key] = access;
    emit({Kind::declare, {}, {}, "", access.value});
  }
  if (!is_null(initialiser)) initialise(access, type, initialiser);
}

/// A null `initialiser` stands for zero.
void Lowering::initialise(const Node& target, CXType type, Cursor initialiser) {
  const Descent descent(*this, is_null(initialiser) ? site_.statements[0] : initialiser);
  const bool listed = initialiser.kind == CXCursor_InitListExpr;
  const Cursors items = listed ? operands_of(initialiser) : Cursors{};
  const auto item = [&](size_t i) { return i < items.size() ? items[i] : clang_getNullCursor(); };
  const auto fits = [&](Cursor given) {
    return type_of(given).kind != CXType_Void && !is_array(type) &&
           (type_of(given).kind == CXType_Record) == (type.kind == CXType_Record);
  };
  if (!listed && !is_null(initialiser) && !fits(initialiser)) {
    // In {0}, the braces of inner aggregates are customarily left out.
    const std::optional<Node> constant = constant_value(initialiser);
    if (!constant || !is_literal(*constant, 0)) {
      refuse(initialiser, "this form of initialiser",
             "list the values in order, with all inner braces");
    }
    initialiser = clang_getNullCursor();
  }
  size_t count = 1;
  if (!listed && !is_null(initialiser)) {
    emit(make_assign(target, value(initialiser), line_));
  } else if (type.kind == CXType_ConstantArray) {
    count = clang_getArraySize(type);
    for (size_t i = 0; i < count; ++i) {
      Node element = first_element(target, pointee_of(type));
      element.children.back() = make_integer(static_cast<int64_t>(i));
      initialise(element, pointee_of(type), item(i));
    }
  } else if (type.kind == CXType_Record) {
    const Cursors fields = fields_of(type);
    count = fields.size();
    for (size_t i = 0; i < count; ++i) {
      const Member member = types_.record(target.type).members[i];
      initialise({Kind::member, member.type, {target}, member.name, member.offset},
                 type_of(fields[i]), item(i));
    }
  } else if (listed) {
    initialise(target, type, item(0));
  } else {
    emit(make_assign(target, make_cast(make_integer(0), target.type.scalar), line_));
  }
  if (items.size() > count) refuse(initialiser, "this form of initialiser", "add the inner braces");
}

void Lowering::loop(Cursor code) {
  const int64_t line = line_;
  Cursors parts = children_of(code);
  const Cursor null = clang_getNullCursor();
  if (code.kind == CXCursor_ForStmt) parts = parts_of_for(code);
  if (code.kind == CXCursor_WhileStmt) parts = {null, parts[0], null, parts[1]};
  if (code.kind == CXCursor_DoStmt) parts = {null, parts[1], null, parts[0]};

  Statements before = capture([&] {
    if (!is_null(parts[0])) statement(parts[0]);
  });
  Node condition = make_integer(1);
  Node step;
  Statements test = capture([&] {
    if (!is_null(parts[1])) condition = value(parts[1]);
  });
  const Statements stepping = capture([&] {
    if (!is_null(parts[2])) step = value(parts[2]);
  });
  if (!stepping.empty() || (code.kind == CXCursor_DoStmt && !test.empty())) {
    refuse(code, "a call in a loop's step, or in the test of a `do`",
           "move the call into the loop's body");
  }

  const Frame outer = frames_.back();
  const int64_t label = frames_.back().continue_label = labels_++;
  frames_.back().may_break = true;
  Node body = labelled(label, block(parts[3]).children);
  frames_.back().continue_label = outer.continue_label;
  frames_.back().may_break = outer.may_break;
  if (!test.empty()) {
    test.push_back(make_if(std::exchange(condition, make_integer(1)), make_block({}),
                           make_block({{Kind::break_}}), line));
    body.children.insert(body.children.begin(), test.begin(), test.end());
  }

  line_ = line;
  if (code.kind == CXCursor_DoStmt && is_literal(condition, 0) && !leaves_loop(body))
    return emit(body);
  if (code.kind != CXCursor_ForStmt) {
    return emit({code.kind == CXCursor_DoStmt ? Kind::do_ : Kind::while_, {}, {condition, body}});
  }
  // Of several things that a loop starts with, the assignment to its counter stays in it.
  Node first;
  const auto counter = std::ranges::find_if(before, [&](const Node& start) {
    return start.kind == Kind::assign && start.text.empty() &&
           is_scalar_access(start.children[0]) &&
           variables_written(step).contains(start.children[0].value);
  });
  if (counter != before.end() && std::all_of(counter + 1, before.end(), [&](const Node& later) {
        return !intersects(variables_in(later), variables_written(*counter)) &&
               !intersects(variables_written(later), variables_in(*counter));
      })) {
    first = *counter;
    before.erase(counter);
  }
  const bool independent =
      unit_.in_main_file(code) && std::ranges::any_of(unit_.pragmas(), [&](const Pragma& p) {
        return p.kind == PragmaKind::independent && p.next == span_of(code).begin;
      });
  before.push_back({Kind::for_,
                    {},
                    {first, condition, step, body},
                    independent ? "independent" : "",
                    none,
                    line});
  emit(before.size() == 1 ? before[0] : make_block(before, line));
}

void Lowering::switch_statement(Cursor code) {
  const Cursors parts = children_of(code);
  const int64_t line = line_;
  const Node subject = value(parts[0]);
  const bool may_break = std::exchange(frames_.back().may_break, true);
  const Statements body = capture([&] {
    for (Cursor part : statements_of(parts[1])) {
      for (; part.kind == CXCursor_CaseStmt || part.kind == CXCursor_DefaultStmt;
           part = children_of(part).back()) {
        const Cursors pieces = children_of(part);
        if (pieces.size() > 2) refuse(part, "a range of cases", "list each case");
        emit(pieces.size() == 1 ? Node{Kind::default_} : Node{Kind::case_, {}, {value(pieces[0])}});
      }
      statement(part);
    }
  });
  frames_.back().may_break = may_break;
  emit({Kind::switch_, {}, {subject, make_block(body)}, "", 0, line});
}

}  // namespace warptune::codegen::polyhedral::frontend
