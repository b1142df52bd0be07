#include "codegen/host/launcher.hpp"

#include "codegen/c_expr.hpp"
#include "codegen/dialect.hpp"
#include "codegen/writer.hpp"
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
    return fmt::format("{}{} {}({})", launcher_.exported ? "" : "static ", result, name,
                       join(parameters));
  }

  void print_body(std::string_view success) {
    for (const std::string& size : launcher_.sizes) out_.line("(void){};", size);
    print(launcher_.plan);
    out_.line("return {};", success);
  }

  void print_cuda() {
    const std::string indexed = launcher_.name + "_indexed";
    out_.text("template <typename index_t>");
    out_.block(head("cudaError_t", indexed, {"cudaStream_t wt_stream"}, "void *"),
               [&] { print_body("cudaSuccess"); });
    std::vector<std::string> arguments = {"wt_stream"};
    append(arguments, launcher_.buffers);
    for (const auto& datum : launcher_.data) arguments.push_back(datum.first);
    append(arguments, launcher_.sizes);
    out_.blank();
    out_.block(head("cudaError_t", launcher_.name, {"cudaStream_t wt_stream"}, "void *"), [&] {
      if (launcher_.narrow.constant() != 0) {
        out_.line("if ({}) return {}<int>({});", c_text(launcher_.narrow), indexed,
                  join(arguments));
      }
      out_.line("return {}<long long>({});", indexed, join(arguments));
    });
  }

  void print_opencl() {
    const std::string enqueue = launcher_.name + "_enqueue";
    out_.block(head("cl_int", enqueue, {"wt_kernels *wt_set"}, "cl_mem "),
               [&] { print_body("CL_SUCCESS"); });
    std::vector<std::string> arguments = {"&wt_set"};
    append(arguments, launcher_.buffers);
    for (const auto& datum : launcher_.data) arguments.push_back(datum.first);
    append(arguments, launcher_.sizes);
    out_.blank();
    out_.block(head("cl_int", launcher_.name,
                    {"cl_command_queue wt_queue", "cl_program wt_programs[2]"}, "cl_mem "),
               [&] {
                 out_.text("wt_kernels wt_set;");
                 out_.line("cl_int wt_error = wt_open(&wt_set, wt_queue, wt_programs, {});",
                           c_text(launcher_.narrow));
                 out_.line("if (wt_error == CL_SUCCESS) wt_error = {}({});", enqueue,
                           join(arguments));
                 out_.text("wt_close(&wt_set);\nreturn wt_error;");
               });
  }

  void print(const Plan& plan) {
    for (const Step& step : plan)
      std::visit([&](const auto& action) { print(action); }, step.action);
  }

  void print(const Loop& loop) {
    out_.block(fmt::format("for (long long {0} = {1}; {2}; {0} += {3})", loop.variable,
                           c_text(loop.first), c_text(loop.condition), c_text(loop.step)),
               [&] { print(loop.body); });
  }

  void print(const Branch& branch) {
    out_.block(fmt::format("if ({})", c_text(branch.condition)), [&] {
      print(branch.then);
      if (branch.otherwise.empty()) return;
      out_.otherwise();
      print(branch.otherwise);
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
    out_.open();
    out_.line("const long long wt_grid[3] = {{{}}};", join(map_to_vector(launch.grid, c_text)));
    out_.block("if (wt_grid[0] > 0 && wt_grid[1] > 0 && wt_grid[2] > 0)", [&] {
      if (module_.language == Language::cuda) {
        out_.line("{}<index_t><<<wt_dim3(wt_grid), dim3({}, {}, {}), 0, wt_stream>>>(\n    {});",
                  code.kernel.name, x, y, z, join(arguments));
        out_.text("WT_TRY(cudaGetLastError());");
        return;
      }
      out_.line("WT_TRY(wt_select(wt_set, {}, \"{}\"));", launch.kernel, code.kernel.name);
      for (const std::string& argument : arguments) out_.line("WT_TRY({});", argument);
      out_.line("WT_TRY(wt_launch(wt_set, wt_grid, {}, {}, {}));", x, y, z);
    });
    out_.close();
  }

  std::string argument_text(const Argument& argument, const KernelParameter& parameter) const {
    const bool integer = argument.passing == Passing::integer;
    if (module_.language == Language::opencl) {
      if (integer) return fmt::format("wt_pass_index(wt_set, {})", c_text(argument.value));
      return fmt::format("wt_pass(wt_set, &{0}, sizeof {0})", argument.name);
    }
    if (argument.passing == Passing::datum) return argument.name;
    return c_prefix("(" + parameter.type + ")",
                    integer ? to_c(argument.value) : CText{argument.name})
        .text;
  }

  const Module& module_;
  const Launcher& launcher_;
  Writer& out_;
};

}  // namespace

std::string runtime_text(std::string_view name) { return std::string(embedded_runtime(name)); }

std::string host_extension(Language language) { return language == Language::cuda ? ".cu" : ".c"; }

std::string host_source(const Module& module, const std::vector<Launcher>& launchers) {
  Writer out;
  const std::string kernels = device_source(module, IndexWidth::open);
  if (module.language == Language::opencl) {
    out.text(file_header(module));
    out.line("\nstatic const char wt_source[] =\n{};", string_literal(kernels));
    out.line("enum {{ wt_kernel_count = {} }};\n", std::max<size_t>(module.kernels.size(), 1));
    out.text(host_index_functions());
  } else {
    out.text(kernels);
  }
  if (module.language != Language::c) {
    out.blank();
    out.text(runtime_text(name_of(module.language) + "_launch.inc"));
  }
  for (const Launcher& launcher : launchers) LauncherPrinter(module, launcher, out).print();
  return out.str();
}

}  // namespace warptune::codegen
