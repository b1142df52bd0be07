#include "codegen/sortnet/defaults.hpp"

#include "codegen/sortnet/shape.hpp"

namespace warptune::codegen::sortnet {
namespace {

struct Row {
  int64_t longest;
  int64_t keys_per_thread;
  int64_t warps;
  Path path = Path::merge_path;
  int64_t fan_in = 16;
};

std::vector<Row> rows_for(const SortKind& kind) {
  const int64_t keys = kind.slab_rows();
  if (kind.extent == Extent::ragged) return {{max_keys, keys, 8}};
  if (kind.extent == Extent::rows) return {{256, 4, 8}, {max_keys, keys, 8}};
  return {{16384, 4, 8, Path::rank},
          {262144, std::min<int64_t>(8, keys), 8, Path::rank, 8},
          {max_keys, keys, 8}};
}

}  // namespace

std::vector<RangeConfig> default_configs(const SortKind& kind) {
  std::vector<RangeConfig> configs;
  for (const Row& row : rows_for(kind)) {
    const int64_t keys = kind.slab_order ? kind.slab_rows() : row.keys_per_thread;
    configs.push_back({row.longest,
                       {{"keys_per_thread", keys},
                        {"warps", row.warps},
                        {"transpose", int64_t{keys > 4 || kind.paired()}},
                        {"path", name_of(row.path)},
                        {"fan_in", row.fan_in}}});
  }
  return configs;
}

}  // namespace warptune::codegen::sortnet
