// Stored results are kept apart by generator_version, so it must rise whenever a generator prints
// another program for the same config.

#include <algorithm>

#include "core/serialize.hpp"
#include "kernels/workload.hpp"
#include "tests/pins/pins.hpp"

namespace warptune::test {
namespace {

constexpr int other_configs = 7;

/// Moves each parameter in turn to a value that its name and `seed` pick, where that is valid. It
/// draws nothing from the space, so that a change to the search leaves the pins alone.
Config config_for(const Space& space, int seed) {
  Config config = space.default_config();
  for (const Parameter& parameter : space.definition().parameters) {
    const size_t pick =
        std::stoul(hash_hex(parameter.name + std::to_string(seed)).substr(0, 8), nullptr, 16);
    Config moved = config;
    moved[parameter.name] = parameter.values[pick % parameter.values.size()];
    if (space.contains(moved)) config = moved;
  }
  return config;
}

/// The version of the generator, and a hash of several programs in each language. `key` is a
/// target, and then perhaps a case.
Words version_and_hash(const std::string& key) {
  const Words words = split(key, ' ');
  const std::string target = words[0].ends_with(".c") ? source_path(words[0]) : words[0];
  const auto workload = kernels::open_workload(target, {}, [](const std::string&) {});
  const Problem problem = workload->resolve(
      {{}, parse_assignments(words.size() > 1 ? words[1] : "", "a pin")}, kernels::Need::sizes);
  std::string programs;
  for (const Language language : {Language::cuda, Language::opencl, Language::glsl}) {
    const Limits limits = language == Language::cuda ? Limits{} : Limits{.registers_per_block = 0};
    const Space space(workload->space(problem, limits));
    for (int seed = 0; seed <= other_configs; ++seed) {
      const Config config = seed == 0 ? space.default_config() : config_for(space, seed);
      programs += encode(workload->generate(problem, config, language));
    }
  }
  return {std::to_string(workload->id().generator_version),
          hash_hex(replace_all(programs, WARPTUNE_VERSION, ""))};
}

TEST(Pins, ProgramsChangeOnlyWithTheGeneratorsVersion) {
  const Sandbox box;
  const bool same_version_allowed = environment_variable("WARPTUNE_PIN") == "same-version";
  PinFile pins("programs.txt");
  ASSERT_FALSE(pins.lines.empty());
  for (auto& [pinned, key] : pins.lines) {
    const Words found = version_and_hash(key);
    if (!pinned.empty() && found[0] == pinned[0] && !same_version_allowed) {
      EXPECT_EQ(found[1], pinned[1]) << key << " has other programs than version " << found[0]
                                     << " had. Raise generator_version, and run scripts/pin.";
    } else if (!PinFile::pinning()) {
      ADD_FAILURE() << key << " has no pin for version " << found[0] << ". Run scripts/pin.";
    }
    pinned = found;
  }
  if (PinFile::pinning() && !HasFailure()) pins.save();
}

}  // namespace
}  // namespace warptune::test
