#include "tuner/device/architectures.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::tuner {
namespace {

constexpr int64_t kib = 1024;

struct Architecture {
  int64_t number;
  int64_t threads_per_multiprocessor;
  int64_t shared_kib_per_multiprocessor;
  /// With the opt-in for dynamic shared memory.
  int64_t shared_kib_per_block;
  /// The letters that can follow its number, to use instructions that later GPUs lack.
  std::string_view suffixes;
  int64_t registers_per_block = 64 * kib;
};

/// These are the figures that NVIDIA gives for each compute capability.
constexpr auto architectures = std::to_array<Architecture>({
    {50, 2048, 64, 48},          {52, 2048, 96, 48},          {53, 2048, 64, 48, "", 32 * kib},
    {60, 2048, 64, 48},          {61, 2048, 96, 48},          {62, 2048, 64, 48, "", 32 * kib},
    {70, 2048, 96, 96},          {72, 2048, 96, 96},          {75, 1024, 64, 64},
    {80, 2048, 164, 163},        {86, 1536, 100, 99},         {87, 1536, 164, 163},
    {88, 1536, 100, 99},         {89, 1536, 100, 99},         {90, 2048, 228, 227, "a"},
    {100, 2048, 228, 227, "af"}, {101, 1536, 228, 227, "af"}, {103, 2048, 228, 227, "af"},
    {107, 1024, 228, 227, "af"}, {110, 1536, 228, 227, "af"}, {120, 1536, 100, 99, "af"},
    {121, 1536, 100, 99, "af"},
});

std::vector<std::string> targets_of(const Architecture& architecture) {
  std::vector<std::string> targets = {fmt::format("sm_{}", architecture.number)};
  for (const char suffix : architecture.suffixes) targets.push_back(targets[0] + suffix);
  return targets;
}

/// Such as `90a`.
std::string without_prefix(const std::string& name) {
  const std::string bare = replace_all(lower_case(name), ".", "");
  return bare.starts_with("sm_") || bare.starts_with("compute_") ? bare.substr(bare.find('_') + 1)
                                                                 : bare;
}

DeviceInfo device_of(const Architecture& architecture, const std::string& target) {
  DeviceInfo device{.platform = {.model = target, .backend = "cuda", .target = target},
                    .language = Language::cuda,
                    .limits = {.registers_per_block = architecture.registers_per_block}};
  device.properties = {
      {"threads_per_block", device.limits.threads_per_block},
      {"shared_bytes", architecture.shared_kib_per_block * kib},
      {"registers_per_block", architecture.registers_per_block},
      {"threads_per_multiprocessor", architecture.threads_per_multiprocessor},
      {"shared_bytes_per_multiprocessor", architecture.shared_kib_per_multiprocessor * kib},
      {"warp_size", 32},
      {"architecture", architecture.number}};
  device.properties.merge(assumed_properties());
  return device;
}

}  // namespace

std::vector<std::string> known_architectures() {
  std::vector<std::string> all;
  for (const Architecture& architecture : architectures) append(all, targets_of(architecture));
  return all;
}

DeviceInfo cuda_architecture(const std::string& name) {
  const std::string target = "sm_" + without_prefix(name);
  for (const Architecture& architecture : architectures) {
    if (std::ranges::count(targets_of(architecture), target) > 0)
      return device_of(architecture, target);
  }
  throw InputError("unknown architecture '{}'; the known ones are {}", name,
                   join(known_architectures()));
}

void reject_impossible_architecture(const std::string& name) {
  constexpr long first_with_four_digits = 1000;
  const long number = std::strtol(without_prefix(name).c_str(), nullptr, 10);
  if (number <= architectures.back().number || number >= first_with_four_digits)
    cuda_architecture(name);
}

Properties assumed_properties() {
  return {{"multiprocessors", 132},
          {"cache_bytes", 50 * kib * kib},
          {"memory_bytes", 80 * kib * kib * kib}};
}

}  // namespace warptune::tuner
