#include "codegen/sortnet/shape.hpp"

#include <algorithm>

#include "codegen/module.hpp"
#include "codegen/sortnet/defaults.hpp"
#include "core/text.hpp"

namespace warptune::codegen::sortnet {
namespace {

constexpr int warp_size = 32;
/// Short tiles are packed into blocks of this many threads, with at most this much shared memory.
constexpr int packed_threads = 128;
constexpr int64_t packed_shared_bytes = 16384;
/// For the few indices that some kernels share.
constexpr int64_t other_shared_bytes = 64;

Expr name(const char* parameter) { return Expr::name(parameter); }

int even_divisor(int keys, int64_t most) {
  int rows = static_cast<int>(std::clamp<int64_t>(most, 2, keys));
  while (rows % 2 != 0 || keys % rows != 0) --rows;
  return rows;
}

Tile packed(const Shape& shape, int lanes, int keys, int warps) {
  Tile tile{lanes, keys, warps, 1, shape.sort.shared_rows};
  while (tile.block_threads() < packed_threads || tile.block_threads() % warp_size != 0)
    ++tile.per_block;
  const int64_t row_bytes = int64_t{tile.per_block} * warps * (lanes + 1) * shape.kind.item_bytes();
  tile.shared_rows = even_divisor(
      keys, tile.per_block == 1
                ? tile.shared_rows
                : std::min<int64_t>(tile.shared_rows, packed_shared_bytes / row_bytes));
  return tile;
}

/// Each has `step` times the capacity of the one before, or less.
std::vector<Tile> classes_of(const Shape& shape, int step) {
  const Tile& whole = shape.sort;
  std::vector<Tile> all;
  for (int keys = 2; keys < whole.keys; keys *= 2) all.push_back(packed(shape, 1, keys, 1));
  for (int lanes = 1; lanes < whole.lanes; lanes *= 2)
    all.push_back(packed(shape, lanes, whole.keys, 1));
  for (int warps = 1; warps < whole.warps; warps *= 2)
    all.push_back(packed(shape, whole.lanes, whole.keys, warps));
  std::vector<Tile> classes = {packed(shape, whole.lanes, whole.keys, whole.warps)};
  for (size_t i = all.size(); i-- > 0;) {
    if (all[i].capacity() * step <= classes.front().capacity() || step == 2)
      classes.insert(classes.begin(), all[i]);
  }
  return classes;
}

void add_tile_parameters(SpaceDefinition& space, const SortKind& kind, const Limits& limits) {
  const int64_t keys = kind.slab_rows();
  const std::vector<int64_t> even = {2, 4, 6, 8, 12, 16, 24, 32};
  append(space.parameters,
         {integer_parameter(
              "lanes",
              kind.slab_order ? std::vector{SortKind::slab_lanes} : powers_of_two(4, warp_size),
              warp_size),
          integer_parameter("warps", {1, 2, 3, 4, 6, 8, 12, 16, 24, 32}, 8, 32),
          integer_parameter("keys_per_thread", kind.slab_order ? std::vector{keys} : even, keys),
          integer_parameter("sort_rows", powers_of_two(2, 32), 16),
          integer_parameter("clean_rows", powers_of_two(2, 32), 16)});
  const Expr threads = name("lanes") * name("warps");
  // Shuffles name all the lanes of a hardware warp.
  append(space.constraints, {eq(Expr::apply(Op::modulo, {threads, warp_size}), 0),
                             le(threads, limits.threads_per_block),
                             le(name("keys_per_thread") * kind.item_bytes(), 256)});
  for (const char* rows : {"sort_rows", "clean_rows"}) {
    // One more item in each row of a slab avoids bank conflicts in the transpose.
    space.constraints.push_back(
        le((threads + name("warps")) * min(name(rows), name("keys_per_thread")) * kind.item_bytes(),
           limits.shared_bytes - other_shared_bytes));
  }
  add_register_limit(space, "registers", max(threads, packed_threads), limits);
  const bool cuda = limits.registers_per_block > 0;
  append(
      space.parameters,
      {integer_parameter("resident_warps",
                         cuda ? std::vector<int64_t>{0, 16, 32, 48} : std::vector<int64_t>{0},
                         cuda ? 16 : 0, 64),
       integer_parameter("shared_least",
                         cuda ? std::vector<int64_t>{0, 16384} : std::vector<int64_t>{0}, 0, 16384),
       integer_parameter("shared_quantum",
                         cuda ? std::vector<int64_t>{1, 1024} : std::vector<int64_t>{1}, 1, 1024),
       integer_parameter(dependent_launch_parameter,
                         cuda ? std::vector<int64_t>{0, 1} : std::vector<int64_t>{0}, cuda ? 1 : 0,
                         1),
       integer_parameter("merging_warps_least", {1, 4}, 1, 32),
       integer_parameter("merging_warps_multiple", {1, 2, 4}, 1, 32),
       integer_parameter("vectors", {0, 1}, 1), integer_parameter("transpose", {0, 1}, 1),
       integer_parameter("class_step", {2, 4}, kind.extent == Extent::ragged ? 4 : 2)});
}

void add_merge_parameters(SpaceDefinition& space, const SortKind& kind, const Limits& limits) {
  const std::vector<int64_t> scales = kind.item_bytes() > 8 ? std::vector<int64_t>{1, 2, 3, 4}
                                                            : std::vector<int64_t>{1, 2, 3, 4, 5};
  space.parameters.push_back(integer_parameter("cluster", powers_of_two(1, 8), 8));
  for (const std::string merge : {"flip", "half"}) {
    space.parameters.push_back(integer_parameter(merge + "_scale", scales, 3));
    if (kind.extent == Extent::ragged) continue;
    space.parameters.push_back(integer_parameter(merge + "_scale_least", {1, 2, 3}, 1));
    space.parameters.push_back(integer_parameter(merge + "_warps", powers_of_two(1, 16), 4));
    space.constraints.push_back(
        le(Expr::name(merge + "_scale_least"), Expr::name(merge + "_scale")));
    space.constraints.push_back(
        le(Expr::name(merge + "_warps") * warp_size, limits.threads_per_block));
  }
  if (kind.extent == Extent::ragged) return;
  const std::vector<std::string>& paths = names_of<Path>();
  append(space.parameters, {{"path", {paths.begin(), paths.end()}, name_of(Path::merge_path)},
                            integer_parameter("fan_in", powers_of_two(2, 32), 16),
                            integer_parameter("probes", powers_of_two(4, 64), 16),
                            integer_parameter("partial_blocks", {0, 1}, 0),
                            integer_parameter("fractional_merges", {0, 1}, 0)});
}

}  // namespace

SpaceDefinition sort_space(const SortKind& kind, int64_t length, int64_t total,
                           const Limits& limits) {
  SpaceDefinition space;
  add_tile_parameters(space, kind, limits);
  add_merge_parameters(space, kind, limits);
  const std::vector<RangeConfig> ranges = default_configs(kind);
  const Config& usual = std::ranges::find_if(ranges, [&](const RangeConfig& range) {
                          return length <= range.longest && total <= range.max_total;
                        })->config;
  for (Parameter& parameter : space.parameters) {
    if (usual.contains(parameter.name)) parameter.preferred = usual.at(parameter.name);
  }
  return space;
}

Shape shape_of(const SortKind& kind, const Config& config) {
  const auto value = [&](const std::string& parameter) {
    return config.contains(parameter) ? static_cast<int>(integer_of(config, parameter)) : 1;
  };
  const auto tile = [&](const char* rows) {
    return Tile{value("lanes"), value("keys_per_thread"), value("warps"), 1,
                even_divisor(value("keys_per_thread"), value(rows))};
  };
  const auto merge = [&](const std::string& which) {
    return MergeShape{value(which + "_scale_least"), value(which + "_scale"),
                      warp_size * value(which + "_warps")};
  };
  Shape shape{kind,
              config.contains("path") ? enum_named<Path>(to_text(config.at("path"))).value()
                                      : Path::cluster,
              tile("sort_rows"),
              tile("clean_rows"),
              {},
              value("merging_warps_least"),
              value("merging_warps_multiple"),
              merge("flip"),
              merge("half"),
              value("fan_in"),
              value("probes"),
              value("cluster"),
              value("vectors") != 0,
              value("transpose") != 0 && !kind.slab_order,
              value("partial_blocks") != 0,
              value("fractional_merges") != 0,
              value("shared_least"),
              value("shared_quantum"),
              value("registers"),
              value("resident_warps")};
  if (!shape.sort.halves_evenly()) shape.flip.least = shape.half.least = 1;
  shape.classes = classes_of(shape, value("class_step"));
  return shape;
}

}  // namespace warptune::codegen::sortnet
