// These configs were chosen by their counts and modelled times on the interpreter, for an H100.

#include "codegen/sortnet/defaults.hpp"

#include <algorithm>

#include "codegen/sortnet/shape.hpp"
#include "core/text.hpp"

namespace warptune::codegen::sortnet {
namespace {

constexpr int64_t lanes = SortKind::slab_lanes;
/// One vector of 32-bit keys.
constexpr int64_t few_keys = 4;
constexpr int64_t usual_warps = 8;
constexpr int64_t rank_fan_in = 8;
constexpr int64_t busy_threads = 65536;

struct Row {
  int64_t longest;
  int64_t keys_per_thread;
  int64_t warps;
  Path path = Path::merge_path;
  int64_t max_total = max_keys;
};

/// One array cannot fill the device, so the time goes to the chain of its passes. Ranking takes
/// three levels in a pass, but its work grows faster than that of the merge path.
std::vector<Row> rows_for_an_array(int64_t keys) {
  const int64_t fewer = std::max(few_keys, keys / 2);
  const auto tile = [](int64_t keys_per_thread) { return keys_per_thread * lanes * usual_warps; };
  const int64_t two_passes = rank_fan_in * rank_fan_in;
  return {{tile(few_keys), few_keys, usual_warps},
          {tile(keys), keys, usual_warps},
          {tile(fewer) * two_passes, fewer, usual_warps, Path::rank},
          {tile(keys) * two_passes, keys, usual_warps, Path::rank},
          {max_keys, keys, usual_warps}};
}

/// Few rows are sorted as one array is, until their threads fill the device.
std::vector<Row> rows_for_few_segments(int64_t keys) {
  std::vector<Row> rows = rows_for_an_array(keys);
  rows.pop_back();
  for (Row& row : rows) row.max_total = row.path == Path::rank ? row.longest : keys * busy_threads;
  return rows;
}

/// Many rows fill the device, so the time goes to instructions. A step within a thread takes a
/// third of those of a step across lanes. Tiles of three quarters serve lengths between the powers
/// of two.
std::vector<Row> rows_for_many_segments(int64_t keys) {
  const int64_t many = 2 * keys;
  const int64_t warps = std::min<int64_t>(usual_warps, 4096 / (many * lanes));
  const int64_t tile = many * lanes * warps;
  return {{lanes, few_keys, usual_warps},      {tile / 4, many, warps},
          {tile * 3 / 8, many * 3 / 4, warps}, {tile / 2, many, warps},
          {tile * 3 / 4, many * 3 / 4, warps}, {max_keys, many, warps}};
}

}  // namespace

std::vector<RangeConfig> default_configs(const SortKind& kind) {
  const int64_t keys = kind.slab_rows();
  // Slab order fixes a thread's keys, and ragged segments need every size of tile at once.
  std::vector<Row> rows = {{max_keys, keys, usual_warps}};
  if (!kind.slab_order && kind.extent == Extent::array) rows = rows_for_an_array(keys);
  if (!kind.slab_order && kind.extent == Extent::rows) {
    rows = rows_for_few_segments(keys);
    append(rows, rows_for_many_segments(keys));
  }
  std::vector<RangeConfig> configs;
  for (const Row& row : rows) {
    if (!configs.empty() && row.longest == configs.back().longest &&
        row.max_total == configs.back().max_total)
      continue;
    configs.push_back({row.longest,
                       {{"keys_per_thread", row.keys_per_thread},
                        {"warps", row.warps},
                        {"sort_rows", keys},
                        {"clean_rows", keys},
                        {"transpose", int64_t{row.keys_per_thread > few_keys || kind.paired()}},
                        {"path", name_of(row.path)},
                        {"fan_in", rank_fan_in}},
                       row.max_total});
  }
  return configs;
}

}  // namespace warptune::codegen::sortnet
