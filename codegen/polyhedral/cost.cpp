// Loops are sampled in their middle. A launch then costs its overhead, the longest chain of steps
// that one thread takes, and its traffic at the bandwidth of the multiprocessors that it fills.

#include "codegen/polyhedral/cost.hpp"

#include <cmath>

#include "codegen/polyhedral/names.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

// Times are in microseconds.
constexpr double launch_time = 4;
constexpr double step_time = 0.1;
constexpr double staged_step_time = 0.03;
constexpr double barrier_time = 0.4;
constexpr double access_time = 3e-6;
/// What an access costs if neighbouring threads use different rows, or the same element.
constexpr double strided_access = 6;
constexpr double shared_access = 0.1;
constexpr double resident_threads = 132 * 2048;
constexpr double blocks_for_full_bandwidth = 64;
constexpr double usual_block = 128;
constexpr double coalesced_teams = 8;
constexpr size_t most_paired_samples = 3;

constexpr auto team_shapes = std::to_array<KernelShape>({{32, 8},
                                                         {64, 4},
                                                         {128, 2},
                                                         {256, 1},
                                                         {512, 1},
                                                         {1024, 1},
                                                         {8, 32, false},
                                                         {32, 32, false},
                                                         {32, 8, false},
                                                         {128, 8, false}});

/// Counts by bisection, and leaves the loop's variable in the middle of its values.
int64_t count_trips(const Code& loop, Sizes& values) {
  constexpr int64_t most = int64_t{1} << 36;
  const int64_t first = loop.first.evaluate(values);
  const int64_t step = loop.step.evaluate(values);
  const auto runs = [&](int64_t trip) {
    values[loop.variable] = first + trip * step;
    return truth(loop.condition.value_at({values.begin(), values.end()}));
  };
  int64_t least = 0;
  int64_t end = 0;
  for (; end < most && runs(end); end = 4 * end + 1) least = end + 1;
  while (least < end) {
    const int64_t middle = (least + end) / 2;
    if (runs(middle)) {
      least = middle + 1;
    } else {
      end = middle;
    }
  }
  values[loop.variable] = first + least / 2 * step;
  return least;
}

/// Calls `visit` with each part of `code` and how often it runs, and goes on into the part if that
/// returns true.
void sample(const Code& code, Sizes& values, double times, size_t depth,
            const std::function<bool(const Code&, double)>& visit) {
  if (!visit(code, times)) return;
  if (code.kind == Code::Kind::branch) {
    const bool taken = truth(code.condition.value_at({values.begin(), values.end()}));
    sample(code.children[taken ? 0 : 1], values, times, depth, visit);
  } else if (code.kind == Code::Kind::loop) {
    const int64_t trips = count_trips(code, values);
    // Two neighbours, since odd and even iterations may do different things.
    const int64_t samples = std::min<int64_t>(trips, depth < most_paired_samples ? 2 : 1);
    for (int64_t i = 0; i < samples; ++i) {
      sample(code.children[0], values,
             times * static_cast<double>(trips) / static_cast<double>(samples), depth + 1, visit);
      values[code.variable] -= code.step.evaluate(values);
    }
  } else {
    for (const Code& child : code.children) sample(child, values, times, depth, visit);
  }
}

/// The cost of a statement's accesses, in coalesced ones, if threads differ in `variable`.
double traffic_of(const Nest& nest, const Code& leaf, const std::string& variable) {
  const Statement& statement = nest.statements[leaf.target];
  VariableSet moving;
  for (size_t i = 0; i < leaf.values.size(); ++i) {
    if (leaf.values[i].names().contains(variable)) moving.insert(statement.iterators[i]);
  }
  const auto moves = [&](const Node& index) { return intersects(variables_in(index), moving); };
  double traffic = 0;
  walk(*statement.code, [&](const Node& node) {
    if (node.kind != Kind::access || node.children.empty()) return;
    traffic += std::any_of(node.children.begin(), node.children.end() - 1, moves) ? strided_access
               : moves(node.children.back())                                      ? 1
                                                                                  : shared_access;
  });
  return traffic;
}

/// What one point does in some code.
struct Work {
  double steps = 0;
  /// If neighbouring threads take neighbouring points, or neighbouring iterations.
  double traffic_by_point = 0;
  double traffic_by_lane = 0;
};

struct SpreadLoop {
  double runs;
  double trips;
  bool reduces;
  /// Of one run.
  Work work;
};

/// One launch, which stands for `count` of them.
class LaunchCost {
 public:
  LaunchCost(const Nest& nest, const KernelPlan& kernel, Sizes values, double count, bool strict)
      : nest_(nest), kernel_(kernel), count_(count) {
    for (size_t d = 0; d < kernel.dimensions.size(); ++d) {
      const int64_t lower = values[first_name(d)] = kernel.dimensions[d].lower.evaluate(values);
      const int64_t upper = values[last_name(d)] = kernel.dimensions[d].upper.evaluate(values);
      if (d < kernel.parallel) points_ *= std::max(0.0, static_cast<double>(upper - lower + 1));
    }
    if (points_ == 0) return;
    alone_ = work_in(kernel.body, values, "");
    sample(kernel.team_body, values, 1, 0, [&](const Code& code, double times) {
      if (code.kind == Code::Kind::leaf) leader_steps_ += times;
      if (!code.is_spread(strict)) return true;
      loops_.push_back({times, static_cast<double>(count_trips(code, values)),
                        !code.reductions.empty(), work_in(code, values, code.variable)});
      return false;
    });
  }

  double count() const { return count_; }
  double points() const { return points_; }

  double time(const KernelShape& shape) const {
    if (points_ == 0) return 0;
    return count_ * (launch_time + (shape.lanes == 1 ? time_in_tiles() : time_in_teams(shape)));
  }

 private:
  Work work_in(const Code& code, Sizes& values, const std::string& lane) const {
    const std::string point = kernel_.parallel > 0 ? point_name(kernel_.parallel - 1) : "";
    Work work;
    sample(code, values, 1, 0, [&](const Code& part, double times) {
      if (part.kind != Code::Kind::leaf) return true;
      work.steps += times;
      work.traffic_by_point += times * traffic_of(nest_, part, point);
      work.traffic_by_lane += times * traffic_of(nest_, part, lane);
      return false;
    });
    return work;
  }

  double total(double chain, double traffic, double threads, double blocks) const {
    return chain * std::max(1.0, threads / resident_threads) +
           points_ * traffic * access_time * std::max(1.0, blocks_for_full_bandwidth / blocks);
  }

  double time_in_tiles() const {
    const bool staged =
        !kernel_.shared_groups.empty() && kernel_.dimensions.size() > kernel_.parallel;
    double traffic = alone_.traffic_by_point;
    double chain = alone_.steps * (staged ? staged_step_time : step_time);
    if (staged) traffic = std::min(traffic, 2 * alone_.steps);
    if (staged && kernel_.parallel > 1) {
      traffic *= shared_access;
      chain *= shared_access;
    }
    return total(chain, traffic, points_, std::ceil(points_ / usual_block));
  }

  double time_in_teams(const KernelShape& shape) const {
    const auto lanes = static_cast<double>(shape.lanes);
    const double teams = kernel_.parallel > 0 ? static_cast<double>(shape.teams) : 1;
    double chain = leader_steps_ * step_time;
    double traffic = leader_steps_;
    for (const SpreadLoop& loop : loops_) {
      const double share = std::ceil(loop.trips / lanes) / std::max(1.0, loop.trips);
      const double barriers = 1 + (loop.reduces ? std::log2(lanes) / 5 : 0);
      chain += loop.runs * (barriers * barrier_time + loop.work.steps * share * step_time);
      traffic += loop.runs * (shape.adjacent_lanes || teams < coalesced_teams
                                  ? loop.work.traffic_by_lane
                                  : loop.work.traffic_by_point);
    }
    return total(chain, traffic, points_ * lanes, std::ceil(points_ / teams));
  }

  const Nest& nest_;
  const KernelPlan& kernel_;
  double count_;
  double points_ = 1;
  Work alone_;
  double leader_steps_ = 0;
  std::vector<SpreadLoop> loops_;
};

Estimate estimate_within_range(const Nest& nest, Sizes values, bool strict) {
  for (const auto& [name, definition] : nest.derived) values[name] = definition.evaluate(values);
  std::vector<std::vector<LaunchCost>> launches(nest.kernels.size());
  sample(nest.host, values, 1, 0, [&](const Code& code, double times) {
    if (code.kind != Code::Kind::leaf) return true;
    Sizes arguments = values;
    for (size_t d = 0; d < code.values.size(); ++d)
      arguments[host_name(d)] = code.values[d].evaluate(values);
    launches[code.target].emplace_back(nest, nest.kernels[code.target], arguments, times, strict);
    return false;
  });
  Estimate result;
  for (size_t k = 0; k < launches.size(); ++k) {
    const auto sum = [&](const auto& of) {
      double total = 0;
      for (const LaunchCost& launch : launches[k]) total += of(launch);
      return total;
    };
    const auto time = [&](const KernelShape& shape) {
      return sum([&](const LaunchCost& launch) { return launch.time(shape); });
    };
    KernelShape best;
    for (const KernelShape& shape : team_shapes) {
      if (has_spread_loop(nest.kernels[k].team_body, strict) && time(shape) < time(best))
        best = shape;
    }
    best.points = sum([](const LaunchCost& launch) { return launch.count() * launch.points(); }) /
                  std::max(1.0, sum(std::mem_fn(&LaunchCost::count)));
    result.microseconds += time(best);
    result.kernels.push_back(best);
  }
  return result;
}

}  // namespace

Sizes typical_sizes(const Nest& nest, Sizes known, int64_t shrink) {
  constexpr size_t element_bits = 22;
  constexpr size_t instance_bits = 32;
  size_t bits = element_bits;
  for (const Array& array : nest.arrays) {
    if (!array.temporary)
      bits = std::min(bits, element_bits / std::max<size_t>(1, array.extents.size()));
  }
  for (const Statement& statement : nest.statements)
    bits = std::min(bits, instance_bits / std::max<size_t>(1, statement.iterators.size()));
  for (const std::string& name : nest.size_names())
    known.try_emplace(name, std::max<int64_t>((int64_t{1} << bits) / shrink, 4));
  return known;
}

Estimate estimate(const Nest& nest, const Sizes& sizes, bool strict) {
  try {
    if (!strict || !nest.reorders) return estimate_within_range(nest, sizes, strict);
  } catch (const InputError&) {
    // A bound overflows at these sizes.
    return {std::numeric_limits<double>::max(), std::vector<KernelShape>(nest.kernels.size())};
  }
  return {HUGE_VAL, std::vector<KernelShape>(nest.kernels.size())};
}

}  // namespace warptune::codegen::polyhedral
