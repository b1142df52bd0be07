#pragma once

#include "core/recipe.hpp"
#include "core/term.hpp"
#include "kernels/user/spec.hpp"

namespace warptune::kernels::user {

/// What the names in a file's expressions mean, for one problem and perhaps one config. Every
/// InputError names the place of the text. For one thread at a time.
class Scope {
 public:
  /// Parameters that `config` lacks stay in expressions as names.
  Scope(const Spec& spec, const Problem& problem, const Properties& device, Config config = {});

  const Spec& spec() const { return spec_; }
  Scope with(Config config) const { return {spec_, problem_, device_, std::move(config)}; }

  /// The sizes stay in expressions as names too.
  Scope with_open_sizes() const;

  std::vector<Value> values_of(const ParameterSpec& parameter) const;

  /// `free` names are left in the result.
  Term term(const Text& text, const std::set<std::string>& free = {}) const;
  Value value(const Text& text) const;
  double real(const Text& text) const;
  /// A whole number of at least `least`.
  int64_t count(const Text& text, int64_t least) const;
  /// The items of a list; a single value is a list of one.
  std::vector<Expr> items(const Text& text) const;
  bool knows(const std::string& name) const;

  Pieces pieces(const Text& text, const std::map<std::string, std::string>& words = {}) const;
  /// Fills in a template. `{{` and `}}` are braces; `words` are used as they are.
  std::string expand(const Text& text, const std::map<std::string, std::string>& words = {}) const;

 private:
  Term look_up(const std::string& name, bool all_values) const;
  Term work_out(const std::string& key, const Text& text) const;
  std::vector<std::string> names() const;

  const Spec& spec_;
  Problem problem_;
  const Properties& device_;
  Config config_;
  bool open_sizes_ = false;
  /// Empty while a name is being worked out.
  mutable std::map<std::string, std::optional<Term>> known_;
  mutable int depth_ = 0;
};

/// Throws InputError if a name is left in them.
std::string text_of(const Pieces& pieces);

}  // namespace warptune::kernels::user
