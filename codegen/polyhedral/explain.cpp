#include <algorithm>

#include "codegen/polyhedral/generate.hpp"
#include "codegen/polyhedral/tuning.hpp"
#include "codegen/writer.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

std::string describe_dimension(const KernelPlan& kernel, const KernelConfig& config, size_t d) {
  const std::string& meaning = kernel.dimensions[d].meaning;
  if (d >= kernel.parallel)
    return fmt::format("sequential {}: tiles of {}", meaning, config.tile[d]);
  if (d < kernel.first_threaded())
    return fmt::format("parallel {}: a loop in each block, as a grid has three axes", meaning);
  if (config.lanes > 1) {
    return fmt::format("parallel {}: axis {}, {} to a block", meaning, "xyz"[kernel.axis(d)],
                       config.threads[d]);
  }
  return fmt::format("parallel {}: axis {}, tiles of {} on {} threads", meaning,
                     "xyz"[config.thread_axis(kernel.axis(d))], config.tile[d], config.threads[d]);
}

std::string describe_homes(const Nest& nest, const KernelPlan& kernel, const KernelConfig& config,
                           const Array& array) {
  std::set<std::string> homes;
  for (size_t i = 0; kernel.overlap && i < kernel.overlap->pairs.size(); ++i) {
    if (&nest.arrays[kernel.overlap->pairs[i].array] == &array) return "shared memory, with a halo";
  }
  const auto note_home = [&](const Node& access) {
    if (access.kind != Kind::access || access.value != array.variable) return;
    const auto holds = [&](const Group* group) {
      return std::ranges::count(group->references, &access) > 0;
    };
    const auto shared = std::ranges::find_if(config.shared_groups, holds);
    if (shared == config.shared_groups.end()) {
      const char* own = config.lanes > 1 ? "shared memory" : "registers";
      homes.insert(std::ranges::any_of(config.private_groups, holds) ? own : "global memory");
      return;
    }
    const auto extents = box_extents(**shared, {config.tile.begin(), config.tile.end()});
    homes.insert("shared memory, " + join(map_to_vector(extents, std::mem_fn(&Expr::text)), " x "));
  };
  for (const size_t statement : kernel.statements)
    walk(*nest.statements[statement].code, note_home);
  return join({homes.begin(), homes.end()}, "; ");
}

void explain_kernel(const Nest& nest, const KernelPlan& kernel, const KernelConfig& config,
                    Writer& out) {
  std::set<int64_t> lines;
  for (const size_t statement : kernel.statements)
    lines.insert(nest.statements[statement].code->line);
  out.line("  kernel {}: line{} {}", kernel.number, lines.size() > 1 ? "s" : "",
           join(map_to_vector(lines, [](int64_t line) { return std::to_string(line); })));
  if (kernel.host_depth > 0) {
    out.line("    launched from {} sequential loop{} on the host", kernel.host_depth,
             kernel.host_depth > 1 ? "s" : "");
  }
  if (kernel.overlap) out.line("    {} steps of the outer loop to a launch", config.steps);
  const bool teams = config.lanes > 1;
  if (kernel.parallel == 0 && !teams) out.text("    nothing is parallel: one thread");
  for (size_t d = 0; d < (teams ? kernel.parallel : kernel.dimensions.size()); ++d)
    out.line("    {}", describe_dimension(kernel, config, d));
  if (teams) {
    out.line("    {} lanes share the inner loops of {}", config.lanes,
             kernel.parallel == 0 ? "one block" : "each point");
  }
  for (const Array& array : nest.arrays) {
    const std::string homes = describe_homes(nest, kernel, config, array);
    if (!homes.empty()) out.line("    {}: {}", nest.name(array), homes);
  }
}

std::string describe_transfers(const Array& array) {
  if (array.temporary) return "a temporary on the device";
  const std::optional<int64_t> upload = array.needs_upload.constant();
  if (!array.written) return "copied in";
  if (upload) return *upload != 0 ? "copied in and out" : "copied out";
  return "copied out, and in if " + array.needs_upload.text();
}

}  // namespace

std::string explain(const Scop& scop, const std::vector<Nest>& nests, const Config& config) {
  Writer out;
  for (size_t region = 0; region < nests.size(); ++region) {
    const Nest& nest = *scheduled(nests, config)[region];
    out.line("{}:{}: a region with the sizes: {}", scop.files[0].name, nest.region->line,
             nest.size_names().empty() ? "none" : join(nest.size_names()));
    for (size_t i = 0; i < nests[region].schedules() && nests[region].schedules() > 1; ++i) {
      const Nest& other = nests[region].under(i);
      out.line("  {}={}{}: {}", schedule_parameter(region), i, &other == &nest ? " (in use)" : "",
               other.recipe);
    }
    for (const KernelPlan& kernel : nest.kernels)
      explain_kernel(nest, kernel, kernel_config(nest, kernel, config, Language::cuda), out);
    out.text("  arrays:");
    for (const Array& array : nest.arrays) {
      if (array.in_memory) out.line("    {}: {}", nest.name(array), describe_transfers(array));
    }
    if (!nest.obstacles.empty())
      out.text("  loops of the source that are not parallel as written:");
    for (const std::string& obstacle : nest.obstacles) out.line("    {}", obstacle);
    if (!nest.assumptions.empty()) out.text("  the original loops run instead unless:");
    for (const Assumption& assumption : nest.assumptions)
      out.line("    {}: {}", assumption.reason, assumption.condition.text());
  }
  return out.str();
}

}  // namespace warptune::codegen::polyhedral
