#include "codegen/dialect.hpp"

#include <array>

#include "codegen/host/launcher.hpp"
#include "codegen/writer.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::codegen {
namespace {

/// A kernel as a function. Each qualifier is empty or ends in a space.
std::string c_kernel(const std::string& head, const KernelCode& code, const std::string& global,
                     const std::string& shared, const std::string& unaliased) {
  const auto parameters = map_to_vector(code.parameters, [&](const KernelParameter& parameter) {
    return (parameter.buffer ? global : "") +
           c_declaration(parameter, (parameter.unaliased ? unaliased : "") + parameter.name);
  });
  Writer out;
  out.block(fmt::format("{} {}(\n    {})", head, code.kernel.name,
                        parameters.empty() ? "void" : join(parameters, ",\n    ")),
            [&] {
              for (const std::string& array : code.shared) out.line("{}{};", shared, array);
              out.text(code.body);
            });
  return out.str();
}

class Cuda : public Dialect {
 public:
  Language language() const override { return Language::cuda; }

  std::string prelude(IndexWidth width, bool /*strict*/) const override {
    std::string text = runtime_text("cuda_prelude.inc");
    if (width != IndexWidth::open) {
      text +=
          fmt::format("typedef {} index_t;\n", width == IndexWidth::narrow ? "int" : "long long");
    }
    return text + index_functions(
                      "template <typename A, typename B>\n"
                      "__host__ __device__ inline decltype(A() + B())",
                      "A", "B", true);
  }

  std::string kernel(const KernelCode& code, IndexWidth width) const override {
    const auto& [x, y, z] = code.kernel.block;
    std::string head =
        width == IndexWidth::open ? "template <typename index_t>\nstatic" : "extern \"C\"";
    head += " __global__ void ";
    if (code.clustered) head += "WT_CLUSTER(team_size) ";
    // The compiler ignores a register limit that stands beside launch bounds.
    if (code.register_limit > 0) {
      head += fmt::format("WT_REGISTERS({}, {})", code.register_limit, x * y * z);
    } else {
      head +=
          fmt::format("__launch_bounds__({}{})", x * y * z,
                      code.resident_blocks > 0 ? fmt::format(", {}", code.resident_blocks) : "");
    }
    KernelCode whole = code;
    if (code.kernel.dependent) whole.body.insert(0, "wt_await_predecessor();\n");
    return c_kernel(head, whole, "", "__shared__ ", "__restrict__ ");
  }

  std::string function_qualifier() const override { return "static __device__ __forceinline__ "; }
  std::string thread_index(size_t axis) const override { return member("threadIdx", axis); }
  std::string block_index(size_t axis) const override { return member("blockIdx", axis); }
  std::string grid_size(size_t axis) const override { return member("gridDim", axis); }
  std::string barrier(bool /*global*/) const override { return "__syncthreads();"; }

 private:
  static std::string member(std::string_view name, size_t axis) {
    return fmt::format("(index_t){}.{}", name, "xyz"[axis]);
  }
};

class OpenCl : public Dialect {
 public:
  Language language() const override { return Language::opencl; }

  std::string prelude(IndexWidth width, bool strict) const override {
    std::string text =
        "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n";
    // PoCL 3.1 can give wrong results where the same test stands on both sides of a lone barrier.
    // With two in a row it does not.
    text +=
        "#ifdef POCL_DEVICE_ADDRESS_BITS\n#define wt_barrier(flags) barrier(flags), "
        "barrier(flags)\n"
        "#else\n#define wt_barrier barrier\n#endif\n";
    text +=
        "#ifdef cl_nv_pragma_unroll\n#define wt_zero() ((uint)get_global_offset(0))\n"
        "#else\n#define wt_zero() 0\n#endif\n";
    if (strict) text += "#pragma OPENCL FP_CONTRACT OFF\n";
    if (width == IndexWidth::open) text += "#ifndef INDEX_TYPE\n#define INDEX_TYPE long\n#endif\n";
    const auto types = std::to_array<std::string_view>({"int", "long", "INDEX_TYPE"});
    return fmt::format("{}typedef {} index_t;\n{}", text, types.at(static_cast<size_t>(width)),
                       index_functions("static inline index_t", "index_t", "index_t", true));
  }

  std::string kernel(const KernelCode& code, IndexWidth /*width*/) const override {
    const auto& [x, y, z] = code.kernel.block;
    return c_kernel(
        fmt::format("__kernel __attribute__((reqd_work_group_size({}, {}, {})))\nvoid", x, y, z),
        code, "__global ", "__local ", "restrict ");
  }

  std::string type(Scalar scalar) const override {
    return replace_all(c_type(scalar), "long long", "long");
  }
  std::string thread_index(size_t axis) const override { return query("local_id", axis); }
  std::string block_index(size_t axis) const override { return query("group_id", axis); }
  std::string grid_size(size_t axis) const override { return query("num_groups", axis); }
  std::string barrier(bool global) const override {
    return fmt::format("wt_barrier(CLK_LOCAL_MEM_FENCE{});",
                       global ? " | CLK_GLOBAL_MEM_FENCE" : "");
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

  std::string kernel(const KernelCode& code, IndexWidth /*width*/) const override {
    return c_kernel("static void", code, "", "", "restrict ");
  }

  std::string thread_index(size_t /*axis*/) const override { return "0"; }
  std::string block_index(size_t /*axis*/) const override { return "0"; }
  std::string grid_size(size_t /*axis*/) const override { return "1"; }
  std::string barrier(bool /*global*/) const override { return ""; }
};

}  // namespace

CText Dialect::cast(const std::string& type, const CText& value) const {
  return c_prefix("(" + type + ")", value);
}

std::string Dialect::structure(const std::string& name, const std::string& members) const {
  Writer out;
  out.open("typedef struct");
  out.text(members);
  out.close(" " + name + ";");
  return out.str();
}

const Dialect& dialect_of(Language language) {
  static const Cuda cuda;
  static const OpenCl opencl;
  static const HostC host;
  if (language == Language::cuda) return cuda;
  if (language == Language::opencl) return opencl;
  return language == Language::glsl ? glsl_dialect() : host;
}

std::string c_declaration(const KernelParameter& parameter, const std::string& name) {
  if (!parameter.buffer) return std::string(trim(parameter.type + " " + name));
  const std::string element = (parameter.writable ? "" : "const ") + parameter.type;
  if (parameter.rows.empty()) return fmt::format("{} *{}", element, name);
  return fmt::format("{} (*{}){}", element, name, parameter.rows);
}

std::string device_source(const Module& module, IndexWidth width) {
  const Dialect& dialect = dialect_of(module.language);
  std::string text = file_header(module) + "\n" + dialect.prelude(width, module.strict);
  if (module.has_dependent_kernels()) text += "\n" + runtime_text("cuda_predecessor.inc");
  if (!module.declarations.empty()) text += "\n" + dialect.declarations(module.declarations);
  for (const KernelCode& code : module.kernels) text += "\n" + dialect.kernel(code, width);
  return text;
}

Program instantiate(const Module& module, const Sizes& sizes) {
  const bool narrow = module.narrow.evaluate(sizes) != 0;
  if (!narrow && module.language == Language::glsl) {
    throw InputError("--size: {} needs 64-bit indices, which Vulkan's shaders lack",
                     to_text(Problem{sizes}));
  }
  Program program{device_source(module, narrow ? IndexWidth::narrow : IndexWidth::wide),
                  map_to_vector(module.kernels, [](const KernelCode& code) { return code.kernel; }),
                  module.buffers, module.plan, sizes};
  program.graph = module.graph;
  edit_launches(program.plan, [&](Launch& launch) {
    for (Argument& argument : launch.arguments) {
      if (argument.passing == Passing::integer) argument.type = narrow ? Scalar::i32 : Scalar::i64;
    }
    return true;
  });
  return program;
}

void drop_idle_kernels(Module& module, const Sizes& sizes) {
  std::map<size_t, size_t> new_number;
  std::vector<KernelCode> launched;
  for_each_dispatch(module.plan, sizes, [&](const Dispatch& dispatch) {
    if (new_number.try_emplace(dispatch.launch->kernel, launched.size()).second) {
      launched.push_back(std::move(module.kernels[dispatch.launch->kernel]));
    }
  });
  module.kernels = std::move(launched);
  edit_launches(module.plan, [&](Launch& launch) {
    const auto found = new_number.find(launch.kernel);
    if (found != new_number.end()) launch.kernel = found->second;
    return found != new_number.end();
  });
}

}  // namespace warptune::codegen
