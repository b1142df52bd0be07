#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "core/dataset.hpp"
#include "core/files.hpp"
#include "core/recipe.hpp"
#include "core/space.hpp"
#include "core/trial.hpp"

namespace warptune::kernels {

/// How much of a problem a command needs. Finding out more can mean running the user's program.
enum class Need : unsigned char { nothing, sizes, data };

/// A problem with its inputs and reference results.
struct Instance {
  Problem problem;
  Dataset dataset;
};

struct EmitRequest {
  Problem problem;
  Config config;
  Language language = Language::cuda;
  /// For the emitted function or files; empty for the workload's own.
  std::string name;
  /// The winners at other sizes, for a workload whose emitted code can choose by size.
  std::vector<std::pair<Problem, Config>> other_winners;
  /// `config` is a stored winner, and not the default.
  bool tuned = false;
  /// The user named no size and fixed no parameter, so the code should suit all sizes.
  bool for_all_sizes = false;
};

struct Emitted {
  std::vector<File> files;
  size_t kernels = 0;
  /// The user's files that these were made from, and must not replace.
  std::vector<std::string> inputs;
};

/// An expression, or a template in which `{…}` stands for one.
struct Text {
  std::string text;
  /// Such as `conv.toml:12`.
  std::string place;

  bool empty() const { return text.empty(); }
};

using Named = std::vector<std::pair<std::string, Text>>;

/// How a program that launches its own kernels is timed.
enum class HostTimer : unsigned char { none, traced, reported };

/// What a workload's file says of how to tune it. The command line overrides what it can.
struct Preferences {
  std::string compiler;
  std::string architecture;
  std::string code;
  std::string objective;
  Named metrics;
  /// Each as `--over` takes it.
  std::vector<std::string> over;
  std::optional<int64_t> evaluations;
  std::optional<double> fraction;
  std::optional<double> seconds;
  /// The only one that it runs in.
  std::optional<Language> language;
  HostTimer host_timer = HostTimer::none;
};

/// The device that a workload will run on.
struct Station {
  Properties properties;
  /// Runs a program once, and leaves its results where the dataset has the expected ones. Throws
  /// InputError if it fails.
  std::function<void(const Program&, const Dataset&)> record;
};

/// Something to tune: it declares a space, and turns a config into a Program.
class Workload {
 public:
  virtual ~Workload() = default;
  virtual WorkloadId id() const = 0;
  virtual std::string name() const { return id().name; }

  virtual Preferences preferences() const { return {}; }
  /// Comes before all that depends on the device.
  virtual void attach(const Station& /*station*/) {}

  /// Checks `asked`, and fills in what it leaves open.
  virtual Problem resolve(const Problem& asked, Need need) = 0;
  virtual SpaceDefinition space(const Problem& problem, const Limits& limits) const = 0;
  /// What the user should know of how that space came out.
  virtual std::vector<std::string> remarks(const Space& /*space*/) const { return {}; }
  /// Parses `text` with the problem's names written out. Parameters and `free` names are left.
  virtual Expr formula(const Problem& problem, const std::string& text,
                       const std::set<std::string>& free) const;
  virtual Recipe recipe(const Problem& /*problem*/) const { return {}; }
  /// May be called from several threads at once.
  virtual Program generate(const Problem& problem, const Config& config,
                           Language language) const = 0;

  /// Throws InputError for the mistakes that `dataset` would meet, as far as they show without data
  /// or a device. Returns the reference if it is a Program, for the caller to compile.
  virtual std::optional<Program> validate(const Problem& /*problem*/) const { return std::nullopt; }
  virtual Dataset dataset(const Problem& problem) = 0;
  /// Another size at which to check finalists, where the workload allows one.
  virtual std::optional<Instance> further_instance(const Problem& problem) = 0;

  /// Source that builds without warptune.
  virtual Emitted emit(const EmitRequest& request) const = 0;
  /// What the generator made of the input, for people to read.
  virtual std::string explain(const Problem& problem, const Config& config) const = 0;

  /// Only loop nests have these: a schedule, and tile, block and grid sizes in PPCG's syntax.
  virtual std::string schedule_text() const;
  virtual Config config_from_sizes(const std::string& sizes);
  virtual std::string sizes_from_config(const Config& config) const;
};

/// How to read and schedule a C target; for a segmented sort, its file of offsets; and for a user's
/// kernel, whether to check nothing.
struct NestOptions {
  std::vector<std::string> include_folders;
  std::vector<std::string> defines;
  std::vector<std::string> other_sources;
  std::string compile_commands;
  std::vector<std::string> functions;
  bool keep_schedule = false;
  std::string schedule_file;
  std::string context;
  std::string offsets_file;
  bool unchecked = false;
  bool operator==(const NestOptions&) const = default;
  WARPTUNE_FIELDS(include_folders, defines, other_sources, compile_commands, functions,
                  keep_schedule, schedule_file, context, offsets_file, unchecked)
};

/// Tells the user of a choice made on their behalf.
using Notify = std::function<void(const std::string&)>;

/// `target` is a C file, a .scop file, a built-in loop nest, a sort, or a TOML or T1 file.
std::unique_ptr<Workload> open_workload(const std::string& target, const NestOptions& options,
                                        const Notify& notify);

/// Whether `open_workload` would find something under this name.
bool is_target(const std::string& target);

/// Throws InputError if `asked` has a size or a case that is not listed.
void reject_unknown_names(const Problem& asked, const std::vector<std::string>& sizes,
                          const std::vector<std::string>& cases);

/// Gives `problem` the first of `choices` for a case that it lacks. Throws InputError for another.
void choose_case(Problem& problem, const std::string& name,
                 const std::vector<std::string>& choices);

/// Parses `text` with the sizes and cases of `problem` written out.
Expr formula_for(const Problem& problem, const std::string& text);

}  // namespace warptune::kernels
