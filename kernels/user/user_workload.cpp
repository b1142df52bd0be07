#include "kernels/user/user_workload.hpp"

#include <algorithm>

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "kernels/user/answers.hpp"
#include "kernels/user/c_reference.hpp"
#include "kernels/user/emit.hpp"
#include "kernels/user/recipe.hpp"

namespace warptune::kernels {
namespace {

using namespace user;

constexpr int64_t generator_version = 1;

class UserWorkload : public Workload {
 public:
  UserWorkload(Spec spec, Notify notify) : spec_(std::move(spec)), notify_(std::move(notify)) {
    const Limits cuda;
    station_.properties = {{"threads_per_block", cuda.threads_per_block},
                           {"shared_bytes", cuda.shared_bytes},
                           {"registers_per_block", cuda.registers_per_block},
                           {"warp_size", 32}};
  }

  std::string name() const override { return spec_.path.stem(); }

  WorkloadId id() const override {
    std::string text = spec_.identity + code().source.hash() + name_of(check());
    if (spec_.reference && !spec_.reference->source.empty())
      text += Code(spec_, spec_.reference->source, true).source.hash();
    // A command's scripts and sources are part of what is tuned.
    for (const auto& words : {spec_.checker, spec_.host ? spec_.host->build : Words{},
                              spec_.host ? spec_.host->run : Words{}}) {
      for (const Text& word : words) {
        if (std::error_code bad; std::filesystem::is_regular_file(spec_.folder() / word.text, bad))
          text += hash_of_file(word.text);
      }
    }
    return {name(), spec_.host ? "host" : "kernel", hash_hex(text), generator_version, check()};
  }

  Preferences preferences() const override {
    Preferences preferences = spec_.preferences;
    preferences.language = spec_.language;
    if (spec_.host)
      preferences.host_timer = spec_.host->traced ? HostTimer::traced : HostTimer::reported;
    return preferences;
  }

  void attach(const Station& station) override {
    station_ = station;
    attached_ = true;
  }

  Problem resolve(const Problem& asked, Need need) override {
    Problem problem = asked;
    if (!spec_.cases.contains(data_case)) problem.cases.erase(data_case);
    reject_unknown_names(problem, keys_of(spec_.sizes), keys_of(spec_.cases));
    problem.sizes.insert(spec_.sizes.begin(), spec_.sizes.end());
    for (const auto& [name, choices] : spec_.cases) choose_case(problem, name, choices);
    if (need != Need::data) return problem;
    code();
    std::string hashes;
    for (const ArgumentSpec& argument : spec_.arguments) {
      for (const Text& file : {argument.contents.file, argument.answer.file}) {
        if (!file.empty())
          hashes += at_place(file.place,
                             [&] { return hash_of_file(scope(problem).expand({file.text})); });
      }
    }
    if (!hashes.empty()) problem.cases.try_emplace(data_case, hash_hex(hashes).substr(0, 12));
    return problem;
  }

  SpaceDefinition space(const Problem& problem, const Limits& /*limits*/) const override {
    const Scope general = scope(problem);
    SpaceDefinition definition;
    for (const ParameterSpec& parameter : spec_.parameters) {
      std::vector<Value> values = general.values_of(parameter);
      const Value preferred = parameter.preferred.value_or(values[0]);
      definition.parameters.push_back({parameter.name, std::move(values), preferred});
    }
    for (const Text& text : spec_.constraints) {
      const std::string place = fmt::format("{}: constraint '{:.200}'", text.place, text.text);
      const Term term = general.term({text.text, place});
      definition.constraints.push_back(at_place(place, [&] { return term.scalar(); }));
      definition.places.push_back(place);
    }
    for (const CallSpec& call : spec_.kernels) assign_parameters(call, definition);
    add_limits(general, definition);
    return definition;
  }

  std::vector<std::string> remarks(const Space& space) const override {
    Config moved;
    std::vector<std::string> unset;
    for (const ParameterSpec& parameter : spec_.parameters) {
      const Value& value = space.default_config().at(parameter.name);
      if (parameter.preferred && to_text(*parameter.preferred) != to_text(value))
        moved[parameter.name] = value;
      if (!parameter.preferred && spec_.positional)
        unset.push_back(parameter.name + "=" + to_text(value));
    }
    std::vector<std::string> notes;
    if (!moved.empty())
      notes.push_back("the file's default config is not valid; the nearest has " + to_text(moved));
    if (!unset.empty())
      notes.push_back("the file lacks defaults; the first valid config has " + join(unset, ","));
    return notes;
  }

  Expr formula(const Problem& problem, const std::string& text,
               const std::set<std::string>& free) const override {
    return scope(problem).term({text}, free).scalar();
  }

  Recipe recipe(const Problem& problem) const override {
    Recipe made = recipe_of(code(), scope(problem), problem.sizes);
    for (const File& file : code().source.files())
      made.files[file.path] = warptune::hash_of_file(file.path);
    return made;
  }

  Program generate(const Problem& problem, const Config& config,
                   Language /*language*/) const override {
    const Scope chosen = scope(problem).with(config);
    if (spec_.host) return build_host_program(chosen);
    const auto roles = roles_.find(to_text(problem));
    return build_program(code(), chosen, resolve_operands(code().declarations, chosen),
                         roles == roles_.end() ? Roles{} : roles->second);
  }

  Dataset dataset(const Problem& problem) override {
    if (spec_.host) return {};
    note_unused_parameters();
    const Scope general = scope(problem);
    const Scope chosen = general.with(reference_config(problem));
    const std::vector<Operand> operands = resolve_operands(code().declarations, chosen);
    Answers answers = make_answers(general, operands, oracle(chosen, operands),
                                   id().source_hash + to_text(problem), notify_);
    roles_[to_text(problem)] = answers.roles;
    return answers.dataset;
  }

  std::optional<Instance> further_instance(const Problem& problem) override {
    if (spec_.further_sizes.empty()) return std::nullopt;
    const Problem other = further_problem(problem);
    return Instance{other, dataset(other)};
  }

  std::optional<Program> validate(const Problem& problem) const override {
    if (spec_.host) return std::nullopt;
    note_unused_parameters();
    further_problem(problem);
    const Scope general = scope(problem);
    const Scope chosen = general.with(reference_config(problem));
    const std::vector<Operand> operands = resolve_operands(code().declarations, chosen);
    validate_answers(general, operands);
    if (spec_.unchecked || !spec_.reference) return std::nullopt;
    // This builds a reference in C or C++.
    oracle(chosen, operands);
    if (spec_.reference->kernels.empty()) return std::nullopt;
    return build_program(Code(spec_, spec_.reference->source), chosen, operands, {},
                         &spec_.reference->kernels);
  }

  Emitted emit(const EmitRequest& request) const override {
    if (spec_.host)
      throw InputError("{} is built by its own command; `best --format flags` gives its parameters",
                       name());
    if (request.language != spec_.language)
      throw InputError("--target: {} is {} source, and can be emitted only as that", name(),
                       name_of(spec_.language.value_or(Language::cuda)));
    return emit_tuned(code(), scope(request.problem).with(request.config),
                      generate(request.problem, request.config, request.language),
                      request.name.empty() ? name() + "_tuned" : request.name,
                      explain(request.problem, request.config));
  }

  std::string explain(const Problem& problem, const Config& config) const override {
    return describe_variant(fmt::format("{} ({}) with {}{}", name(), to_text(problem),
                                        to_text(config), spec_.unchecked ? ", UNCHECKED" : ""),
                            generate(problem, config, Language::cuda));
  }

 private:
  using Words = std::vector<Text>;

  Scope scope(const Problem& problem) const { return {spec_, problem, station_.properties}; }

  Config reference_config(const Problem& problem) const {
    Config config = Space(space(problem, {})).default_config();
    for (const auto& [name, text] : spec_.reference ? spec_.reference->config : Named{}) {
      if (!config.contains(name))
        throw InputError("{}: unknown parameter '{}'{}", text.place, name,
                         suggestion(name, keys_of(config)));
      config[name] = scope(problem).value(text);
    }
    return config;
  }

  Problem further_problem(const Problem& problem) const {
    Problem other = problem;
    for (const auto& [name, text] : spec_.further_sizes) {
      if (!other.sizes.contains(name)) throw InputError("{}: unknown size '{}'", text.place, name);
      other.sizes[name] = scope(problem).count(text, 0);
    }
    return other;
  }

  /// Read on first use, since a space needs no source.
  const Code& code() const {
    if (!spec_.obstacle.empty()) throw InputError("{}", spec_.obstacle);
    if (!code_) code_.emplace(spec_);
    return *code_;
  }

  std::string hash_of_file(const std::string& name) const {
    std::string hash = warptune::hash_of_file(spec_.folder() / name);
    if (hash.empty()) throw InputError("the file '{}' is missing", name);
    return hash;
  }

  Check check() const {
    if (spec_.host) return Check::exit_status;
    if (spec_.unchecked) return Check::none;
    if (spec_.reference)
      return spec_.reference->function || !spec_.reference->kernels.empty() ? Check::reference
                                                                            : Check::default_;
    if (std::ranges::any_of(spec_.arguments,
                            [](const ArgumentSpec& a) { return !a.answer.empty(); }))
      return Check::reference;
    return spec_.checker.empty() ? Check::default_ : Check::checker;
  }

  Oracle oracle(const Scope& chosen, const std::vector<Operand>& operands) const {
    if (spec_.unchecked || (!spec_.reference && check() != Check::default_)) return {};
    if (spec_.reference && spec_.reference->function) {
      return [function = std::make_shared<CReference>(chosen, operands)](
                 const Dataset& dataset, const Roles&) { function->run(dataset); };
    }
    const bool own = check() == Check::reference;
    const auto sources = std::make_shared<Code>(spec_, own ? spec_.reference->source : Text{});
    return [&, own, sources](const Dataset& dataset, const Roles& roles) {
      at_place(fmt::format(
                   "{}: the {}", spec_.path.string(),
                   own ? "reference kernel" : "default config, which the others are held against"),
               [&] {
                 station_.record(build_program(*sources, chosen, operands, roles,
                                               own ? &spec_.reference->kernels : nullptr),
                                 dataset);
               });
    };
  }

  /// With no device, only a CUDA GPU's limit on threads applies, and only where it can be told.
  void add_limits(const Scope& general, SpaceDefinition& definition) const {
    const auto add = [&](const Text& factors, const Text& when, const char* limit) {
      if (factors.empty()) return;
      try {
        Expr amount = 1;
        for (const Expr& side : general.items(factors)) amount = amount * side;
        const int64_t most = station_.properties.at(limit);
        definition.constraints.push_back(
            when.empty() ? le(amount, most)
                         : select(general.items(when).at(0), le(amount, most), 1));
        definition.places.push_back(fmt::format("{}: the device's limit of {} {}", factors.place,
                                                most, replace_all(limit, "_", " ")));
      } catch (const InputError&) {
        if (attached_) throw;
      }
    };
    for (const auto* calls : {&spec_.before, &spec_.kernels, &spec_.after}) {
      for (const CallSpec& call : *calls) {
        add(call.block, call.when, "threads_per_block");
        if (attached_) add(call.shared, call.when, "shared_bytes");
      }
    }
    // With no launch given, Kernel Tuner's names for the sides of a block stand for one.
    std::vector<std::string> sides = {"block_size_x", "block_size_y", "block_size_z"};
    std::erase_if(sides, [&](const std::string& side) { return !general.knows(side); });
    if (spec_.kernels.empty() && !spec_.host && !sides.empty())
      add({"[" + join(sides) + "]", spec_.path}, {}, "threads_per_block");
  }

  void assign_parameters(const CallSpec& call, SpaceDefinition& definition) const {
    for (const Text& name : call.parameters) {
      const auto parameter = std::ranges::find(definition.parameters, name.text, &Parameter::name);
      if (parameter == definition.parameters.end())
        throw InputError("{}: unknown parameter '{}'", name.place, name.text);
      if (!parameter->kernel.empty())
        throw InputError(
            "{}: '{}' is listed for two kernels; one that they share is listed for none",
            name.place, name.text);
      parameter->kernel = label_of(spec_, call);
    }
  }

  void note_unused_parameters() const {
    std::string mentions = spec_.identity;
    std::ranges::replace_if(
        mentions, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
    const std::vector<std::string> words = split(mentions, ' ');
    for (const ParameterSpec& parameter : spec_.parameters) {
      if (roles_.empty() && std::ranges::count(words, parameter.name) == 1 &&
          !code().source.may_use(parameter.name))
        notify_(fmt::format("{}: neither the source nor this file uses the parameter '{}'",
                            parameter.values.place, parameter.name));
    }
  }

  Spec spec_;
  Notify notify_;
  Station station_;
  bool attached_ = false;
  mutable std::optional<Code> code_;
  /// By problem.
  std::map<std::string, Roles> roles_;
};

}  // namespace

std::unique_ptr<Workload> open_user_kernel(const std::string& path, bool unchecked,
                                           const Notify& notify) {
  Spec spec = lower_case(path).ends_with(".toml") ? read_toml_spec(path) : read_t1_spec(path);
  spec.unchecked = spec.unchecked || unchecked;
  if (spec.unchecked) spec.checker.clear();
  return std::make_unique<UserWorkload>(std::move(spec), notify);
}

}  // namespace warptune::kernels
