#include "kernels/sort_workload.hpp"

#include <algorithm>
#include <limits>

#include "codegen/dialect.hpp"
#include "codegen/host/launcher.hpp"
#include "codegen/sortnet/shape.hpp"
#include "codegen/sortnet/sort.hpp"
#include "core/error.hpp"
#include "core/random.hpp"
#include "core/text.hpp"

namespace warptune::kernels {
namespace {

namespace sortnet = codegen::sortnet;

constexpr int64_t default_length = 100'000;

/// Uniform keys, among them repeats and both extremes, which is where sorts go wrong.
template <typename Key>
void fill_and_sort(std::span<char> input, std::span<char> sorted) {
  const std::span keys(reinterpret_cast<Key*>(input.data()), input.size() / sizeof(Key));
  Random random(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    switch (random.below(64)) {
      case 0: keys[i] = std::numeric_limits<Key>::max(); break;
      case 1: keys[i] = 0; break;
      case 2: keys[i] = keys[random.below(i + 1)]; break;
      default: keys[i] = static_cast<Key>(random.bits());
    }
  }
  auto* result = reinterpret_cast<Key*>(sorted.data());
  std::stable_sort(result, std::ranges::copy(keys, result).out);
}

class SortWorkload : public Workload {
 public:
  explicit SortWorkload(Scalar key) : key_(key) {}

  WorkloadId id() const override {
    const std::string name = "sort:" + name_of(key_);
    return {name, "sort", hash_hex(name), sortnet::generator_version};
  }

  Problem resolve(const Problem& asked, Need /*need*/) override {
    reject_unknown_names(asked, {"n"}, {});
    Problem problem = asked;
    const int64_t length = problem.sizes.try_emplace("n", default_length).first->second;
    if (length < 0 || length > sortnet::max_keys) {
      throw InputError("--size: n is {}, but must be from 0 to {}", length, sortnet::max_keys);
    }
    return problem;
  }

  SpaceDefinition space(const Problem& /*problem*/, const Limits& limits) const override {
    return sortnet::sort_space(key_, limits);
  }

  Program generate(const Problem& problem, const Config& config, Language language) const override {
    return codegen::instantiate(sortnet::generate_sort(key_, config, language), problem.sizes);
  }

  Dataset dataset(const Problem& problem) override {
    const int64_t bytes = problem.sizes.at("n") * size_of(key_);
    require_host_memory(2.5 * static_cast<double>(bytes), "the keys and their reference");
    const auto input = std::make_shared<Mapping>(bytes);
    const auto sorted = std::make_shared<Mapping>(bytes);
    (key_ == Scalar::u32 ? fill_and_sort<uint32_t> : fill_and_sort<uint64_t>)(input->bytes(),
                                                                              sorted->bytes());
    return {id().name + to_text(problem),
            {{"keys", {input->path(), sorted->path(), size_of(key_), {{0, key_}}}}},
            {},
            {input, sorted}};
  }

  std::optional<Instance> further_instance(const Problem& problem) override {
    // Odd, and long enough for every merge kernel of a small block.
    const Problem other{{{"n", (problem.sizes.at("n") / 3 + 70'000) | 1}}};
    return Instance{other, dataset(other)};
  }

  Emitted emit(const Problem& /*problem*/, const Config& config, Language language) const override {
    if (language == Language::c) throw InputError("--target: a sort is emitted as cuda or opencl");
    const codegen::Module module = sortnet::generate_sort(key_, config, language);
    const std::string name = identifier(id().name);
    Emitted emitted{
        {{name + codegen::host_extension(language),
          codegen::host_source(module,
                               {{name, {"keys"}, {}, {"n"}, module.plan, module.narrow, true}})}},
        module.kernels.size()};
    if (language == Language::opencl) {
      emitted.files.push_back(
          {name + ".cl", codegen::device_source(module, codegen::IndexWidth::open)});
    }
    return emitted;
  }

  std::string explain(const Problem& /*problem*/, const Config& /*config*/) const override {
    throw InputError("--target: a sort is emitted as cuda or opencl");
  }

 private:
  Scalar key_;
};

}  // namespace

std::unique_ptr<Workload> open_sort(const std::string& target) {
  const std::optional<Scalar> key = enum_named<Scalar>(target.substr(target.find(':') + 1));
  if (key != Scalar::u32 && key != Scalar::u64) {
    throw InputError("{}: unknown key type; use sort:u32 or sort:u64", target);
  }
  return std::make_unique<SortWorkload>(*key);
}

}  // namespace warptune::kernels
