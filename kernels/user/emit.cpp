#include "kernels/user/emit.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace warptune::kernels::user {
namespace {

std::string describe_plan(const std::string& verb, const Plan& plan, const Program& program) {
  std::string text;
  for (const Step& step : plan) {
    if (const auto* loop = std::get_if<Loop>(&step.action)) {
      text +=
          describe_plan(fmt::format("{}, {} times,", verb, loop->condition.operands().at(1).text()),
                        loop->body, program);
      continue;
    }
    const auto& launch = std::get<Launch>(step.action);
    const Kernel& kernel = program.kernels[launch.kernel];
    text += fmt::format("{} {}: {} blocks of {} threads", verb, kernel.name,
                        join(map_to_vector(launch.grid, std::mem_fn(&Expr::text)), " x "),
                        fmt::join(kernel.block, " x "));
    text +=
        kernel.dynamic_shared_bytes > 0
            ? fmt::format(", with {} bytes of dynamic shared memory\n", kernel.dynamic_shared_bytes)
            : "\n";
  }
  return text;
}

}  // namespace

std::string describe_variant(const std::string& title, const Program& program) {
  const UserCode& user = program.user.value();
  if (user.host)
    return fmt::format("{}\nBuild: {}\nRun: {}\n", title, join(user.host->build, " "),
                       join(user.host->run, " "));
  std::vector<std::string> options = user.options;
  std::erase_if(options, [](const std::string& option) { return option.starts_with("-I"); });
  return title + "\n" + (options.empty() ? "" : "Compile with " + join(options, " ") + "\n") +
         describe_plan("First launch", user.before, program) +
         describe_plan("Launch", program.plan, program) +
         describe_plan("Then launch", user.after, program);
}

Emitted emit_tuned(const Code& code, const Scope& scope, const Program& program,
                   const std::string& name, const std::string& description) {
  const bool cuda = scope.spec().language == Language::cuda;
  std::string text;
  for (const std::string& line :
       split(replace_all(replace_all(description, "\\", "/"), "\r", " "), '\n'))
    text += "// " + line + "\n";
  text += "\n" + with_macros(code.source.flattened(), macros_of(code, scope));
  if (cuda) {
    const auto addresses = map_to_vector(
        program.kernels, [](const Kernel& kernel) { return "(const void*)&" + kernel.name; });
    text += fmt::format(
        "\n#ifndef __CUDACC_RTC__\n// For cudaLaunchKernel: the timed kernels, then any others.\n"
        "extern const void* const {}_kernels[] = {{{}}};\n#endif\n",
        identifier(name), join(addresses));
  }
  std::vector<std::string> inputs = map_to_vector(code.source.files(), std::mem_fn(&File::path));
  inputs.push_back(scope.spec().path);
  return {{{name + (cuda ? ".cu" : ".cl"), text}}, program.kernels.size(), inputs};
}

}  // namespace warptune::kernels::user
