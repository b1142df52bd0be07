// By the 0-1 principle, a network that sorts all sequences of zeros and ones of some kind sorts all
// sequences of that kind.

#include "codegen/sortnet/network.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

namespace warptune::codegen::sortnet {
namespace {

/// Bit i is key i.
bool sorts(const Network& network, int keys, uint64_t bits) {
  for (const auto [low, high] : network) {
    if ((bits >> low & 1) > (bits >> high & 1)) bits ^= uint64_t{1} << low | uint64_t{1} << high;
  }
  const int ones = std::popcount(bits);
  return bits == ((uint64_t{1} << ones) - 1) << (keys - ones);
}

uint64_t ones_between(int first, int end, int stride = 1) {
  uint64_t bits = 0;
  for (int i = first; i < end; i += stride) bits |= uint64_t{1} << i;
  return bits;
}

/// Tries 64 inputs at once: a word for each key, and a bit for each input.
bool sorts_everything(const Network& network, int keys) {
  constexpr int in_word = 6;
  std::vector<uint64_t> words(keys);
  for (uint64_t batch = 0; batch < uint64_t{1} << std::max(0, keys - in_word); ++batch) {
    for (int key = 0; key < keys; ++key) {
      words[key] = key < in_word ? ~uint64_t{0} / ((uint64_t{1} << (1 << key)) + 1)
                                 : -(batch >> (key - in_word) & 1);
    }
    for (const auto [low, high] : network) {
      std::tie(words[low], words[high]) =
          std::pair(words[low] & words[high], words[low] | words[high]);
    }
    for (int key = 1; key < keys; ++key) {
      if ((words[key - 1] & ~words[key]) != 0) return false;
    }
  }
  return true;
}

TEST(Network, SortsEverySequenceUpTo24Keys) {
  for (int keys = 1; keys <= 24; ++keys)
    EXPECT_TRUE(sorts_everything(sorting_network(keys), keys)) << keys;
  Network damaged = sorting_network(12);
  damaged.pop_back();
  EXPECT_FALSE(sorts_everything(damaged, 12));
}

// The network first sorts the even and the odd keys apart, and then merges the two.
TEST(Network, Sorts32KeysByItsStructure) {
  const Network network = sorting_network(32);
  const auto merge =
      std::ranges::find_if(network, [](const Comparator& c) { return c.low % 2 != c.high % 2; });
  for (const int parity : {0, 1}) {
    Network half;
    for (const auto [low, high] : Network(network.begin(), merge)) {
      if (low % 2 == parity) half.push_back({low / 2, high / 2});
    }
    EXPECT_TRUE(sorts_everything(half, 16));
  }
  for (int even = 0; even <= 32; even += 2) {
    for (int odd = 1; odd <= 33; odd += 2) {
      ASSERT_TRUE(
          sorts({merge, network.end()}, 32, ones_between(even, 32, 2) | ones_between(odd, 32, 2)));
    }
  }
}

TEST(Network, CleansEveryBitonicSequence) {
  for (int keys = 1; keys <= 32; ++keys) {
    for (int first = 0; first <= keys; ++first) {
      for (int end = first; end <= keys; ++end) {
        const uint64_t hill = ones_between(first, end);
        ASSERT_TRUE(sorts(half_network(keys, keys), keys, hill)) << keys;
        ASSERT_TRUE(sorts(half_network(keys, keys), keys, ones_between(0, keys) & ~hill)) << keys;
      }
    }
  }
}

TEST(Network, MergesEveryPairOfSortedRunsEvenIfTheRightIsShort) {
  for (int half = 1; half <= 16; half *= 2) {
    for (int keys = half; keys <= 2 * half; ++keys) {
      const Network network = truncated(merge_network(2 * half), keys);
      for (int left = 0; left <= half; ++left) {
        for (int right = half; right <= keys; ++right) {
          ASSERT_TRUE(sorts(network, keys, ones_between(left, half) | ones_between(right, keys)));
        }
      }
    }
  }
}

}  // namespace
}  // namespace warptune::codegen::sortnet
