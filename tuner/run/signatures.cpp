#include "tuner/run/signatures.hpp"

#include <fmt/core.h>

namespace warptune::tuner {
namespace {

constexpr int64_t pointer_bytes = 8;

Formal shape_of(const Argument& argument) {
  if (argument.passing == Passing::buffer) return {Takes::pointer, pointer_bytes};
  if (argument.passing == Passing::local) return {Takes::local};
  const int64_t bytes = std::ssize(argument.bytes);
  return {bytes != size_of(argument.type) ? Takes::unknown
          : is_real(argument.type)        ? Takes::real
                                          : Takes::integer,
          bytes};
}

std::string describe(const Formal& formal) {
  if (formal.kind == Takes::pointer || formal.kind == Takes::local)
    return formal.kind == Takes::local ? "local memory" : "a buffer";
  return fmt::format("{} of {} bytes",
                     formal.kind == Takes::real      ? "a real"
                     : formal.kind == Takes::integer ? "an integer or a pointer"
                                                     : "a value",
                     formal.bytes);
}

bool fits(const Formal& given, const Formal& taken) {
  if (taken.kind == Takes::pointer || taken.kind == Takes::local || given.kind == Takes::local)
    return given.kind == taken.kind;
  if (taken.bytes != 0 && taken.bytes != given.bytes) return false;
  return given.kind == Takes::unknown || taken.kind == Takes::unknown ||
         (given.kind == Takes::real) == (taken.kind == Takes::real);
}

std::string misfit_in(const Plan& plan, const Program& program, const Compiled& compiled) {
  for (const Step& step : plan) {
    if (const auto* loop = std::get_if<Loop>(&step.action)) {
      if (std::string misfit = misfit_in(loop->body, program, compiled); !misfit.empty())
        return misfit;
      continue;
    }
    const auto& launch = std::get<Launch>(step.action);
    const std::string& name = program.kernels[launch.kernel].name;
    const auto found = compiled.signatures.find(name);
    if (found == compiled.signatures.end()) continue;
    const std::vector<Formal>& formals = found->second;
    if (formals.size() != launch.arguments.size())
      return fmt::format("{} has {} parameters, but is given {} arguments", name, formals.size(),
                         launch.arguments.size());
    for (size_t i = 0; i < formals.size(); ++i) {
      const Formal given = shape_of(launch.arguments[i]);
      if (!fits(given, formals[i]))
        return fmt::format("parameter {} of {} takes {}, but is given {}", i + 1, name,
                           describe(formals[i]), describe(given));
    }
  }
  return "";
}

}  // namespace

std::string find_misfit(const Program& program, const Compiled& compiled) {
  if (!program.user) return "";
  for (const Plan* plan : {&program.user->before, &program.plan, &program.user->after}) {
    if (std::string misfit = misfit_in(*plan, program, compiled); !misfit.empty()) return misfit;
  }
  return "";
}

}  // namespace warptune::tuner
