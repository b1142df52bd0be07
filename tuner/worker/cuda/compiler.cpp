#include "tuner/worker/cuda/compiler.hpp"

#include <algorithm>
#include <sstream>

#include "core/error.hpp"
#include "core/text.hpp"
#include "tuner/device/architectures.hpp"
#include "tuner/worker/backend.hpp"
#include "tuner/worker/cuda/library.hpp"

namespace warptune::tuner::cuda {
namespace {

/// The number that stands before `unit` in `line`, or zero.
int64_t number_before(std::string_view line, std::string_view unit) {
  const size_t end = line.find(unit);
  if (end == std::string_view::npos || end == 0) return 0;
  const size_t begin = line.find_last_not_of("0123456789", end - 1) + 1;
  return begin == end ? 0 : std::stoll(std::string(line.substr(begin, end - begin)));
}

std::vector<Resources> parse_resources(const std::string& log) {
  std::vector<Resources> all;
  bool of_kernel = false;  // Properties are listed for the functions that a kernel calls, too.
  for (const std::string& line : split(log, '\n')) {
    const auto has = [&](std::string_view text) { return line.find(text) != std::string::npos; };
    if (has("Compiling entry function '")) all.push_back({split(line, '\'').at(1), 0, 0, 0, 0});
    if (all.empty()) continue;
    Resources& kernel = all.back();
    if (has("Function properties for ")) of_kernel = line.ends_with(" " + kernel.kernel);
    if (of_kernel && has(" bytes stack frame")) {
      kernel.local_bytes = number_before(line, " bytes stack frame");
      kernel.spill_bytes = number_before(line, " bytes spill stores");
    }
    if (has(": Used ")) {
      kernel.registers = number_before(line, " registers");
      kernel.shared_bytes = number_before(line, " bytes smem");
    }
  }
  return all;
}

/// Reads a declaration such as `.param .f32 name` or `.param .align 8 .b8 name[16]`.
Formal formal_in(const std::string& declaration) {
  Formal formal;
  for (const std::string& word : split(replace_all(declaration, "\t", " "), ' ')) {
    if (word.size() < 3 || word[0] != '.' ||
        word.find_first_not_of("0123456789", 2) != std::string::npos)
      continue;
    formal = {word[1] == 'f'   ? Takes::real
              : word[1] == 'b' ? Takes::unknown
                               : Takes::integer,
              std::stoll(word.substr(2)) / 8};
  }
  if (contains(declaration, "[")) formal.bytes *= number_before(declaration, "]");
  return formal;
}

std::vector<Formal> formals_of(const std::string& entry, const std::string& ptx) {
  // A declaration may come first, with its bracket on the next line.
  const size_t begin = ptx.find('(', ptx.find(".entry " + entry + "("));
  return map_to_vector(
      split(std::string_view(ptx).substr(begin + 1, ptx.find(')', begin) - begin - 1), ','),
      formal_in);
}

/// The threads that `.maxntid` allows, which stands between an entry's parameters and its body.
std::optional<int64_t> launch_bound_of(const std::string& entry, const std::string& ptx) {
  constexpr std::string_view directive = ".maxntid";
  const size_t begin = ptx.find(".entry " + entry + "(");
  const std::string_view head = std::string_view(ptx).substr(begin, ptx.find('{', begin) - begin);
  const size_t at = head.find(directive);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view sides = head.substr(at + directive.size());
  int64_t threads = 1;
  for (const std::string& side : split(sides.substr(0, sides.find('\n')), ','))
    threads *= std::stoll(side);
  return threads;
}

}  // namespace

std::string find_compiler(const std::string& wanted, const std::string& target) {
  // CUDA 13 dropped the architectures before this one.
  constexpr int oldest_in_cuda_13 = 75;
  const std::string part = wanted == "nvcc" ? "nvcc" : "nvrtc";
  const auto compiler = part == "nvcc" ? open_nvcc() : open_nvrtc(newest_toolkit_major);
  std::string name = compiler->name();
  const int architecture = architecture_number(target);
  const bool old = architecture < oldest_in_cuda_13;
  const std::string remedy = how_to_install(part, old ? oldest_major : newest_toolkit_major);
  if (!compiler->supports(architecture))
    throw EnvironmentError("{} is too {} for {}; {}", name, old ? "new" : "old", target, remedy);
  try {
    compiler->compile({"__global__ void nothing() {}"}, target);
  } catch (const VariantError& error) {
    throw EnvironmentError("{} cannot compile an empty kernel for {}: {}\nTo replace it, {}", name,
                           target, trim(error.what()), remedy);
  }
  return name;
}

std::vector<std::string> names_to_lower(const Program& program) {
  if (!program.user) return {};
  std::set<std::string> names;
  for (const Kernel& kernel : program.kernels) names.insert(kernel.name);
  for (const Symbol& symbol : program.user->symbols) names.insert(symbol.name);
  return {names.begin(), names.end()};
}

std::vector<std::string> options_of(const Program& program) {
  std::vector<std::string> options =
      program.user ? program.user->options : std::vector<std::string>{};
  if (std::ranges::none_of(options, [](const std::string& o) {
        return o.starts_with("-std") || o.starts_with("--std");
      }))
    options.insert(options.begin(), "--std=c++17");
  return options;
}

std::string without_statistics(const std::string& log) {
  std::string kept;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("ptxas info") && !contains(line, " bytes stack frame, "))
      kept += line + "\n";
  }
  return kept;
}

void describe_kernels(Compiled& compiled, const std::string& log, const std::string& ptx) {
  const std::vector<Resources> all = parse_resources(log);
  if (compiled.lowered.empty()) compiled.resources = all;
  for (const auto& [name, entry] : compiled.lowered) {
    if (const auto used = std::ranges::find(all, entry, &Resources::kernel); used != all.end())
      compiled.resources.emplace_back(*used).kernel = name;
    if (!contains(ptx, ".entry " + entry + "(")) continue;
    compiled.signatures[name] = formals_of(entry, ptx);
    if (const auto bound = launch_bound_of(entry, ptx)) compiled.launch_bounds[name] = *bound;
  }
}

}  // namespace warptune::tuner::cuda
