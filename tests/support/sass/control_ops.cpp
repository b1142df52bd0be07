// Branches, barriers and special registers. Warp::pc already points past the instruction.

#include "tests/support/sass/step.hpp"
#include "tests/support/sass/waiting.hpp"

namespace sass {
namespace {

/// A polling loop gives way this often even if what it sees keeps changing.
constexpr uint64_t polling_turns_between_pauses = 1024;

void nothing(Step&) {}

/// Of two diverging groups, the one at the lower address runs first.
void jump(Warp& warp, Mask lanes, uint32_t target) {
  if (lanes != warp.active && target > warp.pc) return set_aside(warp, lanes, target);
  if (lanes != warp.active) set_aside(warp, warp.active & ~lanes, warp.pc);
  warp.pc = target;
  warp.clock += machine.branch_latency;
}

/// Closes a turn of a loop that polled memory. If it saw nothing new, the lanes wait for other
/// threads. In a sample those may never run, so there the lanes leave the loop if it lets them.
void end_polling_turn(Step& step, Mask lanes, uint32_t target) {
  Warp& warp = step.warp;
  const bool repeated = warp.polled == warp.last_polled;
  warp.last_polled = std::exchange(warp.polled, 0);
  if (step.grid.sample) {
    const bool conditional = step.in.guard.index != true_predicate || !step.in.predicates.empty();
    if (!repeated || !conditional) jump(warp, lanes, target);
  } else if (repeated || ++warp.polling_turns % polling_turns_between_pauses == 0) {
    set_aside(warp, lanes, target);
    warp.spinning |= lanes;
    ++step.grid.spins;
  } else {
    jump(warp, lanes, target);
  }
}

Mask lanes_with_condition(const Step& step) {
  return step.in.predicates.empty() ? step.lanes : step.lanes & step.test(step.in.predicates[0]);
}

void branch(Step& step) {
  const Instruction& in = step.in;
  Warp& warp = step.warp;
  if (in.operands.back().kind != Operand::immediate) step.unsupported();
  Mask lanes = lanes_with_condition(step);
  if (in.has("DIV") || in.has("CONV")) {
    const Mask expected = warp.live & (in.operands.size() == 2 ? step.integers(0)[0] : all_lanes);
    if (((expected & ~warp.active) != 0) != in.has("DIV")) lanes = 0;
  }
  const uint32_t target = in.operands.back().value / instruction_bytes;
  if (lanes == 0 || (in.has("U") && lanes != warp.active)) return;  // U: only if unanimous.
  if (target + 1 == warp.pc) throw Fault{Error::timeout, "deadlock: a branch to itself"};
  if (target < warp.pc && warp.polled != 0) return end_polling_turn(step, lanes, target);
  jump(warp, lanes, target);
}

/// Each lane goes to the address in its register, plus `base`.
void scatter(Step& step, uint32_t base) {
  const Words offsets = step.bits(0);
  for (Mask rest = lanes_with_condition(step); rest != 0;) {
    const uint32_t offset = offsets[first(rest)];
    const Mask group = rest & where([&](int lane) { return offsets[lane] == offset; });
    rest &= ~group;
    if (group == step.warp.active)
      return jump(step.warp, group, (base + offset) / instruction_bytes);
    set_aside(step.warp, group, (base + offset) / instruction_bytes);
  }
}

void branch_indirect(Step& step) {
  scatter(step, int64_t{step.warp.pc} * instruction_bytes + step.in.operands[1].value);
}

void return_from_call(Step& step) { scatter(step, step.in.operands[1].value); }

void exit_lanes(Step& step) {
  const Mask lanes = lanes_with_condition(step);
  step.warp.live &= ~lanes;
  step.warp.active &= ~lanes;
  if (step.warp.live == 0 || step.warp.at_barriers != 0 || step.warp.arrived_in_cluster != 0)
    open_barriers(step.block);
}

void trap(Step&) { throw Fault{Error::launch_failed, "the kernel trapped"}; }

void call_outside(Step& step) {
  step.unsupported("printf, assert, malloc and calls through pointers are not supported");
}

Mask& convergence(Step& step, size_t operand) {
  return step.warp.convergence.at(step.in.operands[operand].index);
}

void begin_divergence(Step& step) { convergence(step, 0) = step.lanes; }

void leave_divergence(Step& step) { convergence(step, 0) &= ~lanes_with_condition(step); }

void move_convergence(Step& step) {
  if (step.in.operands[0].kind == Operand::barrier) {
    convergence(step, 0) = step.bits(1)[first(step.lanes)];
  } else {
    step.put(each([&](int) { return convergence(step, 1); }));
  }
}

void wait_in(Step& step, Mask& state) {
  set_aside(step.warp, step.lanes, step.warp.pc);
  state |= step.lanes;
}

void end_divergence(Step& step) {
  if ((convergence(step, 0) & step.warp.live & ~step.lanes) != 0)
    wait_in(step, step.warp.converging);
}

void synchronise_warp(Step& step) {
  Warp& warp = step.warp;
  const Words wanted = step.in.has("ALL") ? each([](int) { return all_lanes; }) : step.bits(0);
  if ((step.lanes & where([&](int lane) { return (wanted[lane] & warp.live) != step.lanes; })) == 0)
    return;
  for (const int lane : Members{step.lanes}) warp.awaited[lane] = wanted[lane];
  wait_in(step, warp.syncing);
}

/// Threads arrive one by one, so they may meet at different instructions.
void block_barrier(Step& step) {
  const Instruction& in = step.in;
  const int lane = first(step.lanes);
  const int index = static_cast<int>(step.bits(0)[lane] % barrier_count);
  Barrier& barrier = step.block.barriers[index];
  if (in.operands.size() == 2) {
    const bool packed = in.operands[0].kind == Operand::reg && in.operands[1].kind == Operand::reg;
    barrier.expected_warps = (step.bits(1)[lane] >> (packed ? 16 : 0)) / warp_size;
  }
  barrier.threads += std::popcount(step.lanes);
  barrier.votes += std::popcount(step.lanes & step.condition(0));
  if (in.has("RED")) barrier.reduction = &in;
  step.warp.arrived[index] |= step.lanes;
  if (!in.has("ARV")) wait_in(step, step.warp.at_barriers);
  open_barriers(step.block);
}

void barrier_result(Step& step) {
  step.put(each([&](int) { return step.warp.barrier_result; }));
  if (!step.in.predicates.empty())
    step.put_predicate(0, step.warp.barrier_result != 0 ? all_lanes : 0);
}

void arrive_in_cluster(Step& step) {
  step.warp.arrived_in_cluster |= step.lanes;
  open_barriers(step.block);
}

void await_cluster(Step& step) {
  if ((step.warp.arrived_in_cluster & step.lanes) != 0) wait_in(step, step.warp.at_cluster_barrier);
}

Words special_register(const Step& step, std::string_view name) {
  const auto all = [](uint32_t value) { return each([&](int) { return value; }); };
  const int axis = name.back() - 'X';
  if (name == "SRZ") return {};
  if (name.starts_with("SR_CTAID.")) return all(step.block.index.at(axis));
  if (name.starts_with("SR_TID.")) {
    const Extent& shape = step.grid.launch.block;
    const uint32_t stride = axis == 0 ? 1 : axis == 1 ? shape[0] : shape[0] * shape[1];
    return each(
        [&](int lane) { return (step.warp.index * warp_size + lane) / stride % shape.at(axis); });
  }
  if (name == "SR_CgaCtaId") return all(step.block.rank);
  if (name == "SR_LANEID") return each([](int lane) -> uint32_t { return lane; });
  if (name == "SR_EQMASK") return each([](int lane) { return 1u << lane; });
  if (name == "SR_LTMASK") return each([](int lane) { return ~(~0u << lane); });
  if (name == "SR_LEMASK") return each([](int lane) { return ~(~1u << lane); });
  if (name == "SR_GEMASK") return each([](int lane) { return ~0u << lane; });
  if (name == "SR_GTMASK") return each([](int lane) { return ~1u << lane; });
  if (name == "SR_SWINHI") return all(shared_window >> 32);
  if (name == "SR_VIRTID") return all(step.warp.index << 8);
  if (name == "SR_CLOCKLO") return all(static_cast<uint64_t>(step.warp.clock));
  step.unsupported("unknown special register");
}

void read_special(Step& step) { step.put(special_register(step, step.in.operands[1].name)); }

void read_special_pair(Step& step) {
  read_special(step);
  if (!step.in.has("32")) step.put({}, 1);
}

constexpr Opcode opcodes[] = {
    {"NOP YIELD ERRBAR CGAERRBAR ENDCOLLECTIVE ACQBULK PREEXIT NANOSLEEP", nothing, Class::other,
     Pipe::none, 0, 1},
    {"MEMBAR", nothing, Class::other, Pipe::none, 0, 0, "SC ALL CTA GPU SYS VC"},
    {"BRA", branch, Class::other, Pipe::none, 1, 2, "DIV CONV U"},
    {"CALL", branch, Class::other, Pipe::none, 1, 1, "REL NOINC"},
    {"BRX BRXU", branch_indirect, Class::other, Pipe::none, 2, 2},
    {"RET", return_from_call, Class::other, Pipe::none, 2, 2, "REL NODEC"},
    {"EXIT", exit_lanes, Class::other, Pipe::none, 0, 0},
    {"BPT", trap, Class::other, Pipe::none, 0, 1, "TRAP"},
    {"LEPC", call_outside, Class::other, Pipe::none, 1, 2},
    {"BSSY", begin_divergence, Class::other, Pipe::none, 2, 2},
    {"BREAK", leave_divergence, Class::other, Pipe::none, 1, 1},
    {"BSYNC", end_divergence, Class::other, Pipe::none, 1, 1},
    {"BMOV", move_convergence, Class::other, Pipe::none, 2, 2, "32 CLEAR"},
    {"WARPSYNC", synchronise_warp, Class::other, Pipe::none, 0, 2, "ALL COLLECTIVE EXCLUSIVE"},
    {"BAR", block_barrier, Class::other, Pipe::none, 1, 2,
     "SYNC ARV RED AND OR POPC DEFER_BLOCKING"},
    {"B2R", barrier_result, Class::other, Pipe::none, 1, 1, "RESULT"},
    {"UCGABAR_ARV", arrive_in_cluster, Class::other, Pipe::none, 0, 0},
    {"UCGABAR_WAIT", await_cluster, Class::other, Pipe::none, 0, 0},
    {"S2R S2UR", read_special, Class::other, Pipe::none, 2, 2},
    {"CS2R", read_special_pair, Class::alu, Pipe::alu, 2, 2, "32"},
};

}  // namespace

std::span<const Opcode> control_opcodes() { return opcodes; }

}  // namespace sass
