#pragma once

#include <vector>

namespace warptune::codegen::sortnet {

/// Leaves the lesser key at `low` and the greater at `high`.
struct Comparator {
  int low;
  int high;
};
using Network = std::vector<Comparator>;

/// Sorts any `keys` keys: Batcher's merge exchange.
Network sorting_network(int keys);

/// Compares key i with key `keys - 1 - i`. After it, two sorted runs are each bitonic, and no key
/// of the first is above a key of the second.
Network flip_network(int keys);

/// Sorts each bitonic run of `run` keys among `keys` keys: halves while the length is even, and
/// sorts what remains.
Network half_network(int keys, int run);

/// Merges two sorted runs of `keys / 2` keys: a flip, then halves.
Network merge_network(int keys);

/// `network` for only its first `keys` keys. The others count as greatest, and so never move.
Network truncated(Network network, int keys);

}  // namespace warptune::codegen::sortnet
