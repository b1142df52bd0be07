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

TEST(Comparison, KeepsToItsRegionAndNorm) {
  const auto floats = [](const std::vector<float>& values) {
    return join(map_to_vector(values, [](float v) { return bytes_of(Scalar::f32, v); }), "");
  };
  const std::string expected = floats({1, 2, 3, 4, 5, 6});
  const BufferData corner{
      .element_bytes = 4, .fields = {{0, Scalar::f32}}, .region = {{2, 1, 2}, {3, 0, 2}}};
  EXPECT_EQ(find_mismatch(corner, expected, floats({0, 0, 0, 4, 5, 0})), "");
  EXPECT_THAT(find_mismatch(corner, expected, floats({1, 2, 3, 4, 0, 6})),
              HasSubstr("element 4 is 0, not 5; 1 of 2"));
  const BufferData loose{
      .element_bytes = 4, .fields = {{.type = Scalar::f32, .absolute = 1e300}}, .norm = 0.1};
  EXPECT_EQ(find_mismatch(loose, expected, floats({1.9F, 2, 3, 4, 5, 6})), "");
  EXPECT_THAT(find_mismatch(loose, expected, floats({2, 2, 3, 4, 5, 6})),
              HasSubstr("norm is 0.105"));
  EXPECT_THAT(find_mismatch(loose, expected, floats({NAN, 2, 3, 4, 5, 6})), HasSubstr("nan"));
}

TEST(NarrowReals, RoundAsTheirFormatsDo) {
  const auto bits = [](Scalar type, double number) {
    uint16_t result = 0;
    store_number(type, number, reinterpret_cast<char*>(&result));
    return result;
  };
  EXPECT_EQ(bits(Scalar::f16, 1), 0x3c00);
  EXPECT_EQ(bits(Scalar::f16, -65504), 0xfbff);
  EXPECT_EQ(bits(Scalar::f16, 65520), 0x7c00);
  EXPECT_EQ(bits(Scalar::f16, 0x1p-24), 1);
  EXPECT_EQ(bits(Scalar::f16, 2049), bits(Scalar::f16, 2048));
  EXPECT_EQ(bits(Scalar::bf16, 3.140625), 0x4049);
  EXPECT_EQ(bits(Scalar::e4m3, 448), 0x7e);
  EXPECT_EQ(bits(Scalar::e5m2, 57344), 0x7b);
  for (const Scalar type : {Scalar::f16, Scalar::bf16, Scalar::e4m3, Scalar::e5m2}) {
    for (int pattern = 0; pattern < 1 << (8 * size_of(type)); ++pattern) {
      const double number = load_number(type, reinterpret_cast<const char*>(&pattern));
      ASSERT_TRUE(std::isnan(number) || bits(type, number) == pattern)
          << name_of(type) << " " << pattern;
    }
  }
}

TEST(Messages, CarryAnyBytes) {
  std::string bytes;
  for (int i = 0; i < 256; ++i) bytes += static_cast<char>(i);
  EXPECT_EQ(decode<std::string>(encode(bytes)), bytes);
  EXPECT_THROW(Json::parse(std::string(100'000, '[') + std::string(100'000, ']')), InputError);
}

}  // namespace
}  // namespace warptune::test
