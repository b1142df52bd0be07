#include <algorithm>

#include "core/files.hpp"
#include "kernels/nest/reference_program.hpp"
#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

TEST(ReferenceCache, FollowsTheBytesOfTheInputs) {
  const Sandbox box;
  const std::string file = box.write("next.c", R"(void next(int n, const char a[n], char b[n]) {
#pragma scop
  for (int i = 0; i < n; i++) b[i] = a[i] + 1;
#pragma endscop
})");
  const std::string scop = box.path("next.scop");
  ASSERT_EQ(box.warptune({"extract", file, "-o", scop}).status, 0);
  kernels::Source source{codegen::polyhedral::read_scop(read_file(scop), scop), {}, "hash"};
  source.nests = codegen::polyhedral::analyse(source.scop, {});
  const kernels::Inputs inputs = kernels::seeded_inputs(source, {{"n", 4}});
  for (const char value : {'a', 'x'}) {
    std::ranges::fill(inputs.contents.at("a")->bytes(), value);
    EXPECT_EQ(kernels::run_original(source, inputs, kernels::Rounding::exact).at("b")->bytes()[3],
              value + 1);
  }
}

}  // namespace
}  // namespace warptune::test
