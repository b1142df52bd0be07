// Loads, stores, atomics and asynchronous copies.

#include "tests/support/sass/access.hpp"
#include "tests/support/sass/halves.hpp"

namespace sass {
namespace {

int words_in(int bytes) { return (bytes + 3) / 4; }

/// As memcpy, but with each length known to the compiler.
void copy(void* to, const void* from, int bytes) {
  switch (bytes) {
    case 4: std::memcpy(to, from, 4); break;
    case 8: std::memcpy(to, from, 8); break;
    case 16: std::memcpy(to, from, 16); break;
    default: std::memcpy(to, from, bytes);
  }
}

Lanes<Payload> gather(const Lanes<char*>& places, Mask lanes, int bytes) {
  Lanes<Payload> data = {};
  for (const int lane : Members{lanes}) copy(&data[lane], places[lane], bytes);
  return data;
}

Lanes<Payload> payloads(const Step& step, size_t operand) {
  Lanes<Payload> data = {};
  for (int word = 0; word < words_in(step.in.bytes); ++word) {
    const Words bits = step.bits(operand, word);
    for (int lane = 0; lane < warp_size; ++lane) data[lane][word] = bits[lane];
  }
  return data;
}

void put_loaded(Step& step, const Words& values, int word) {
  const int unused = step.in.has("S8") ? 24 : step.in.has("S16") ? 16 : 0;
  step.put(each([&](int lane) -> uint32_t { return int32_t(values[lane] << unused) >> unused; }),
           word);
}

void put_payloads(Step& step, const Lanes<Payload>& data) {
  for (int word = 0; word < words_in(step.in.bytes); ++word)
    put_loaded(step, each([&](int lane) { return data[lane][word]; }), word);
}

/// A loop that polls the same values twice in a row is waiting for another thread.
void note_poll(Step& step, const Lanes<char*>& places, const Lanes<Payload>& data) {
  constexpr uint64_t prime = 0x100'0000'01b3;
  uint64_t& hash = step.warp.polled;
  for (const int lane : Members{step.lanes}) {
    hash = (hash + reinterpret_cast<uint64_t>(places[lane])) * prime;
    for (const uint32_t word : data[lane]) hash = (hash + word) * prime;
  }
}

template <Space space>
void load(Step& step) {
  const auto places =
      locate(step, {space, Intent::read, step.lanes, step.in.bytes, addresses(step, 1, space)});
  const auto data = gather(places, step.lanes, step.in.bytes);
  if (step.in.has("STRONG")) note_poll(step, places, data);
  put_payloads(step, data);
}

template <Space space>
void store(Step& step) {
  const auto data = payloads(step, 1);
  const auto places = locate(
      step, {space, Intent::write, step.lanes, step.in.bytes, addresses(step, 0, space), &data});
  for (const int lane : Members{step.lanes}) copy(places[lane], &data[lane], step.in.bytes);
}

void load_constant(Step& step) {
  const Operand& source = step.in.operands[1];
  const Words low = step.constants(source, 0, std::min(step.in.bytes, 4));
  if (step.in.bytes == 8) step.put(step.constants(source, 4, 4), 1);
  put_loaded(step, low, 0);
}

uint64_t atomic_sum(const Instruction& in, uint64_t a, uint64_t b) {
  if (in.has("F64"))
    return std::bit_cast<uint64_t>(std::bit_cast<double>(a) + std::bit_cast<double>(b));
  if (in.has("F32")) {
    const auto flush = [](float x) { return std::fpclassify(x) == FP_SUBNORMAL ? x * 0 : x; };
    const auto real = [&](uint32_t bits) { return flush(std::bit_cast<float>(bits)); };
    return std::bit_cast<uint32_t>(flush(real(a) + real(b)));
  }
  if (!in.has("F16x2") && !in.has("BF16x2")) return a + b;
  const HalfFormat format = half_format(in.has("BF16x2"));
  const auto half = [&](int shift) {
    return uint64_t{format.narrow(format.widen(a >> shift) + format.widen(b >> shift))} << shift;
  };
  return half(0) | half(16);
}

/// What an atomic leaves in memory. CAS compares with `a` and stores `b`.
uint64_t updated(const Instruction& in, uint64_t old, uint64_t a, uint64_t b) {
  const uint64_t bias = in.has("S32") || in.has("S64") ? uint64_t{1} << (8 * in.bytes - 1) : 0;
  if (in.has("POPC")) return old + 1;
  if (in.has("ADD")) return atomic_sum(in, old, a);
  if (in.has("MIN")) return std::min(old ^ bias, a ^ bias) ^ bias;
  if (in.has("MAX")) return std::max(old ^ bias, a ^ bias) ^ bias;
  if (in.has("INC")) return old >= a ? 0 : old + 1;
  if (in.has("DEC")) return old == 0 || old > a ? a : old - 1;
  if (in.has("AND")) return old & a;
  if (in.has("OR")) return old | a;
  if (in.has("XOR")) return old ^ a;
  if (in.has("EXCH")) return a;
  return old == a ? b : old;
}

/// The address is the first operand, unless a register for the old value stands before it.
template <Space space>
void atomic(Step& step) {
  const Instruction& in = step.in;
  if (in.bytes > 8) step.unsupported();
  const size_t address = in.operands[0].kind == Operand::address ? 0 : 1;
  const auto source = [&](size_t i) {
    return i < in.operands.size() ? payloads(step, i) : Lanes<Payload>{};
  };
  const auto number = [](const Payload& words) { return uint64_t{words[1]} << 32 | words[0]; };
  const auto a = source(address + 1), b = source(address + 2);
  const auto places =
      locate(step, {space, Intent::update, step.lanes, in.bytes, addresses(step, address, space)});
  Lanes<Payload> results = {};
  for (const int lane : Members{step.lanes}) {
    copy(&results[lane], places[lane], in.bytes);
    const uint64_t old = number(results[lane]),
                   fresh = updated(in, old, number(a[lane]), number(b[lane]));
    std::memcpy(places[lane], &fresh, in.bytes);
    step.grid.writes += fresh != old;
    if (in.has("CAST")) results[lane] = {old == number(a[lane])};
  }
  if (address == 0) return;
  if (in.operands[0].index != zero_register) note_poll(step, places, results);
  put_payloads(step, results);
  if (in.outputs > 0) step.put_predicate(0, all_lanes);
}

void query_space(Step& step) {
  const auto targets = addresses(step, 1, Space::generic);
  const auto inside = [&](uint64_t window) {
    return where([&](int lane) { return (targets[lane] ^ window) >> 32 == 0; });
  };
  const Mask shared = inside(shared_window), local = inside(local_window);
  step.put_predicate(0, step.in.has("S") ? shared : step.in.has("L") ? local : ~shared & ~local);
}

/// cp.async. Lanes whose condition fails get zeros, and with ZFILL the low bits of the address say
/// how many bytes at the end do. The copy may land from now on, so it already races as a write.
void start_copy(Step& step) {
  const int bytes = step.in.bytes;
  const Mask reading = step.lanes & step.condition(0, all_lanes);
  const uint64_t low_bits = step.in.has("ZFILL") ? bytes - 1 : 0;
  const auto given = addresses(step, 1, Space::global);
  Access source{Space::global, Intent::read, reading, bytes,
                each([&](int lane) { return given[lane] & ~low_bits; })};
  Lanes<Payload> data = {};
  if (low_bits != 0)
    source.short_by = each([&](int lane) -> uint8_t { return given[lane] & low_bits; });
  const auto from = locate(step, source);
  for (const int lane : Members{reading})
    copy(&data[lane], from[lane], bytes - source.short_by[lane]);
  CopyGroup& group = step.warp.open_copies;
  group.arrival = std::max(group.arrival, step.warp.clock + step.latency);
  const auto to = locate(step, {Space::shared, Intent::write, step.lanes, bytes,
                                addresses(step, 0, Space::shared), &data});
  for (const int lane : Members{step.lanes})
    group.copies.push_back(
        {static_cast<uint32_t>(to[lane] - step.block.shared.data()), bytes, data[lane]});
}

void commit_copies(Step& step) {
  step.warp.open_copies.scoreboard = step.in.sets;
  step.warp.committed_copies.push_back(std::exchange(step.warp.open_copies, {}));
  step.latency = 0;
}

void await_scoreboard(Step& step) {
  await_copies(step, 1 << step.in.operands[0].index, step.in.operands[1].value);
}

int matrix_count(const Instruction& in) { return in.has("4") ? 4 : in.has("2") ? 2 : 1; }

/// Lane 8 * m + r gives the address of row r of the mth matrix, which has 8 by 8 halves.
Access matrix_rows(const Step& step, size_t operand, Intent intent) {
  if (step.lanes != all_lanes) step.unsupported("only part of the warp takes part");
  const Mask lanes = all_lanes >> (warp_size - 8 * matrix_count(step.in));
  return {Space::shared, intent, lanes, 16, addresses(step, operand, Space::shared)};
}

/// In registers, lane 4 * r + p holds the pth pair of row r.
Words transposed(const Words& matrix) {
  return each([&](int lane) {
    const int row = lane / 4;
    const auto element = [&](int column) {
      return matrix[4 * column + row / 2] >> 16 * (row % 2) & 0xffff;
    };
    return element(lane % 4 * 2 + 1) << 16 | element(lane % 4 * 2);
  });
}

void load_matrices(Step& step) {
  const Access access = matrix_rows(step, 1, Intent::read);
  const auto rows = gather(locate(step, access), access.lanes, access.bytes);
  for (int index = 0; index < matrix_count(step.in); ++index) {
    const Words matrix = each([&](int lane) { return rows[8 * index + lane / 4][lane % 4]; });
    step.put(step.in.has("MT88") ? transposed(matrix) : matrix, index);
  }
}

void store_matrices(Step& step) {
  Access access = matrix_rows(step, 0, Intent::write);
  Lanes<Payload> rows = {};
  for (int index = 0; index < matrix_count(step.in); ++index) {
    const Words matrix =
        step.in.has("MT88") ? transposed(step.bits(1, index)) : step.bits(1, index);
    for (int lane = 0; lane < warp_size; ++lane)
      rows[8 * index + lane / 4][lane % 4] = matrix[lane];
  }
  access.data = &rows;
  const auto places = locate(step, access);
  for (const int lane : Members{access.lanes}) copy(places[lane], &rows[lane], access.bytes);
}

void transpose_matrix(Step& step) { step.put(transposed(step.bits(1))); }

void invalidate_l1(Step& step) { step.block.l1_tag = step.grid.new_l1_tag(); }

constexpr Opcode opcodes[] = {
    {"LDG", load<Space::global>, Class::global, Pipe::none, 2, 2, "$size $cache"},
    {"LD", load<Space::generic>, Class::global, Pipe::none, 2, 2, "$size $cache"},
    {"LDS", load<Space::shared>, Class::shared, Pipe::none, 2, 2, "$size"},
    {"LDL", load<Space::local>, Class::local, Pipe::none, 2, 2, "$size LU"},
    {"STG", store<Space::global>, Class::global, Pipe::none, 2, 2, "$size $cache"},
    {"ST", store<Space::generic>, Class::global, Pipe::none, 2, 2, "$size $cache"},
    {"STS", store<Space::shared>, Class::shared, Pipe::none, 2, 2, "$size"},
    {"STL", store<Space::local>, Class::local, Pipe::none, 2, 2, "$size"},
    {"LDC ULDC", load_constant, Class::other, Pipe::none, 2, 2, "U8 S8 U16 S16 64"},
    {"ATOMG REDG", atomic<Space::global>, Class::global, Pipe::none, 2, 4, "$atomic $cache"},
    {"ATOM RED", atomic<Space::generic>, Class::global, Pipe::none, 2, 4, "$atomic $cache"},
    {"ATOMS", atomic<Space::shared>, Class::shared, Pipe::none, 2, 4, "$atomic"},
    {"QSPC", query_space, Class::other, Pipe::none, 2, 2, "E S L G"},
    {"LDGSTS", start_copy, Class::global, Pipe::none, 2, 2, "$cache 64 128 BYPASS ZFILL"},
    {"LDGDEPBAR", commit_copies, Class::other, Pipe::none, 0, 0},
    {"DEPBAR", await_scoreboard, Class::other, Pipe::none, 2, 2, "LE"},
    {"LDSM", load_matrices, Class::shared, Pipe::none, 2, 2, "16 M88 MT88 2 4"},
    {"STSM", store_matrices, Class::shared, Pipe::none, 2, 2, "16 M88 MT88 2 4"},
    {"MOVM", transpose_matrix, Class::shuffle, Pipe::memory, 2, 2, "16 MT88"},
    {"CCTL", invalidate_l1, Class::other, Pipe::none, 0, 0, "IVALL"},
};

}  // namespace

std::span<const Opcode> memory_opcodes() { return opcodes; }

void await_copies(Step& step, Mask which, size_t pending) {
  Warp& warp = step.warp;
  const auto chosen = [&](const CopyGroup& group) { return contains(which, group.scoreboard); };
  // Copies complete in order, so older groups on other scoreboards arrive too.
  for (size_t left = std::ranges::count_if(warp.committed_copies, chosen); left > pending;) {
    const CopyGroup& group = warp.committed_copies.front();
    for (const auto& [offset, bytes, data] : group.copies) {
      char* place = &step.block.shared[offset];
      step.block.races.write(offset, bytes, warp.index, step.place(),
                             std::memcmp(place, &data, bytes) == 0);
      copy(place, &data, bytes);
    }
    warp.clock = std::max(warp.clock, group.arrival);
    left -= chosen(group);
    warp.committed_copies.pop_front();
  }
}

}  // namespace sass
