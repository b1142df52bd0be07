#include "core/dataset.hpp"

#include <cmath>

#include "core/serialize.hpp"
#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

bool passes(float expected, float actual) {
  const BufferData layout{"", "", 4, {{0, Scalar::f32, 1e-5, 1}}};
  return find_mismatch(layout, bytes_of(Scalar::f32, expected), bytes_of(Scalar::f32, actual))
      .empty();
}

TEST(Comparison, AllowsRoundingAndNothingElse) {
  EXPECT_TRUE(passes(1000, 1000.005F));
  EXPECT_FALSE(passes(1000, 1000.05F));
  EXPECT_TRUE(passes(0, 5e-6F));
  EXPECT_FALSE(passes(0, 5e-5F));
  EXPECT_FALSE(passes(1, NAN));
  EXPECT_FALSE(passes(NAN, 1));
  EXPECT_TRUE(passes(NAN, -NAN));
  EXPECT_FALSE(passes(INFINITY, 1e38F));
  EXPECT_FALSE(passes(INFINITY, -INFINITY));
}

TEST(Comparison, HoldsIntegersToTheLastBit) {
  const BufferData layout{"", "", 8, {{0, Scalar::u64}}};
  EXPECT_THAT(find_mismatch(layout, bytes_of(Scalar::u64, UINT64_MAX),
                            bytes_of(Scalar::u64, UINT64_MAX - 1)),
              HasSubstr("element 0 is 18446744073709551614"));
}

TEST(Messages, CarryAnyBytes) {
  std::string bytes;
  for (int i = 0; i < 256; ++i) bytes += static_cast<char>(i);
  EXPECT_EQ(decode<std::string>(encode(bytes)), bytes);
  EXPECT_THROW(Json::parse(std::string(100'000, '[') + std::string(100'000, ']')), InputError);
}

}  // namespace
}  // namespace warptune::test
