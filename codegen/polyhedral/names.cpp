#include "codegen/polyhedral/names.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

std::set<std::string> words(std::string_view text) {
  const std::vector<std::string> all = split(text, ' ');
  return {all.begin(), all.end()};
}

bool is_reserved(const std::string& name) {
  static const std::set<std::string> plain = words(
      // C++
      "alignas alignof and and_eq bitand bitor bool catch class compl concept const_cast constexpr "
      "consteval constinit decltype delete dynamic_cast explicit export false friend mutable "
      "namespace new "
      "noexcept not not_eq nullptr operator or or_eq private protected public reinterpret_cast "
      "requires "
      "static_assert static_cast template this thread_local throw true try typeid typename using "
      "virtual wchar_t xor xor_eq "
      // CUDA, OpenCL and the C library
      "threadIdx blockIdx blockDim gridDim warpSize global local constant generic kernel half quad "
      "complex imaginary uniform pipe uchar ushort uint ulong read_only write_only read_write "
      "barrier "
      "vec_step size_t image1d_t image2d_t image3d_t sampler_t event_t NAN INFINITY MAXFLOAT NULL "
      "EOF "
      "stdin stdout stderr errno linux unix get_local_id get_group_id get_num_groups llabs "
      // isl and our own expressions
      "exists mod min max rat infty infinity NaN floor ceil floord ceild implies quot rem True "
      "False "
      // Generated code
      "index_t index_min index_max floor_div floor_mod shift_left INDEX_TYPE thread item turn "
      "occupied");
  static const std::set<std::string> numbered = words(
      "h c s e r first last lower upper thread derived done char uchar short ushort int uint long "
      "ulong "
      "float double half bool dim");
  const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  for (const char* prefix : {"wt_", "WT_", "shared_", "private_", "record_", "cl_", "CL_", "CLK_",
                             "M_", "FLT_", "DBL_", "cuda"}) {
    if (name.starts_with(prefix) && !name.ends_with('_')) return true;
  }
  return plain.contains(name) || (stem != name && numbered.contains(stem));
}

void name_locals(Region& region, const Node& node, std::set<std::string> visible) {
  const auto declare = [&](int64_t variable) {
    std::string& name = region.variables[variable].name;
    name = claim_name(name, visible);
  };
  if (node.kind == Kind::for_ && node.value != none) declare(node.value);
  for (const Node& child : node.children) {
    if (child.kind == Kind::declare) declare(child.value);
  }
  for (const Node& child : node.children) {
    if (child.kind >= Kind::block) name_locals(region, child, visible);
  }
}

}  // namespace

std::string safe_name(const std::string& name) {
  const std::string plain = identifier(name);
  return is_reserved(plain) ? plain + "_" : plain;
}

std::string claim_name(const std::string& name, std::set<std::string>& taken) {
  std::string candidate = safe_name(name);
  for (int copy = 2; !taken.insert(candidate).second; ++copy)
    candidate = safe_name(fmt::format("{}_{}", name, copy));
  return candidate;
}

void assign_names(Region& region, std::set<std::string>& taken) {
  VariableSet used = variables_in(region.body);
  for (const Variable& variable : region.variables) {
    for (const Node& extent : variable.extents) used.merge(variables_in(extent));
  }
  walk(region.body, [&](const Node& node) {
    if (node.kind != Kind::call) return;
    taken.insert(node.text);
    taken.insert(node.text + "f");
  });
  for (const int64_t index : used) {
    Variable& variable = region.variables[index];
    if (variable.storage != Storage::local) variable.name = claim_name(variable.name, taken);
  }
  name_locals(region, region.body, taken);
}

Names numbered(std::string (*name)(size_t), size_t count) {
  Names names;
  for (size_t i = 0; i < count; ++i) names.push_back(name(i));
  return names;
}

std::string host_name(size_t depth) { return fmt::format("h{}", depth); }
std::string point_name(size_t dimension) { return fmt::format("c{}", dimension); }
std::string first_name(size_t dimension) { return fmt::format("first{}", dimension); }
std::string last_name(size_t dimension) { return fmt::format("last{}", dimension); }
std::string subscript_name(size_t dimension) { return fmt::format("e{}", dimension); }

}  // namespace warptune::codegen::polyhedral
