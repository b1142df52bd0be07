#pragma once

#include "core/recipe.hpp"
#include "kernels/user/code.hpp"

namespace warptune::kernels::user {

/// `scope` has no config. What cannot be left in terms of the sizes holds the recipe to the
/// scope's.
Recipe recipe_of(const Code& code, const Scope& scope, const Sizes& sizes);

/// One launch, in terms of whatever `scope` leaves open.
Recipe::Launch launch_of(const CallSpec& call, const Scope& scope);

}  // namespace warptune::kernels::user
