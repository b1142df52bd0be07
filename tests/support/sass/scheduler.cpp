// Runs a launch: clusters in order, the warps of a block in turns, and instructions one by one.

#include <cmath>
#include <list>
#include <numbers>
#include <numeric>
#include <stdexcept>

#include "tests/support/sass/step.hpp"
#include "tests/support/sass/waiting.hpp"

namespace sass {
namespace {

constexpr uint64_t instructions_per_turn = 256;
/// Polls that see nothing new, while no thread writes or ends, before that is called a deadlock.
constexpr uint64_t most_idle_spins = 500'000;

/// A sample has at least this many clusters. Where they are short, it takes several for each.
constexpr uint64_t least_sampled = 3, most_for_each = 24, enough_for_each = 100'000;
constexpr uint64_t sampled_warp_instructions = 2'000'000;

using Cluster = std::vector<Block>;

Extent unflatten(uint64_t index, const Extent& shape) {
  return {uint32_t(index % shape[0]), uint32_t(index / shape[0] % shape[1]),
          uint32_t(index / shape[0] / shape[1])};
}

uint32_t round_up(size_t bytes) { return (bytes + 15) / 16 * 16; }

class Scheduler {
 public:
  Scheduler(const Launch& launch, bool sample)
      : launch_(launch), kernel_(*launch.kernel), grid_{launch, sample} {
    for (int axis = 0; axis < 3; ++axis) {
      cluster_[axis] = std::max(launch.cluster[axis], 1u);
      clusters_[axis] = launch.grid[axis] / cluster_[axis];
    }
    const int resident = launch.resident_blocks();
    most_resident_ = std::max<size_t>(
        1, static_cast<size_t>(resident) * machine.multiprocessors / volume(cluster_));
    // A block gets its share of what shared memory leaves of L1.
    const int shared = static_cast<int>(kernel_.shared_end + launch.dynamic_shared_bytes);
    const size_t l1_bytes = std::max(machine.l1_bytes / resident - shared, machine.min_l1_bytes);
    grid_.l1.resize(std::bit_ceil(l1_bytes / sector_bytes));
    fill_constants();
  }
  Scheduler(const Scheduler&) = delete;
  ~Scheduler() {
    if (launch_.cooperative) release(workspace_.data());
  }

  /// Clusters run one after the other; more become resident while some wait for others.
  Profile run_all() {
    std::list<Cluster> resident;
    size_t room = launch_.cooperative ? most_resident_ : 1;
    uint64_t next = 0, spins_at_progress = 0;
    while (next < volume(clusters_) || !resident.empty()) {
      while (next < volume(clusters_) && resident.size() < room)
        resident.push_back(start(unflatten(next++, clusters_)));
      const uint64_t writes = grid_.writes;
      const size_t ended = resident.remove_if([&](Cluster& cluster) { return advance(cluster); });
      impatient_ = false;
      if (ended > 0 || grid_.writes != writes) {
        spins_at_progress = grid_.spins;
      } else if (next < volume(clusters_) && room < most_resident_) {
        room = std::min(2 * room, most_resident_);
      } else if (grid_.spins - spins_at_progress > most_idle_spins) {
        report_deadlock(resident.front());
      } else {
        impatient_ = true;
      }
    }
    return grid_.profile;
  }

  /// The last cluster along an axis is often partly empty, so the edges of the grid are sampled
  /// apart from its inside.
  Profile run_sample() {
    Profile whole;
    // Clusters that may wait for earlier ones are taken in order.
    const bool chained = !launch_.cooperative && any_instruction([](const Instruction& in) {
      return in.has("STRONG") && in.text.find("LD") < in.text.find('.');
    });
    for (Mask edges = 0; edges < 8 && !whole.capped; ++edges) {
      Extent origin = {}, shape = {};
      for (int axis = 0; axis < 3; ++axis) {
        const bool edge = contains(edges, axis);
        const uint32_t inside = clusters_[axis] - (!chained && clusters_[axis] > 1);
        shape[axis] = edge ? clusters_[axis] - inside : inside;
        // In a cooperative kernel it is the first that stands out.
        origin[axis] =
            launch_.cooperative ? (edge ? 0 : clusters_[axis] - inside) : (edge ? inside : 0);
      }
      if (volume(shape) == 0) continue;
      sample_box(origin, shape, edges == 0 ? least_sampled : 1, chained);
      const Profile part = std::exchange(grid_.profile, {});
      grid_.recent = {};
      whole.add(part, static_cast<double>(volume(shape) * volume(cluster_)) / part.blocks);
    }
    return whole;
  }

 private:
  /// Steps through a box of clusters by the golden ratio, which spreads them evenly.
  void sample_box(const Extent& origin, const Extent& shape, uint64_t least, bool in_order) {
    const uint64_t count = volume(shape);
    uint64_t stride =
        in_order
            ? 1
            : static_cast<uint64_t>(std::max(1.0, static_cast<double>(count) / std::numbers::phi));
    while (std::gcd(stride, count) != 1) ++stride;
    uint64_t index = in_order ? 0 : count / 2;
    const Profile& profile = grid_.profile;
    for (uint64_t taken = 0; taken < std::min(count, least * most_for_each) && !profile.capped;
         ++taken) {
      if (taken >= least &&
          profile.counts.instructions >= static_cast<double>(least * enough_for_each))
        break;
      const auto [x, y, z] = unflatten(index, shape);
      Cluster cluster = start({origin[0] + x, origin[1] + y, origin[2] + z});
      advance(cluster);
      index = (index + stride) % count;
    }
  }

  bool any_instruction(auto holds) const { return std::ranges::any_of(kernel_.code, holds); }

  /// Bank 0 holds what the driver tells a kernel, at the places where the compiler looks for it.
  void fill_constants() {
    const uint32_t arguments = machine.architecture >= 90 ? 0x210 : 0x160;
    constants_.resize(arguments);
    constants_.insert(constants_.end(), launch_.arguments.begin(), launch_.arguments.end());
    constants_.resize(round_up(constants_.size()));
    grid_.known_constants.resize(arguments / 4);
    const auto set = [&](uint32_t offset, const auto& value) {
      std::memcpy(&constants_[offset], &value, sizeof value);
      std::fill_n(grid_.known_constants.begin() + offset / 4, sizeof value / 4, true);
    };
    set(0x00, launch_.block);
    set(0x0c, launch_.grid);
    set(0x18, shared_window);
    set(0x20, local_window);
    set(0x28, kernel_.stack_bytes);
    set(0x2c, static_cast<uint32_t>(launch_.dynamic_shared_bytes));
    set(machine.architecture >= 90 ? 0x44 : 0x8c, std::rotl(workspace_.begin, 32));
    set(0x10c, machine.multiprocessors);
    set(machine.architecture >= 90 ? 0x208 : 0x118, uint64_t{0});  // A memory descriptor.
    if (machine.architecture >= 90) {
      set(0x140, uint32_t{volume(launch_.cluster) > 0});
      set(0x144, cluster_);
      for (int axis = 0; axis < 3; ++axis) {  // Products with these are truncated to divide.
        const float inverse = 1.0f / static_cast<float>(cluster_[axis]);
        set(0x150 + 4 * axis,
            double{inverse} * cluster_[axis] < 1 ? std::nextafter(inverse, 1.0f) : inverse);
      }
      set(0x15c, clusters_);
      set(0x188, static_cast<uint32_t>(volume(cluster_)));
    }
    grid_.banks = kernel_.banks;
    grid_.banks[0] = constants_;
  }

  Cluster start(const Extent& index) {
    Cluster cluster(volume(cluster_));
    const uint32_t threads = volume(launch_.block);
    for (Block& block : cluster) {
      block.cluster = cluster;
      block.rank = &block - cluster.data();
      for (int axis = 0; axis < 3; ++axis)
        block.index[axis] = index[axis] * cluster_[axis] + unflatten(block.rank, cluster_)[axis];
      block.shared.assign(round_up(round_up(kernel_.shared_end) + launch_.dynamic_shared_bytes),
                          static_cast<char>(grid_.sample ? 0 : poison));
      if (check_races_) block.races = {block.shared.size(), race_grain_};
      block.l1_tag = grid_.new_l1_tag();
      block.warps.resize((threads + warp_size - 1) / warp_size);
      for (Warp& warp : block.warps) {
        warp.index = static_cast<int>(&warp - block.warps.data());
        warp.live =
            where([&](int lane) { return uint32_t(warp.index * warp_size + lane) < threads; });
        warp.predicates[true_predicate] = warp.uniform_predicates[true_predicate] = all_lanes;
        warp.registers.assign(kernel_.registers + 4,
                              each([](int) { return poison * 0x0101'0101u; }));
        warp.local.assign(size_t{kernel_.stack_bytes} * warp_size, static_cast<char>(poison));
      }
    }
    return cluster;
  }

  /// Runs a cluster until it ends, and says so, or until all that is left of it waits for others.
  bool advance(Cluster& cluster) {
    for (Block& block : cluster) {
      for (Warp& warp : block.warps) warp.spinning = 0;
    }
    const uint64_t spins = grid_.spins;
    for (bool moved = true; moved && !grid_.profile.capped;) {
      moved = false;
      for (Block& block : cluster) {
        for (Warp& warp : block.warps) moved |= take_turn(block, warp);
      }
    }
    if (!grid_.profile.capped && !std::ranges::all_of(cluster, &Block::finished)) {
      if (grid_.spins == spins) report_deadlock(cluster);
      return false;
    }
    for (const Block& block : cluster) {
      const double cycles = std::ranges::max_element(block.warps, {}, &Warp::clock)->clock;
      grid_.profile.cycles += cycles;
      grid_.profile.longest_cycles = std::max(grid_.profile.longest_cycles, cycles);
      ++grid_.profile.blocks;
    }
    return true;
  }

  /// Says whether the warp ran at all.
  bool take_turn(Block& block, Warp& warp) {
    const uint64_t before = warp.executed;
    uint32_t pc = warp.pc;
    try {
      while (warp.executed < before + instructions_per_turn &&
             (warp.active != 0 || choose_lanes(warp, kernel_, impatient_))) {
        if (warp.pc >= kernel_.code.size())
          throw Fault{Error::illegal_instruction, "a jump out of the kernel"};
        pc = warp.pc++;
        execute(block, warp, kernel_.code[pc]);
      }
    } catch (const Fault& fault) {
      throw located(fault, block, pc);
    } catch (const std::out_of_range&) {
      throw located({Error::illegal_instruction, "unknown form of operands"}, block, pc);
    }
    if (grid_.sample && warp.executed > sampled_warp_instructions) grid_.profile.capped = true;
    return warp.executed > before;
  }

  /// The warp's clock follows the stall counts and scoreboards that the compiler put in the code.
  void execute(Block& block, Warp& warp, const Instruction& in) {
    const auto& predicates =
        in.guard.kind == Operand::predicate ? warp.predicates : warp.uniform_predicates;
    const Mask guard = predicates[in.guard.index];
    Step step{grid_,
              block,
              warp,
              in,
              warp.active & (in.guard.inverted ? ~guard : guard),
              machine.short_latency};
    Counts& counts = grid_.profile.counts;
    ++warp.executed;
    counts.instructions += 1;
    counts.thread_instructions += std::popcount(warp.active);
    counts[in.counted_as] += 1;
    counts[in.pipe] += 1;
    for (const int index : Members{Mask(in.awaits)})
      warp.clock = std::max(warp.clock, warp.scoreboards[index]);
    if (in.awaits != 0 && !warp.committed_copies.empty()) await_copies(step, in.awaits, 0);
    if (step.lanes != 0) {
      if (in.opcode == nullptr) step.unsupported(in.problem);
      in.opcode->run(step);
      warp.scoreboards[in.sets] = std::max(warp.scoreboards[in.sets], warp.clock + step.latency);
    }
    warp.clock += std::max(in.stall, 1);
  }

  Fault located(const Fault& fault, const Block& block, uint32_t pc) const {
    return {fault.error,
            format("kernel %s, block (%u, %u, %u), at /*%04x*/ %s: %s", kernel_.name.c_str(),
                   block.index[0], block.index[1], block.index[2], pc * instruction_bytes,
                   kernel_.code[pc].text.c_str(), fault.message.c_str())};
  }

  [[noreturn]] void report_deadlock(const Cluster& cluster) const {
    for (const bool spinning : {true, false}) {
      for (const Block& block : cluster) {
        for (const Warp& warp : block.warps) {
          const Mask lanes = spinning ? warp.spinning : warp.live;
          if (lanes == 0) continue;
          const char* what =
              spinning ? "memory that no running thread changes" : "threads that never come";
          throw located({Error::timeout, format("deadlock: thread %d waits for %s",
                                                warp.index * warp_size + first(lanes), what)},
                        block, warp.resume[first(lanes)] - (spinning ? 0 : 1));
        }
      }
    }
    std::abort();
  }

  const Launch& launch_;
  const Kernel& kernel_;
  Grid grid_;
  /// The shape of a cluster in blocks, and that of the grid in clusters.
  Extent cluster_ = {}, clusters_ = {};
  size_t most_resident_ = 1;
  std::vector<char> constants_;
  /// Where cooperative groups keep the barrier of the grid.
  const Allocation workspace_ =
      launch_.cooperative ? allocate(256, Allocation::device) : Allocation{};
  const bool check_races_ = !grid_.sample && environment("SASS_RACES") != "0";
  const int race_grain_ =
      any_instruction([](const Instruction& in) { return in.bytes < 4; }) ? 1 : 4;
  bool impatient_ = false;
};

}  // namespace

Profile run(const Launch& launch, bool sample) {
  Scheduler scheduler(launch, sample);
  return sample ? scheduler.run_sample() : scheduler.run_all();
}

}  // namespace sass
