#include "codegen/sortnet/network.hpp"

#include <bit>

#include "core/text.hpp"

namespace warptune::codegen::sortnet {

Network sorting_network(int keys) {
  Network network;
  const int top = static_cast<int>(std::bit_ceil(static_cast<unsigned>(keys))) / 2;
  for (int bit = top; bit > 0; bit /= 2) {
    const auto compare = [&](int distance, int side) {
      for (int i = 0; i + distance < keys; ++i) {
        if ((i & bit) == side) network.push_back({i, i + distance});
      }
    };
    compare(bit, 0);
    for (int span = top; span > bit; span /= 2) compare(span - bit, bit);
  }
  return network;
}

Network flip_network(int keys) {
  Network network;
  for (int i = 0; i < keys / 2; ++i) network.push_back({i, keys - 1 - i});
  return network;
}

Network half_network(int keys, int run) {
  Network network;
  for (; run % 2 == 0; run /= 2) {
    for (int i = 0; i < keys; ++i) {
      if (i % run < run / 2) network.push_back({i, i + run / 2});
    }
  }
  for (int first = 0; first < keys; first += run) {
    for (const auto [low, high] : sorting_network(run))
      network.push_back({first + low, first + high});
  }
  return network;
}

Network truncated(Network network, int keys) {
  std::erase_if(network, [&](const Comparator& comparator) { return comparator.high >= keys; });
  return network;
}

Network merge_network(int keys) {
  Network network = flip_network(keys);
  append(network, half_network(keys, keys / 2));
  return network;
}

}  // namespace warptune::codegen::sortnet
