// Holds what default configs do on the interpreter to budgets. The counts are the same in each run.

#include "tests/pins/pins.hpp"

namespace warptune::test {
namespace {

const Words budgeted = {"launches", "instructions", "shared_wavefronts", "sectors", "l2_bytes"};

/// A count may be this far over its budget. One that is far under it needs a tighter budget.
constexpr double max_ratio = 1.02, min_ratio = 0.9;

TEST(Pins, CountsKeepToTheirBudgets) {
  const Sandbox box;
  PinFile pins("budgets.txt");
  ASSERT_FALSE(pins.lines.empty());
  for (auto& [budgets, key] : pins.lines) {
    const Json total =
        Json::parse(box.output(Words{"env", "-C", source_path(""),
                                     built_path("warptune-bench-counts"), "--json", "--no-cub"} +
                               split(key, ' ')))["total"];
    EXPECT_FALSE(total["capped"].boolean()) << key;
    if (PinFile::pinning()) {
      budgets =
          map_to_vector(budgeted, [&](const std::string& name) { return total[name].compact(); });
    }
    ASSERT_EQ(budgets.size(), budgeted.size()) << key << " has no budgets. Run scripts/pin.";
    for (size_t i = 0; i < budgeted.size(); ++i) {
      const double count = total[budgeted[i]].real(), budget = std::stod(budgets[i]);
      EXPECT_LE(count, max_ratio * budget) << key << " is over its budget of " << budgeted[i]
                                           << ". If that is meant, run scripts/pin.";
      EXPECT_GE(count, min_ratio * budget) << key << " is far under its budget of " << budgeted[i]
                                           << ". Run scripts/pin to keep the gain.";
    }
  }
  if (PinFile::pinning() && !HasFailure()) pins.save();
}

}  // namespace
}  // namespace warptune::test
