#include "kernels/sort/length_ranges.hpp"

#include <algorithm>
#include <cmath>

#include "codegen/sortnet/shape.hpp"

namespace warptune::kernels {
namespace {

namespace sortnet = codegen::sortnet;
using sortnet::RangeConfig;

/// The longest winner also serves up to this many times its length, and the shortest likewise less.
constexpr int64_t winners_reach = 2;

/// The ranges meet at the geometric means of the tuned lengths.
std::vector<RangeConfig> ranges_of(const std::map<int64_t, Config>& winners) {
  std::vector<RangeConfig> ranges;
  for (double before = 0; const auto& [length, config] : winners) {
    const auto own = static_cast<double>(length);
    if (!ranges.empty()) ranges.back().longest = static_cast<int64_t>(std::sqrt(before * own));
    ranges.push_back({sortnet::max_keys, config});
    before = own;
  }
  return ranges;
}

}  // namespace

std::vector<RangeConfig> configs_by_length(const sortnet::SortKind& kind,
                                           const EmitRequest& request) {
  if (request.language != Language::cuda) return {{sortnet::max_keys, request.config}};
  std::map<int64_t, Config> winners = {{request.problem.sizes.at("n"), request.config}};
  for (const auto& [problem, config] : request.other_winners)
    winners.emplace(problem.sizes.at("n"), config);
  // The mean length of ragged segments says too little to pass over a winner.
  if (!request.for_all_sizes || kind.extent == sortnet::Extent::ragged) return ranges_of(winners);

  std::vector<RangeConfig> defaults = sortnet::default_configs(kind);
  for (RangeConfig& range : defaults)
    range.config =
        Space(sortnet::sort_space(kind, range.longest, range.max_total, {})).default_config();
  if (!request.tuned) return defaults;

  std::vector<RangeConfig> ranges;
  int64_t covered = -1;
  const auto extend_to = [&](int64_t end, const std::vector<RangeConfig>& source) {
    for (RangeConfig range : source) {
      range.longest = std::min(range.longest, end);
      if (range.longest <= covered) continue;
      ranges.push_back(range);
      if (range.max_total == sortnet::max_keys) covered = range.longest;
    }
  };
  extend_to(winners.begin()->first / winners_reach, defaults);
  extend_to(winners.rbegin()->first * winners_reach, ranges_of(winners));
  extend_to(sortnet::max_keys, defaults);
  return ranges;
}

}  // namespace warptune::kernels
