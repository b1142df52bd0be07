#pragma once

#include <map>
#include <set>

#include "codegen/polyhedral/frontend/liveness.hpp"
#include "codegen/polyhedral/frontend/types.hpp"

namespace warptune::codegen::polyhedral::frontend {

/// Turns the statements of a site into a Region. Throws InputError for what cannot be offloaded.
Region lower(const Unit& unit, const Site& site, TypeTable& types);

/// The state of one attempt at `lower`. Its parts are in lower_*.cpp.
///
/// A pointer is represented by the place that it points at, whose last subscript takes any offset.
/// An expression that needs statements of its own, as an inlined call does, adds them to `out_`.
class Lowering {
 public:
  /// Structs named in `unsplit` are used whole, so their members do not become variables.
  Lowering(const Unit& unit, const Site& site, TypeTable& types,
           const std::set<std::string>& unsplit)
      : unit_(unit), site_(site), types_(types), unsplit_(unsplit) {}

  Region run();

 private:
  using Statements = std::vector<Node>;
  /// The function being inlined; at the bottom, the region itself.
  struct Frame {
    Cursor function;
    /// What each declaration stands for: a variable, a pointer's target or an argument.
    std::unordered_map<Cursor, Node, CursorHash, CursorEqual> meanings;
    Node result;
    int64_t return_label = none;
    int64_t continue_label = none;
    bool may_break = false;
  };
  /// Counts nesting and size, and refuses past their limits.
  class Descent {
   public:
    Descent(Lowering& lowering, Cursor cursor);
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;
    ~Descent() { --lowering_.depth_; }

   private:
    Lowering& lowering_;
  };

  // lower_places.cpp
  Node place(Cursor expression);
  Node pointer(Cursor expression);
  Node meaning(Cursor reference);
  Node member(Cursor expression);
  Node split_member(const Node& parent, Cursor field);
  Node first_element(Node array, CXType element);
  Node advanced(Node target, Node amount, const std::string& op, Cursor blamed);
  Node frozen(Node target, const std::string& name);
  Variable describe(Cursor declaration);
  Node outer_variable(Cursor declaration);
  Node add_variable(Variable variable);
  Node temporary(const std::string& name, const Type& type);

  // lower_expressions.cpp
  Node value(Cursor expression);
  Node unary(Cursor expression);
  Node binary(Cursor expression);
  Node assignment(Cursor expression);
  Node conditional(Cursor expression);
  Node cast(Cursor expression);
  Node choose(Node condition, const std::function<Node()>& then,
              const std::function<Node()>& otherwise);

  // lower_calls.cpp
  Node call(Cursor expression);
  Node inline_call(Cursor expression, Cursor function);
  Node returned_value(Cursors statements);
  static Node labelled(int64_t label, Statements statements);

  // lower_statements.cpp
  void statement(Cursor code);
  Node block(Cursor code);
  Statements capture(const std::function<void()>& work);
  void declare(Cursor declaration);
  void initialise(const Node& target, CXType type, Cursor initialiser);
  void loop(Cursor code);
  void switch_statement(Cursor code);
  void jump(Cursor code);
  void emit(Node node);

  // lower_region.cpp
  void hoist_declarations();
  void check_hoisted_extents() const;
  void add_local_types();
  void unwrap_scalar_pointers();
  std::string text_of(Span span) const;

  const Unit& unit_;
  const Site& site_;
  TypeTable& types_;
  const std::set<std::string>& unsplit_;
  Region region_;
  std::unordered_map<Cursor, Node, CursorHash, CursorEqual> outer_;
  std::map<std::string, Node> members_;
  std::map<int64_t, Cursor> hoisted_;
  std::vector<Frame> frames_;
  Statements* out_ = nullptr;
  std::vector<Edit> edits_;
  int64_t line_ = 0;
  int64_t labels_ = 0;
  int depth_ = 0;
  size_t size_ = 0;
};

}  // namespace warptune::codegen::polyhedral::frontend
