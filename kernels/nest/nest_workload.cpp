#include "kernels/nest/nest_workload.hpp"

#include <algorithm>

#include "codegen/dialect.hpp"
#include "codegen/polyhedral/drop_in.hpp"
#include "codegen/polyhedral/tuning.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "kernels/nest/builtins.hpp"
#include "kernels/nest/loading.hpp"
#include "kernels/nest/reference.hpp"
#include "kernels/nest/sizes.hpp"

namespace warptune::kernels {
namespace {

using polyhedral::Nest;

constexpr const char* rounding_case = "fp";

bool is_strict(const Problem& problem) { return problem.cases.at(rounding_case) == "strict"; }

class NestWorkload : public Workload {
 public:
  NestWorkload(const std::string& target, const NestOptions& options, Notify notify)
      : builtin_(find_builtin(target)),
        name_(std::filesystem::path(target).stem()),
        notify_(std::move(notify)),
        loaded_(load_target(target, options, notify_)),
        analysis_(analysis_options(options)) {
    source_.scop = loaded_.scop;
    source_.hash = source_hash(source_.scop, analysis_);
  }

  WorkloadId id() const override {
    return {name_, builtin_ != nullptr ? "builtin" : "nest", source_.hash,
            polyhedral::generator_version};
  }

  Problem resolve(const Problem& asked, Need need) override {
    analyse();
    Problem problem{by_own_names(source_, asked.sizes), asked.cases};
    reject_unknown_names(problem, size_names(source_), {rounding_case});
    const auto rounding = problem.cases.find(rounding_case);
    if (rounding != problem.cases.end() && rounding->second != "fused" &&
        rounding->second != "strict") {
      throw InputError("--case: fp is '{}', but must be fused or strict", rounding->second);
    }
    planned_ = need == Need::data ? size_names(source_) : keys_of(problem.sizes);
    if (need != Need::nothing) choose_sizes(problem.sizes, need);
    if (need == Need::data) choose_rounding(problem);
    // Unless the data shows otherwise, only exact rounding is sure to give the original's results.
    problem.cases.try_emplace(rounding_case, builtin_ != nullptr ? "fused" : "strict");
    return problem;
  }

  SpaceDefinition space(const Problem& problem, const Limits& limits) const override {
    Sizes sizes = problem.sizes;
    std::erase_if(sizes,
                  [&](const auto& size) { return std::ranges::count(planned_, size.first) == 0; });
    return polyhedral::nest_space(source_.nests, limits, sizes, is_strict(problem));
  }

  Program generate(const Problem& problem, const Config& config, Language language) const override {
    Program program =
        codegen::instantiate(variant(problem, config, language).module, problem.sizes);
    for (const Nest* nest : polyhedral::scheduled(source_.nests, config)) {
      for (const polyhedral::Array& array : nest->arrays) {
        if (!array.in_memory) continue;
        program.buffers.push_back({nest->name(array), role_of(array, problem.sizes),
                                   buffer_bytes(source_, *nest, array, problem.sizes)});
      }
    }
    return program;
  }

  Dataset dataset(const Problem& problem) override {
    if (!reference_ || reference_sizes_ != problem.sizes) make_own_reference(problem.sizes, false);
    return reference_.value().dataset;
  }

  std::optional<Instance> further_instance(const Problem& problem) override {
    std::optional<Sizes> sizes = further_sizes(source_, problem.sizes);
    if (!sizes) return std::nullopt;
    std::string obstacle = "seeded inputs give NaNs, or amplify rounding";
    try {
      sizes = with_seeded_lengths(source_, *sizes);
      const Reference reference = make_reference(source_, seeded_inputs(source_, *sizes), true);
      if (reference.meaningful && (reference.instability.empty() || is_strict(problem))) {
        return Instance{{*sizes, problem.cases}, reference.dataset};
      }
    } catch (const InputError& error) {
      obstacle = error.what();
    }
    notify_("the finalists are checked at one size only: " + obstacle);
    return std::nullopt;
  }

  Emitted emit(const EmitRequest& request) const override {
    emitted_ = request.config;
    const polyhedral::Variant made = variant(request.problem, request.config, request.language);
    return {polyhedral::drop_in_files(source_.scop, source_.nests, made,
                                      request.name.empty() ? name_ : request.name),
            made.module.kernels.size(), loaded_.inputs};
  }

  std::string explain(const Problem& /*problem*/, const Config& config) const override {
    polyhedral::AnalysisOptions options = analysis_;
    options.explain = true;
    return polyhedral::explain(source_.scop, polyhedral::analyse(source_.scop, options), config);
  }

  std::string schedule_text() const override {
    return join(
        map_to_vector(polyhedral::scheduled(source_.nests, emitted_), std::mem_fn(&Nest::schedule)),
        std::string(schedule_separator) + "\n");
  }

  Config config_from_sizes(const std::string& sizes) override {
    analyse();
    return polyhedral::parse_ppcg_sizes(source_.nests, sizes);
  }

  std::string sizes_from_config(const Config& config) const override {
    return polyhedral::print_ppcg_sizes(source_.nests, config);
  }

 private:
  /// Left until it is needed, since a look-up needs only the hash.
  void analyse() {
    if (!source_.nests.empty()) return;
    source_.nests = polyhedral::analyse(source_.scop, analysis_);
    for (const Nest& nest : source_.nests) {
      for (const std::string& note : nest.notes)
        notify_(fmt::format("{}:{}: {}", source_.scop.files[0].name, nest.region->line, note));
    }
  }

  polyhedral::Variant variant(const Problem& problem, const Config& config,
                              Language language) const {
    return polyhedral::generate(source_.scop, source_.nests, config, language, is_strict(problem));
  }

  void capture(Need need) {
    try {
      captured_ = captured_inputs(source_, need == Need::data, notify_);
    } catch (const InputError& error) {
      notify_(fmt::format("using seeded inputs, as {}", error.what()));
    }
  }

  /// Sizes that are not asked for come from the program, else from the built-in, else from a guess.
  void choose_sizes(Sizes& sizes, Need need) {
    const size_t wanted = size_names(source_).size();
    if (source_.scop.is_program() && (need == Need::data || sizes.size() < wanted)) capture(need);
    if (captured_) sizes.insert(captured_->sizes.begin(), captured_->sizes.end());
    if (builtin_ != nullptr)
      sizes.insert(builtin_->default_sizes.begin(), builtin_->default_sizes.end());
    const Sizes given = sizes;
    sizes = guess_sizes(source_, sizes);
    if (const auto problem = objection_to(source_, sizes))
      throw InputError("--size {}: {}", to_text(Problem{sizes}), *problem);
    const bool seeded = need == Need::data && (!captured_ || captured_->sizes != sizes);
    if (seeded) sizes = with_seeded_lengths(source_, sizes);
    if (given != sizes)
      notify_(fmt::format("using the sizes {}; see --size", to_text(Problem{sizes})));
    if (seeded && captured_) {
      notify_(fmt::format("using seeded inputs, as the program itself has {}",
                          to_text(Problem{captured_->sizes})));
    }
  }

  void make_own_reference(const Sizes& sizes, bool probe) {
    require_host_memory(host_bytes(source_, sizes), "the inputs and the reference");
    const bool real = captured_ && captured_->sizes == sizes;
    reference_ = make_reference(source_, real ? *captured_ : seeded_inputs(source_, sizes), probe);
    reference_sizes_ = sizes;
    // Any variant that also makes NaNs would pass.
    if (!reference_->meaningful && !real) {
      throw InputError(
          "{}: the original loops make NaNs of seeded inputs, so nothing could be checked; give "
          "the "
          "file a `main` that runs them on real ones, at the sizes to tune",
          source_.scop.files[0].name);
    }
    if (!reference_->meaningful)
      notify_("some results of the original loops are NaN, and a variant must match them");
  }

  void choose_rounding(Problem& problem) {
    const bool open = !problem.cases.contains(rounding_case);
    make_own_reference(problem.sizes, builtin_ == nullptr && (open || !is_strict(problem)));
    const std::string& instability = reference_.value().instability;
    problem.cases.try_emplace(rounding_case, instability.empty() ? "fused" : "strict");
    if (instability.empty()) return;
    notify_(fmt::format("these inputs amplify rounding: {}. {}", instability,
                        open ? "So variants neither fuse nor reorder (fp=strict)."
                             : "Fused variants may fail; use --case fp=strict."));
  }

  const Builtin* builtin_;
  std::string name_;
  Notify notify_;
  Loaded loaded_;
  polyhedral::AnalysisOptions analysis_;
  Source source_;
  std::optional<Inputs> captured_;
  std::optional<Reference> reference_;
  Sizes reference_sizes_;
  /// The sizes that defaults may depend on. Those found only to count launches are not among them.
  std::vector<std::string> planned_;
  /// The config whose schedule is saved.
  mutable Config emitted_;
};

}  // namespace

std::unique_ptr<Workload> open_nest(const std::string& target, const NestOptions& options,
                                    const Notify& notify) {
  return std::make_unique<NestWorkload>(target, options, notify);
}

std::string extract_scop(const std::string& file, const NestOptions& options,
                         const Notify& notify) {
  if (!file.ends_with(".c"))
    throw InputError("{}: extract takes a C file, whose name ends in .c", file);
  const polyhedral::Scop scop = load_target(file, options, notify).scop;
  polyhedral::analyse(scop, {});
  return write_scop(scop);
}

}  // namespace warptune::kernels
