#pragma once

// What the forms of a kernel share: tiles, in which each point has one thread, teams, and
// overlapped tiles.

#include "codegen/polyhedral/statement_printer.hpp"
#include "codegen/polyhedral/tuning.hpp"

namespace warptune::codegen::polyhedral {

/// The ends of the current tile.
Expr first_of(size_t dimension);
Expr last_of(size_t dimension);

class KernelWriter {
 public:
  KernelWriter(const Nest& nest, const KernelPlan& kernel, const KernelConfig& config,
               const Dialect& dialect, bool strict);
  virtual ~KernelWriter() = default;

  /// Writes the kernel's body to `out`, and its arrays in shared memory to `shared`.
  virtual void print() = 0;

  template <typename Body>
  void guarded(const Expr& condition, const Body& body) {
    if (!condition.constant()) {
      out.block(fmt::format("if ({})", c_text(condition)), body);
    } else if (condition.constant() != 0) {
      body();
    }
  }

  std::string element_type(const Group& group) const;
  CText in_global(size_t array, const std::vector<CText>& subscripts, bool writes);
  void name_last(size_t d);

  const Nest& nest;
  const KernelPlan& kernel;
  const KernelConfig& config;
  const Dialect& dialect;
  const bool strict;
  Writer out;
  std::vector<std::string> shared;
  /// The arrays that the text names, and whether it writes them.
  std::map<size_t, bool> arrays;

 protected:
  /// Where an access goes, if it is to a place that needs no subscripts.
  virtual std::optional<CText> held(const Node& access) const = 0;
  /// The same for a copy of part of the array.
  virtual std::optional<CText> staged(const Node& access,
                                      const std::vector<CText>& subscripts) const;
  virtual void print_leaf(const Code& leaf) = 0;
  /// An `unroll` of zero leaves it to the compiler.
  virtual void print_loop(const Code& loop, int64_t unroll);

  bool on_host() const { return dialect.language() == Language::c; }
  /// Runs `body` for each of the block's tiles.
  void for_each_tile(const std::function<void()>& body);
  void print_code(const Code& code);
  /// Prints `code` with the iterators that the leaf's instance has.
  void print_instance(const Code& leaf, const Node& code);
  std::string text(const Expr& expr) const { return c_text(expr.substitute(full_ends)); }

  StatementPrinter statements;
  /// While a full tile is printed, what its ends are.
  std::map<std::string, Expr> full_ends;

 private:
  void note_uses(const Node& node);
  std::optional<CText> locate(const Node& access, const std::vector<CText>& own);

  /// The variables of the statement being printed.
  VariableSet written_;
  VariableSet used_;
};

std::unique_ptr<KernelWriter> team_printer(const Nest& nest, const KernelPlan& kernel,
                                           const KernelConfig& config, const Dialect& dialect,
                                           bool strict);
std::unique_ptr<KernelWriter> overlap_printer(const Nest& nest, const KernelPlan& kernel,
                                              const KernelConfig& config, const Dialect& dialect,
                                              bool strict);

/// The parameter of an overlapped kernel that holds the first step of its launch.
constexpr const char* first_step_name = "wt_from";

}  // namespace warptune::codegen::polyhedral
