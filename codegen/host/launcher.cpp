#include "codegen/host/launcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "codegen/c_expr.hpp"
#include "codegen/dialect.hpp"
#include "codegen/spirv.hpp"
#include "codegen/writer.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune {
std::string_view embedded_runtime(std::string_view name);
}

namespace warptune::codegen {
namespace {

class LauncherPrinter {
 public:
  LauncherPrinter(const Module& module, const Launcher& launcher, Writer& out)
      : module_(module), launcher_(launcher), out_(out) {}

  void print() {
    out_.blank();
    switch (module_.language) {
      case Language::cuda: print_cuda(); break;
      case Language::opencl: print_opencl(); break;
      case Language::glsl: print_vulkan(); break;
      case Language::c:
        out_.block(head("int", launcher_.name, {}, "void *"), [&] { print_body("0"); });
        break;
    }
  }

 private:
  std::string head(std::string_view result, std::string_view name,
                   std::vector<std::string> parameters, const std::string& buffer_type) const {
    for (const std::string& buffer : launcher_.buffers) parameters.push_back(buffer_type + buffer);
    for (const auto& [datum, type] : launcher_.data) {
      parameters.push_back(dialect_of(Language::c).type(type) + " " + datum);
    }
    for (const std::string& size : launcher_.sizes) parameters.push_back("long long " + size);
    return fmt::format("static {} {}({})", result, name, join(parameters));
  }

  void print_body(std::string_view success) {
    for (const std::string& size : launcher_.sizes) out_.line("(void){};", size);
    print_plan(launcher_.plan, "long long", out_, [&](const Launch& launch) { print(launch); });
    out_.line("return {};", success);
  }

  /// A call of one of this launcher's own functions.
  std::string call(const std::string& function, const std::string& first) const {
    std::vector<std::string> arguments = {first};
    append(arguments, launcher_.buffers);
    for (const auto& datum : launcher_.data) arguments.push_back(datum.first);
    append(arguments, launcher_.sizes);
    return fmt::format("{}({})", function, join(arguments));
  }

  void print_cuda() {
    const std::string indexed = launcher_.name + "_indexed";
    out_.text("template <typename index_t>");
    out_.block(head("cudaError_t", indexed, {"cudaStream_t wt_stream"}, "void *"),
               [&] { print_body("cudaSuccess"); });
    out_.blank();
    const std::string enqueue = launcher_.name + (module_.graph ? "_enqueue" : "");
    out_.block(head("inline cudaError_t", enqueue, {"cudaStream_t wt_stream"}, "void *"), [&] {
      const std::optional<int64_t> narrow = launcher_.narrow.constant();
      const std::string narrow_call = call(indexed + "<int>", "wt_stream");
      if (!narrow) out_.line("if ({}) return {};", c_text(launcher_.narrow), narrow_call);
      out_.line("return {};",
                narrow.value_or(0) != 0 ? narrow_call : call(indexed + "<long long>", "wt_stream"));
    });
    if (!module_.graph) return;
    out_.blank();
    out_.block(
        head("inline cudaError_t", launcher_.name, {"cudaStream_t wt_stream"}, "void *"), [&] {
          out_.line("static thread_local wt_graph<{}> wt_kept;",
                    launcher_.buffers.size() + launcher_.data.size() + launcher_.sizes.size());
          out_.line("return {};", call("wt_replay", "&wt_kept, " + enqueue + ", wt_stream"));
        });
  }

  void print_opencl() {
    const std::string enqueue = launcher_.name + "_enqueue";
    out_.block(head("cl_int", enqueue, {"wt_kernels *wt_set"}, "cl_mem "),
               [&] { print_body("CL_SUCCESS"); });
    out_.blank();
    out_.block(head("cl_int", launcher_.name,
                    {"cl_command_queue wt_queue", "cl_program wt_programs[2]"}, "cl_mem "),
               [&] {
                 out_.text("wt_kernels wt_set;");
                 out_.line("cl_int wt_error = wt_open(&wt_set, wt_queue, wt_programs, {});",
                           c_text(launcher_.narrow));
                 out_.line("if (wt_error == CL_SUCCESS) wt_error = {};", call(enqueue, "&wt_set"));
                 out_.text("wt_close(&wt_set);\nreturn wt_error;");
               });
  }

  void print_vulkan() {
    out_.block(
        head("VkResult", launcher_.name, {"VkCommandBuffer wt_commands", "wt_pipelines *wt_made"},
             "VkDeviceAddress "),
        [&] {
          out_.text(
              "wt_kernels wt_recorder = {wt_commands, wt_made, 0, {0}}, *wt_set = &wt_recorder;");
          out_.line("if ({}) return VK_ERROR_FEATURE_NOT_PRESENT;",
                    c_prefix("!", to_c(launcher_.narrow)).text);
          print_body("VK_SUCCESS");
        });
  }

  void print(const Launch& launch) {
    const KernelCode& code = module_.kernels.at(launch.kernel);
    std::vector<std::string> arguments;
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
      arguments.push_back(argument_text(launch.arguments[i], code.parameters.at(i)));
    }
    if (module_.language == Language::c) {
      out_.line("{}({});", code.kernel.name, join(arguments));
      return;
    }
    const auto& [x, y, z] = code.kernel.block;
    if (code.cooperates()) {
      out_.line("WT_TRY(wt_cooperate({}<index_t>, {}, {}, wt_stream,\n    {}));", code.kernel.name,
                x, code.kernel.cooperating_blocks, join(arguments));
      return;
    }
    out_.open();
    out_.line("const long long wt_grid[3] = {{{}}};", join(map_to_vector(launch.grid, c_text)));
    out_.block("if (wt_grid[0] > 0 && wt_grid[1] > 0 && wt_grid[2] > 0)", [&] {
      if (code.kernel.dependent) {
        out_.line(
            "WT_TRY(wt_launch_early({}<index_t>, wt_dim3(wt_grid), dim3({}, {}, {}), wt_stream,\n  "
            "  {}));",
            code.kernel.name, x, y, z, join(arguments));
        return;
      }
      if (module_.language == Language::cuda) {
        out_.line("{}<index_t><<<wt_dim3(wt_grid), dim3({}, {}, {}), 0, wt_stream>>>(\n    {});",
                  code.kernel.name, x, y, z, join(arguments));
        out_.text("WT_TRY(cudaGetLastError());");
        return;
      }
      const bool opencl = module_.language == Language::opencl;
      out_.line("WT_TRY(wt_select(wt_set, {}, {}));", launch.kernel,
                opencl ? string_literal(code.kernel.name)
                       : fmt::format("{0}_spirv, sizeof {0}_spirv", code.kernel.name));
      for (const std::string& argument : arguments) out_.line("WT_TRY({});", argument);
      out_.line("WT_TRY(wt_launch(wt_set, wt_grid{}));",
                opencl ? fmt::format(", {}, {}, {}", x, y, z) : "");
    });
    out_.close();
  }

  std::string argument_text(const Argument& argument, const KernelParameter& parameter) const {
    if (!is_embedded(module_.language)) return call_argument(argument, parameter);
    if (argument.passing == Passing::integer)
      return fmt::format("wt_pass_index(wt_set, {})", c_text(argument.value));
    return fmt::format("wt_pass(wt_set, &{0}, sizeof {0})", argument.name);
  }

  const Module& module_;
  const Launcher& launcher_;
  Writer& out_;
};

void embed_spirv(const Module& module, const std::string& source, Writer& out) {
  constexpr size_t words_per_line = 8;
  out.text("\n#include <stdint.h>");
  for (const KernelCode& code : module.kernels) {
    const Spirv spirv = compile_glsl(source, code.kernel.name);
    if (spirv.words.empty())
      throw InputError("{} cannot be expressed in GLSL:\n{}", module.title, spirv.errors);
    out.blank();
    out.open(fmt::format("static const uint32_t {}_spirv[] =", code.kernel.name));
    for (size_t at = 0; at < spirv.words.size(); at += words_per_line) {
      out.line(
          "{:#x},",
          fmt::join(
              std::span(spirv.words).subspan(at, std::min(words_per_line, spirv.words.size() - at)),
              ", "));
    }
    out.close(";");
  }
}

}  // namespace

void print_plan(const Plan& plan, std::string_view index_type, Writer& out,
                const std::function<void(const Launch&)>& print_launch) {
  const auto print = [&](const Plan& part) { print_plan(part, index_type, out, print_launch); };
  for (const Step& step : plan) {
    if (const auto* loop = std::get_if<Loop>(&step.action)) {
      out.block(fmt::format("for ({0} {1} = {2}; {3}; {1} += {4})", index_type, loop->variable,
                            c_text(loop->first), c_text(loop->condition), c_text(loop->step)),
                [&] { print(loop->body); });
    } else if (const auto* branch = std::get_if<Branch>(&step.action)) {
      out.block(fmt::format("if ({})", c_text(branch->condition)), [&] {
        print(branch->then);
        if (branch->otherwise.empty()) return;
        out.otherwise();
        print(branch->otherwise);
      });
    } else {
      print_launch(std::get<Launch>(step.action));
    }
  }
}

std::string call_argument(const Argument& argument, const KernelParameter& parameter) {
  if (argument.passing == Passing::datum) return argument.name;
  return c_prefix("(" + c_declaration(parameter, "") + ")", argument.passing == Passing::integer
                                                                ? to_c(argument.value)
                                                                : CText{argument.name})
      .text;
}

std::string runtime_text(std::string_view name) { return std::string(embedded_runtime(name)); }

std::string host_extension(Language language) { return language == Language::cuda ? ".cu" : ".c"; }

std::string host_source(const Module& module, const std::vector<Launcher>& launchers) {
  Writer out;
  const std::string kernels = device_source(module, IndexWidth::open);
  out.text(is_embedded(module.language) ? file_header(module) + "\n" + host_index_functions()
                                        : kernels);
  if (module.language == Language::opencl) {
    out.line("\nstatic const char wt_source[] =\n{};", string_literal(kernels));
    out.line("enum {{ wt_kernel_count = {} }};", std::max<size_t>(module.kernels.size(), 1));
  }
  if (module.language == Language::glsl) embed_spirv(module, kernels, out);
  if (module.language != Language::c) {
    out.blank();
    if (module.language == Language::glsl) out.text(runtime_text("vulkan_pipelines.inc"));
    out.text(runtime_text(name_of(module.language) + "_launch.inc"));
  }
  if (module.has_dependent_kernels()) out.text("\n" + runtime_text("cuda_early.inc"));
  if (module.graph) out.text("\n" + runtime_text("cuda_graph.inc"));
  if (std::ranges::any_of(module.kernels, &KernelCode::cooperates))
    out.text("\n" + runtime_text("cuda_cooperate.inc"));
  for (const Launcher& launcher : launchers) LauncherPrinter(module, launcher, out).print();
  return out.str();
}

}  // namespace warptune::codegen
