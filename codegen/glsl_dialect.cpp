// GLSL for Vulkan. One source holds all kernels, and the macro WT_KERNEL_name selects one. All
// arguments are push constants, and a buffer is passed as its device address.

#include <array>
#include <cctype>
#include <set>

#include "codegen/dialect.hpp"
#include "codegen/writer.hpp"
#include "core/text.hpp"

namespace warptune::codegen {
namespace {

bool is_keyword(const std::string& word) {
  static const std::set<std::string> keywords = [] {
    const std::vector<std::string> all = split(
        "active asm attribute buffer cast centroid coherent common discard external filter fixed "
        "flat "
        "highp in inout input interface invariant layout lowp main mediump noinline noperspective "
        "out "
        "output partition patch precise precision readonly resource sample shared smooth "
        "subroutine "
        "superp varying writeonly",
        ' ');
    return std::set(all.begin(), all.end());
  }();
  const std::string stem = word.substr(0, word.find_first_of("0123456789"));
  for (const char* family :
       {"vec", "ivec", "uvec", "bvec", "dvec", "hvec", "fvec", "mat", "dmat"}) {
    if (stem == family && word != stem) return true;
  }
  return keywords.contains(word) || word.starts_with("sampler");
}

bool in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// Renames what only GLSL reserves, and makes each of `buffers` the array that it points at.
std::string adapted(const std::string& text, const std::set<std::string>& buffers) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    size_t end = at + 1;
    if (text.compare(at, 2, "//") == 0) end = text.find('\n', at);
    while (in_word(text[at]) && end < text.size() && in_word(text[end])) ++end;
    const std::string word = text.substr(at, end - at);
    const bool member = !result.empty() && result.back() == '.';
    result +=
        word + (is_keyword(word) ? "_" : "") + (!member && buffers.contains(word) ? ".at" : "");
    at = end;
  }
  return result;
}

class Glsl : public Dialect {
 public:
  Language language() const override { return Language::glsl; }

  std::string prelude(IndexWidth /*width*/, bool /*strict*/) const override {
    // GLSL leaves % of a negative number undefined.
    return R"(#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_shuffle : require
#define index_t int
#define wt_zero() (gl_NumWorkGroups.z >> 30)
int index_min(int a, int b) { return int(min(a, b) + wt_zero()); }
int index_max(int a, int b) { return int(max(a, b) + wt_zero()); }
int floor_div(int a, int b) { return a / b - int(a / b * b > a); }
int floor_mod(int a, int b) { return a - floor_div(a, b) * b; }
int shift_left(int a, int b) { return a << b; }
int wt_remainder(int a, int b) { return a - a / b * b; }
int64_t wt_remainder(int64_t a, int64_t b) { return a - a / b * b; }
#define wt_fmul(a, b) wt_product(float(a), float(b))
#define wt_dmul(a, b) wt_product(double(a), double(b))
float wt_product(float a, float b) { precise float product = a * b; return product; }
double wt_product(double a, double b) { precise double product = a * b; return product; }
)";
  }

  std::string kernel(const KernelCode& code, IndexWidth /*width*/) const override {
    const auto& [x, y, z] = code.kernel.block;
    const bool shares_buffers = code.body.find(barrier(true)) != std::string::npos;
    std::set<std::string> buffers;
    std::string members;
    Writer out;
    out.line("#ifdef WT_KERNEL_{}", code.kernel.name);
    out.line("layout(local_size_x = {}, local_size_y = {}, local_size_z = {}) in;", x, y, z);
    for (const KernelParameter& parameter : code.parameters) {
      const std::string name = adapted(parameter.name, {});
      members += fmt::format("{} {};\n", parameter.buffer ? "wt_to_" + name : parameter.type, name);
      if (!parameter.buffer) continue;
      buffers.insert(parameter.name);
      out.line(
          "layout(buffer_reference, scalar, buffer_reference_align = {}) {}buffer wt_to_{} {{ {} "
          "at[]; }};",
          parameter.alignment,
          !parameter.writable ? "readonly "
          : shares_buffers    ? "coherent "
                              : "",
          name, parameter.type);
    }
    out.open("layout(push_constant, scalar) uniform wt_arguments");
    out.text(members);
    out.close(";");
    for (const std::string& array : code.shared) out.line("shared {};", adapted(array, {}));
    out.block("void main()", [&] { out.text(adapted(code.body, buffers)); });
    return out.str() + "#endif\n";
  }

  std::string declarations(const std::string& text) const override { return adapted(text, {}); }

  std::string type(Scalar scalar) const override {
    static const auto names =
        std::to_array<std::string>({"uint8_t", "int8_t", "uint8_t", "int16_t", "uint16_t", "int",
                                    "uint", "int64_t", "uint64_t", "float", "double"});
    return names.at(static_cast<size_t>(scalar));
  }

  CText cast(const std::string& type, const CText& value) const override {
    return {fmt::format("{}({})", type, value.at(assignment_level))};
  }

  std::string structure(const std::string& name, const std::string& members) const override {
    Writer out;
    out.open("struct " + name);
    out.text(members);
    out.close(";");
    return out.str();
  }

  std::string function_qualifier() const override { return ""; }
  std::string thread_index(size_t axis) const override { return member("LocalInvocationID", axis); }
  std::string block_index(size_t axis) const override { return member("WorkGroupID", axis); }
  std::string grid_size(size_t axis) const override { return member("NumWorkGroups", axis); }
  int64_t grid_limit(size_t /*axis*/) const override { return UINT16_MAX; }
  std::string barrier(bool global) const override {
    return global ? "memoryBarrierBuffer(); barrier();" : "barrier();";
  }

 private:
  static std::string member(std::string_view name, size_t axis) {
    return fmt::format("int(gl_{}.{})", name, "xyz"[axis]);
  }
};

}  // namespace

const Dialect& glsl_dialect() {
  static const Glsl glsl;
  return glsl;
}

}  // namespace warptune::codegen
