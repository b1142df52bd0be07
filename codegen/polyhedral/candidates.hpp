#pragma once

// The schedules of a region, of which a config picks one.

#include "codegen/polyhedral/model.hpp"

namespace warptune::codegen::polyhedral {

WARPTUNE_ENUM(Splitting, whole, pivots, chunks)

/// What is done to a region besides ordering its statements.
struct Recipe {
  Splitting splitting = Splitting::whole;
  Folding folding;
};

/// A schedule as `--save-schedule` writes it: isl's text, after a comment if it has a recipe.
struct SavedSchedule {
  Recipe recipe;
  std::string tree;

  std::string text() const;
  static SavedSchedule parse(const std::string& text);
};

std::string to_yaml(const isl::schedule& schedule);

/// `order` says where the order of the statements comes from.
std::string describe(const std::string& order, const Recipe& recipe);

/// The ways of folding that are worth a try. The first folds nothing, and the last overlaps.
std::vector<Folding> foldings();

/// Equal for two lists of placements that give the same kernels.
std::string signature(const std::vector<Placement>& placements);

/// The candidate that the cost model prefers, with the others that have a chance as its
/// alternatives. The first `trusted` candidates win a near tie, and the best of them is kept.
Nest shortlist(std::vector<Nest> candidates, size_t trusted);

}  // namespace warptune::codegen::polyhedral
