#include "kernels/sort/sort_workload.hpp"

#include <algorithm>

#include "codegen/dialect.hpp"
#include "codegen/sortnet/interface.hpp"
#include "codegen/sortnet/sort.hpp"
#include "core/serialize.hpp"
#include "core/text.hpp"
#include "kernels/sort/length_ranges.hpp"
#include "kernels/sort/sort_data.hpp"

namespace warptune::kernels {
namespace {

namespace sortnet = codegen::sortnet;
using sortnet::Extent;

constexpr int64_t default_length = 100'000;
constexpr int64_t default_rows = 512;
constexpr int64_t default_row_length = 256;

Scalar type_named(const std::string& name, const std::string& target) {
  const std::optional<Scalar> type = enum_named<Scalar>(name);
  if (!type || size_of(*type) < 4) {
    throw InputError(
        "{}: unknown type '{}'; keys and values are u32, i32, f32, u64, i64 or f64, and a value "
        "can be index",
        target, name);
  }
  return *type;
}

class SortWorkload : public Workload {
 public:
  SortWorkload(const std::string& target, const std::string& offsets_file)
      : segmented_(target.starts_with("seg")) {
    const std::vector<std::string> types = split(target.substr(target.find(':') + 1), ',');
    if (types.empty() || types.size() > 2)
      throw InputError("{}: name a key type, and perhaps a value type, as in sort:f32,u32", target);
    name_ = (segmented_ ? "segsort:" : "sort:") + join(types, ",");
    kind_.key = type_named(types[0], target);
    if (types.size() == 2)
      kind_.payload = types[1] == "index" ? sortnet::Payload::index : sortnet::Payload::value;
    if (kind_.payload == sortnet::Payload::value) kind_.value = type_named(types[1], target);
    if (offsets_file.empty()) return;
    if (!segmented_) throw InputError("--offsets is for segsort, and {} is one array", target);
    offsets_ = read_offsets(offsets_file);
  }

  WorkloadId id() const override {
    return {name_, "sort", hash_hex(name_), sortnet::generator_version};
  }

  Problem resolve(const Problem& asked, Need /*need*/) override {
    using Names = std::vector<std::string>;
    reject_unknown_names(
        asked, segmented_ ? Names{"rows", "n"} : Names{"n"},
        segmented_ ? Names{"order", "layout", "segments"} : Names{"order", "layout"});
    Problem problem = asked;
    choose_case(problem, "order", {"ascending", "descending"});
    choose_case(problem, "layout", {"linear", "slab"});
    if (!offsets_.empty()) {
      const int64_t rows = std::ssize(offsets_) - 1;
      problem.sizes = {{"rows", rows}, {"n", (offsets_.back() + rows - 1) / rows}};
      problem.cases["segments"] = "file-" + hash_hex(encode(offsets_)).substr(0, 12);
      return problem;
    }
    if (segmented_ &&
        !problem.cases.try_emplace("segments", "equal").first->second.starts_with("file-")) {
      choose_case(problem, "segments", names_of<Lengths>());
    }
    if (segmented_) problem.sizes.try_emplace("rows", default_rows);
    problem.sizes.try_emplace("n", segmented_ ? default_row_length : default_length);
    const auto [rows, length] = std::pair(rows_of(problem), problem.sizes.at("n"));
    if (std::min(rows, length) < 0 || std::max(rows, length) > sortnet::max_keys ||
        rows * length > sortnet::max_keys) {
      throw InputError("--size: {} must be from 0 to {} keys in all",
                       to_text(Problem{problem.sizes}), sortnet::max_keys);
    }
    return problem;
  }

  SpaceDefinition space(const Problem& problem, const Limits& limits) const override {
    const int64_t length = problem.sizes.at("n");
    return sortnet::sort_space(kind_of(problem), length,
                               std::min(rows_of(problem) * length, sortnet::max_keys), limits);
  }

  Program generate(const Problem& problem, const Config& config, Language language) const override {
    const int64_t length = problem.sizes.at("n");
    const Sizes sizes = {
        {"rows", rows_of(problem)},
        {"n", length},
        {"total", from_file(problem) ? offsets_.back() : rows_of(problem) * length}};
    codegen::Module module = sortnet::generate_sort(kind_of(problem), config, language);
    codegen::drop_idle_kernels(module, sizes);
    return codegen::instantiate(module, sizes);
  }

  Dataset dataset(const Problem& problem) override {
    const auto rows = static_cast<double>(rows_of(problem));
    const auto bytes = static_cast<double>(
        2 * (size_of(kind_.key) + (kind_.paired() ? size_of(kind_.value) : 0)) + 8);
    require_host_memory(rows * (static_cast<double>(problem.sizes.at("n")) * bytes + 16),
                        "the keys and their reference");
    const std::optional<Lengths> lengths =
        segmented_ ? enum_named<Lengths>(problem.cases.at("segments")) : Lengths::equal;
    if (!lengths && offsets_.empty())
      throw InputError("--case: segments from a file need that file, in --offsets");
    return sort_dataset(
        kind_of(problem),
        lengths ? seeded_offsets(*lengths, rows_of(problem), problem.sizes.at("n")) : offsets_,
        name_ + to_text(problem));
  }

  /// An odd length, near enough to take the same path.
  std::optional<Instance> further_instance(const Problem& problem) override {
    Problem other = problem;
    other.sizes["n"] = (problem.sizes.at("n") * 2 / 3 + 2) | 1;
    if (other.sizes == problem.sizes) other.sizes["n"] += 2;
    if (segmented_) other.sizes["rows"] = rows_of(problem) / 2 + 1;
    if (from_file(problem)) other.cases["segments"] = name_of(Lengths::skewed);
    return Instance{other, dataset(other)};
  }

  Emitted emit(const EmitRequest& request) const override {
    if (request.language == Language::c)
      throw InputError("--target: a sort is emitted as cuda, opencl, glsl or debug");
    const sortnet::SortKind kind = kind_of(request.problem);
    const std::vector<sortnet::RangeConfig> variants = configs_by_length(kind, request);
    return {
        sortnet::sort_files(kind, variants, request.name.empty() ? identifier(name_) : request.name,
                            request.language),
        sortnet::generate_sort(kind, request.config, request.language).kernels.size()};
  }

  std::string explain(const Problem& problem, const Config& config) const override {
    return sortnet::list_sort(kind_of(problem), config);
  }

 private:
  int64_t rows_of(const Problem& problem) const {
    return segmented_ ? problem.sizes.at("rows") : 1;
  }

  bool from_file(const Problem& problem) const {
    return !offsets_.empty() && problem.cases.at("segments").starts_with("file-");
  }

  sortnet::SortKind kind_of(const Problem& problem) const {
    sortnet::SortKind kind = kind_;
    kind.descending = problem.cases.at("order") == "descending";
    kind.slab_order = problem.cases.at("layout") == "slab";
    if (segmented_)
      kind.extent = problem.cases.at("segments") == "equal" ? Extent::rows : Extent::ragged;
    return kind;
  }

  bool segmented_;
  std::string name_;
  sortnet::SortKind kind_;
  Offsets offsets_;
};

}  // namespace

bool is_sort(const std::string& target) {
  return target.starts_with("sort:") || target.starts_with("segsort:");
}

std::unique_ptr<Workload> open_sort(const std::string& target, const std::string& offsets_file) {
  return std::make_unique<SortWorkload>(target, offsets_file);
}

}  // namespace warptune::kernels
