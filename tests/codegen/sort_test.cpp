#include <bit>

#include "codegen/sortnet/network.hpp"
#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

using codegen::sortnet::Network;

/// Bit i is key i.
uint64_t run_on(const Network& network, uint64_t bits) {
  for (const auto [low, high] : network) {
    if ((bits >> low & 1) > (bits >> high & 1)) bits ^= uint64_t{1} << low | uint64_t{1} << high;
  }
  return bits;
}

uint64_t sorted_bits(int keys, int ones) { return ((uint64_t{1} << ones) - 1) << (keys - ones); }

TEST(Network, SortsEverySequenceOfZerosAndOnes) {
  for (int keys = 1; keys <= 16; ++keys) {
    const Network network = codegen::sortnet::sorting_network(keys);
    for (uint64_t bits = 0; bits < uint64_t{1} << keys; ++bits) {
      ASSERT_EQ(run_on(network, bits), sorted_bits(keys, std::popcount(bits))) << keys << " keys";
    }
  }
}

TEST(Network, MergesEveryPairOfSortedRuns) {
  for (int half = 1; half <= 16; half *= 2) {
    for (int left = 0; left <= half; ++left) {
      for (int right = 0; right <= half; ++right) {
        const uint64_t bits = sorted_bits(half, left) | sorted_bits(half, right) << half;
        ASSERT_EQ(run_on(codegen::sortnet::merge_network(2 * half), bits),
                  sorted_bits(2 * half, left + right));
      }
    }
  }
}

TEST(Sort, IsRightAtEachBoundary) {
  const Sandbox box;
  const Words shape = {
      "--config", "lanes=16,warps=2,keys_per_thread=2,flip_scale=2,half_scale=2,merge_threads=32"};
  for (const int length : {0, 1, 2, 31, 33, 63, 64, 65, 128, 129, 257, 2049}) {
    box.expect_correct(Stage::oclgrind, "sort:u32", 1,
                       shape + Words{"--size", fmt::format("n={}", length)});
  }
}

}  // namespace
}  // namespace warptune::test
