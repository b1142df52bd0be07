#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "core/dataset.hpp"
#include "core/files.hpp"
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
};

struct Emitted {
  std::vector<File> files;
  size_t kernels = 0;
  /// The user's files that these were made from, and must not replace.
  std::vector<std::string> inputs;
};

/// Something to tune: it declares a space, and turns a config into a Program.
class Workload {
 public:
  virtual ~Workload() = default;
  virtual WorkloadId id() const = 0;

  /// Checks `asked`, and fills in what it leaves open.
  virtual Problem resolve(const Problem& asked, Need need) = 0;
  virtual SpaceDefinition space(const Problem& problem, const Limits& limits) const = 0;
  /// May be called from several threads at once.
  virtual Program generate(const Problem& problem, const Config& config,
                           Language language) const = 0;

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

/// How to read and schedule a C target; and for a segmented sort, its file of offsets.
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
  bool operator==(const NestOptions&) const = default;
};

/// Tells the user of a choice made on their behalf.
using Notify = std::function<void(const std::string&)>;

/// `target` is a C file, a .scop file, a built-in loop nest or a sort.
std::unique_ptr<Workload> open_workload(const std::string& target, const NestOptions& options,
                                        const Notify& notify);

/// Whether `open_workload` would find something under this name.
bool is_target(const std::string& target);

/// Throws InputError if `asked` has a size or a case that is not listed.
void reject_unknown_names(const Problem& asked, const std::vector<std::string>& sizes,
                          const std::vector<std::string>& cases);

}  // namespace warptune::kernels
