#include "codegen/dialect.hpp"

#include <array>

#include "codegen/c_expr.hpp"
#include "codegen/writer.hpp"
#include "core/text.hpp"

namespace warptune::codegen {
namespace {

constexpr std::string_view axis_names = "xyz";

class Cuda : public Dialect {
 public:
  Language language() const override { return Language::cuda; }

  std::string prelude(IndexWidth width, bool /*strict*/) const override {
    std::string text =
        "#ifndef __maxnreg__  // Before CUDA 12.4.\n#define __maxnreg__(registers)\n#endif\n";
    if (width != IndexWidth::open) {
      text +=
          fmt::format("typedef {} index_t;\n", width == IndexWidth::narrow ? "int" : "long long");
    }
    return text + index_functions(
                      "template <typename A, typename B>\n"
                      "__host__ __device__ inline decltype(A() + B())",
                      "A", "B");
  }

  // The compiler ignores a register limit that stands beside launch bounds.
  std::string kernel_head(const KernelCode& code, IndexWidth width) const override {
    const auto& [x, y, z] = code.kernel.block;
    return fmt::format(
        "{}__global__ void {} {}",
        width == IndexWidth::open ? "template <typename index_t>\nstatic " : "extern \"C\" ",
        code.register_limit > 0 ? fmt::format("__maxnreg__({})", code.register_limit)
                                : fmt::format("__launch_bounds__({})", x * y * z),
        code.kernel.name);
  }

  std::string type(Scalar scalar) const override { return c_type(scalar); }
  std::string global_qualifier() const override { return ""; }
  std::string shared_qualifier() const override { return "__shared__ "; }
  std::string restrict_qualifier() const override { return "__restrict__ "; }
  std::string thread_index(size_t axis) const override { return member("threadIdx", axis); }
  std::string block_index(size_t axis) const override { return member("blockIdx", axis); }
  std::string grid_size(size_t axis) const override { return member("gridDim", axis); }
  std::string barrier(bool /*global*/) const override { return "__syncthreads();"; }

 private:
  static std::string member(std::string_view name, size_t axis) {
    return fmt::format("(index_t){}.{}", name, axis_names[axis]);
  }
};

class OpenCl : public Dialect {
 public:
  Language language() const override { return Language::opencl; }

  std::string prelude(IndexWidth width, bool strict) const override {
    std::string text =
        "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n";
    if (strict) text += "#pragma OPENCL FP_CONTRACT OFF\n";
    if (width == IndexWidth::open) text += "#ifndef INDEX_TYPE\n#define INDEX_TYPE long\n#endif\n";
    const auto types = std::to_array<std::string_view>({"int", "long", "INDEX_TYPE"});
    return fmt::format("{}typedef {} index_t;\n{}", text, types.at(static_cast<size_t>(width)),
                       index_functions("static inline index_t", "index_t", "index_t"));
  }

  std::string kernel_head(const KernelCode& code, IndexWidth /*width*/) const override {
    const auto& [x, y, z] = code.kernel.block;
    return fmt::format("__kernel __attribute__((reqd_work_group_size({}, {}, {})))\nvoid {}", x, y,
                       z, code.kernel.name);
  }

  std::string type(Scalar scalar) const override {
    return replace_all(c_type(scalar), "long long", "long");
  }
  std::string global_qualifier() const override { return "__global "; }
  std::string shared_qualifier() const override { return "__local "; }
  std::string restrict_qualifier() const override { return "restrict "; }
  std::string thread_index(size_t axis) const override { return query("local_id", axis); }
  std::string block_index(size_t axis) const override { return query("group_id", axis); }
  std::string grid_size(size_t axis) const override { return query("num_groups", axis); }
  std::string barrier(bool global) const override {
    return fmt::format("barrier(CLK_LOCAL_MEM_FENCE{});", global ? " | CLK_GLOBAL_MEM_FENCE" : "");
  }

 private:
  static std::string query(std::string_view what, size_t axis) {
    return fmt::format("(index_t)get_{}({})", what, axis);
  }
};

/// C for the host: a kernel is a function that one block of one thread runs.
class HostC : public Dialect {
 public:
  Language language() const override { return Language::c; }

  std::string prelude(IndexWidth /*width*/, bool strict) const override {
    return fmt::format("#include <math.h>\n#include <stdlib.h>\n{}{}",
                       strict ? "#ifdef __clang__\n#pragma STDC FP_CONTRACT OFF\n#else\n"
                                "#pragma GCC optimize(\"fp-contract=off\")\n#endif\n"
                              : "",
                       host_index_functions());
  }

  std::string kernel_head(const KernelCode& code, IndexWidth /*width*/) const override {
    return "static void " + code.kernel.name;
  }

  std::string type(Scalar scalar) const override { return c_type(scalar); }
  std::string global_qualifier() const override { return ""; }
  std::string shared_qualifier() const override { return ""; }
  std::string restrict_qualifier() const override { return "restrict "; }
  std::string thread_index(size_t /*axis*/) const override { return "0"; }
  std::string block_index(size_t /*axis*/) const override { return "0"; }
  std::string grid_size(size_t /*axis*/) const override { return "1"; }
  std::string barrier(bool /*global*/) const override { return ""; }
};

void set_integer_type(Plan& plan, Scalar type) {
  for (Step& step : plan) {
    std::visit(Overloaded{[&](Launch& launch) {
                            for (Argument& argument : launch.arguments) {
                              if (argument.passing == Passing::integer) argument.type = type;
                            }
                          },
                          [&](Loop& loop) { set_integer_type(loop.body, type); },
                          [&](Branch& branch) {
                            set_integer_type(branch.then, type);
                            set_integer_type(branch.otherwise, type);
                          }},
               step.action);
  }
}

}  // namespace

const Dialect& dialect_of(Language language) {
  static const Cuda cuda;
  static const OpenCl opencl;
  static const HostC host;
  if (language == Language::cuda) return cuda;
  if (language == Language::opencl) return opencl;
  return host;
}

std::string device_source(const Module& module, IndexWidth width) {
  const Dialect& dialect = dialect_of(module.language);
  Writer out;
  out.text(file_header(module));
  out.blank();
  out.text(dialect.prelude(width, module.strict));
  if (!module.declarations.empty()) out.blank();
  out.text(module.declarations);
  for (const KernelCode& code : module.kernels) {
    const auto declarations =
        map_to_vector(code.parameters, [](const KernelParameter& p) { return p.declaration; });
    out.blank();
    out.block(fmt::format("{}(\n    {})", dialect.kernel_head(code, width),
                          declarations.empty() ? "void" : join(declarations, ",\n    ")),
              [&] { out.text(code.body); });
  }
  return out.str();
}

Program instantiate(const Module& module, const Sizes& sizes) {
  const bool narrow = module.narrow.evaluate(sizes) != 0;
  Program program{device_source(module, narrow ? IndexWidth::narrow : IndexWidth::wide),
                  map_to_vector(module.kernels, [](const KernelCode& code) { return code.kernel; }),
                  module.buffers, module.plan, sizes};
  set_integer_type(program.plan, narrow ? Scalar::i32 : Scalar::i64);
  return program;
}

}  // namespace warptune::codegen
