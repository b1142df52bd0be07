#include "codegen/polyhedral/drop_in.hpp"

#include <algorithm>

#include "codegen/c_expr.hpp"
#include "codegen/dialect.hpp"
#include "codegen/host/launcher.hpp"
#include "codegen/polyhedral/operands.hpp"
#include "codegen/polyhedral/statement_printer.hpp"
#include "codegen/polyhedral/tuning.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

Launcher launcher_for(const Nest& nest, const Plan& plan, const std::string& name) {
  Launcher launcher{name, {}, {}, nest.size_names(), plan, nest.narrow};
  for (const Array& array : nest.arrays) {
    if (array.in_memory) launcher.buffers.push_back(nest.name(array));
  }
  for (const int64_t datum : nest.data)
    launcher.data.emplace_back(nest.variable(datum).name, nest.variable(datum).type.scalar);
  return launcher;
}

/// Rows of `wt_operand`, in codegen/runtime/operands.inc: first the buffers, then what is passed
/// by value, which no buffer may overwrite either.
std::vector<std::string> operand_table(const Scop& scop, const Nest& nest) {
  std::vector<std::string> rows;
  for (const Array& array : nest.arrays) {
    if (!array.in_memory) continue;
    rows.push_back(fmt::format(
        "{{(char *){}, {}, {}, {}, {}, {}, {}, {}}},  // {}",
        array.temporary ? "0" : operand_address(nest, array.variable),
        scop.bytes_of(nest.variable(array.variable).type), c_text(array.elements()),
        c_text(array.accessed.first), c_text(array.accessed.end), c_text(array.modified.first),
        c_text(array.modified.end), c_text(array.needs_upload), nest.name(array)));
  }
  for (const std::vector<int64_t>& scalars : {nest.sizes, nest.data}) {
    for (const int64_t scalar : scalars) {
      rows.push_back(
          fmt::format("{{(char *){}, {}, 1, 0, 1, 0, 0, 0}},  // {}", operand_address(nest, scalar),
                      scop.bytes_of(nest.variable(scalar).type), nest.variable(scalar).name));
    }
  }
  return rows;
}

void print_region(const Scop& scop, const Nest& nest, const Launcher& launcher,
                  const std::string& function, Language language, Writer& out) {
  std::vector<std::string> arguments;
  if (language == Language::cuda) arguments = {"0"};
  if (language == Language::opencl) arguments = {"wt_device.queue", "wt_device.programs"};
  if (language == Language::glsl) arguments = {"wt_device.commands", "&wt_device_pipelines"};
  for (size_t i = 0; i < launcher.buffers.size(); ++i) {
    arguments.push_back(
        fmt::format("wt_buffers[{}]{}", i, language == Language::glsl ? ".address" : ""));
  }
  for (const auto& datum : launcher.data) arguments.push_back(datum.first);
  append(arguments, launcher.sizes);
  const std::vector<std::string> table = operand_table(scop, nest);
  out.blank();
  out.text(comment(
      fmt::format("The region at line {}. Returns zero if the original loops must run instead.",
                  nest.region->line)));
  out.block(
      fmt::format("{}int {}(void *const *wt_operands)",
                  language == Language::cuda ? "extern \"C\" " : "", function),
      [&] {
        out.text("if (!wt_may_offload()) return 0;");
        print_entry(nest, out);
        if (language == Language::glsl) {
          out.line(R"(if (!({})) return wt_decline("it needs 64-bit indices");)",
                   c_text(nest.narrow));
        }
        out.line("const wt_operand wt_table[] = {{\n    {}\n}};", join(table, "\n    "));
        out.line("if (wt_overlap(wt_table, {})) return wt_decline(\"its arrays overlap\");",
                 table.size());
        out.line("wt_buffer wt_buffers[{}];", launcher.buffers.size());
        out.line(
            "const int wt_launched = wt_begin(wt_table, wt_buffers, {}) &&\n    WT_OK({}({}));",
            launcher.buffers.size(), launcher.name, join(arguments));
        out.line("return wt_end(wt_table, wt_buffers, {}, wt_launched);", launcher.buffers.size());
      });
}

/// The copies of the program's other sources give way to the originals if both are linked.
void weaken_copies(const Scop& scop, std::vector<File>& files) {
  for (size_t i = 1; i < files.size(); ++i) {
    for (const std::string& symbol : scop.files[i].symbols)
      files[i].text += "\n#pragma weak " + symbol;
    if (!scop.files[i].symbols.empty()) files[i].text += "\n";
  }
}

}  // namespace

std::vector<File> drop_in_files(const Scop& scop, const std::vector<Nest>& nests,
                                const Variant& variant, const std::string& name) {
  const Module& module = variant.module;
  std::vector<Launcher> launchers;
  std::vector<Edit> calls;
  Writer regions;
  regions.blank();
  if (is_embedded(module.language) &&
      std::ranges::any_of(nests, [](const Nest& n) { return !n.inspections.empty(); })) {
    regions.text("#include <math.h>\n#include <stdlib.h>");
    regions.text(print_records(scop, dialect_of(Language::c)));
  }
  regions.text(runtime_text("operands.inc"));
  regions.blank();
  if (module.language == Language::glsl) regions.text(runtime_text("vulkan_device.inc"));
  regions.text(runtime_text(name_of(module.language) + "_region.inc"));
  if (module.language != Language::c) regions.text("\n" + runtime_text("transfers.inc"));
  for (size_t i = 0; i < nests.size(); ++i) {
    const Nest& nest = *scheduled(nests, module.config)[i];
    const std::string function = fmt::format("warptune_{}_region{}", identifier(name), i);
    launchers.push_back(launcher_for(nest, variant.region_plans[i], fmt::format("wt_launch{}", i)));
    calls.push_back(call_in_place_of(nest, function));
    print_region(scop, nest, launchers.back(), function, module.language, regions);
  }
  std::vector<File> files = scop.folder(calls);
  weaken_copies(scop, files);
  files[0].text.insert(
      0, comment(fmt::format("{} with its loop nests offloaded, generated by warptune {}.",
                             files[0].path, WARPTUNE_VERSION)));
  std::string device_file = name + "_device" + host_extension(module.language);
  while (std::ranges::count(files, device_file, &File::path) > 0) device_file.insert(0, "_");
  files.push_back({device_file, host_source(module, launchers) + regions.str()});
  if (module.language == Language::glsl)
    files.push_back({device_file + "omp", device_source(module, IndexWidth::open)});
  return files;
}

}  // namespace warptune::codegen::polyhedral
