// Tile, block and grid sizes in PPCG's syntax. Each list goes from the outermost dimension in.

#include <fmt/format.h>

#include <algorithm>

#include "codegen/polyhedral/generate.hpp"
#include "codegen/polyhedral/isl.hpp"
#include "codegen/polyhedral/tuning.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

constexpr auto size_kinds = std::to_array<std::string_view>({"tile", "block", "grid"});

std::vector<size_t> dimensions_with(const KernelPlan& kernel, std::string_view what) {
  std::vector<size_t> dimensions;
  for (size_t d = 0; d < kernel.dimensions.size(); ++d) {
    if (size_parameter(kernel, what, d)) dimensions.push_back(d);
  }
  return dimensions;
}

/// As in PPCG, sizes past the kernel's dimensions are ignored.
void read_sizes(const KernelPlan& kernel, const isl::set& sizes, Config& config) {
  const std::string what = isl_set_get_tuple_name(sizes.get());
  if (!sizes.is_singleton())
    throw InputError("--sizes: kernel {} is given more than one {}", kernel.number, what);
  const std::vector<size_t> dimensions = dimensions_with(kernel, what);
  for (size_t i = 0; i < std::min(rank(sizes), dimensions.size()); ++i) {
    int64_t size = sizes.dim_max_val(static_cast<int>(i)).min(INT64_MAX).num_si();
    if (size < 1)
      throw InputError("--sizes: kernel {} has a {} size below one", kernel.number, what);
    if (what == "grid" && size >= grid_limit(kernel.axis(dimensions[i]))) size = 0;
    config[size_parameter(kernel, what, dimensions[i]).value()] = size;
  }
  // Teams have no tiles.
  if (what == "tile" && !dimensions.empty() && !kernel.team_body.is_empty())
    config[kernel_parameter(kernel, "lanes")] = 1;
}

/// Also as in PPCG, a block is no larger than its tile.
void shrink_blocks(const KernelPlan& kernel, Config& config) {
  for (const size_t d : dimensions_with(kernel, "block")) {
    const auto block = config.find(size_parameter(kernel, "block", d).value());
    const auto tile = config.find(size_parameter(kernel, "tile", d).value());
    if (block != config.end() && tile != config.end())
      block->second = std::min(block->second, tile->second);
  }
}

}  // namespace

Config parse_ppcg_sizes(const std::vector<Nest>& nests, const std::string& text) {
  const IslContext context;
  isl::union_map all;
  try {
    all = isl::union_map(context.get(), text);
  } catch (const isl::exception&) {
    throw InputError(
        "--sizes: '{}' is not a map such as '{{ kernel[0]->tile[64,64]; kernel[0]->block[16,16] "
        "}}'",
        text);
  }
  size_t kernels = 0;
  for (const Nest& nest : nests) {
    for (size_t choice = 0; choice < nest.schedules(); ++choice)
      kernels += nest.under(choice).kernels.size();
  }
  const auto kernels_in = [&](size_t first, size_t end) {
    return isl::union_set(context.get(), fmt::format("{{ kernel[i] : {} <= i < {} }}", first, end));
  };
  all.foreach_map([&](const isl::map& map) {
    if (!map.has_range_tuple_id() ||
        std::ranges::count(size_kinds, map.range_tuple_id().name()) == 0 ||
        isl::union_map(map).intersect_domain(kernels_in(0, kernels)).is_empty()) {
      throw InputError(
          "--sizes: each entry must map one of kernel[0] to kernel[{}] to tile, block or grid",
          kernels - 1);
    }
  });
  Config config;
  for (size_t region = 0; region < nests.size(); ++region) {
    // The first schedule that has one of the kernels is the one that is meant.
    for (size_t choice = 0; choice < nests[region].schedules(); ++choice) {
      const size_t before = config.size();
      for (const KernelPlan& kernel : nests[region].under(choice).kernels) {
        kernels_in(kernel.number, kernel.number + 1)
            .apply(all)
            .foreach_set([&](const isl::set& sizes) { read_sizes(kernel, sizes, config); });
        shrink_blocks(kernel, config);
      }
      if (config.size() == before || nests[region].schedules() == 1) continue;
      config[schedule_parameter(region)] = static_cast<int64_t>(choice);
      break;
    }
  }
  return config;
}

std::string print_ppcg_sizes(const std::vector<Nest>& nests, const Config& config) {
  std::vector<std::string> entries;
  for (const Nest* nest : scheduled(nests, config)) {
    for (const KernelPlan& kernel : nest->kernels) {
      const bool teams = kernel_config(*nest, kernel, config, Language::cuda).lanes > 1;
      for (const std::string_view what : size_kinds) {
        if (teams && what == "tile") continue;
        const auto sizes = map_to_vector(dimensions_with(kernel, what), [&](size_t d) {
          const int64_t size = integer_of(config, size_parameter(kernel, what, d).value());
          return size > 0 ? size : grid_limit(kernel.axis(d));
        });
        if (!sizes.empty())
          entries.push_back(
              fmt::format("kernel[{}] -> {}[{}]", kernel.number, what, fmt::join(sizes, ", ")));
      }
    }
  }
  return "{ " + join(entries, "; ") + " }";
}

}  // namespace warptune::codegen::polyhedral
