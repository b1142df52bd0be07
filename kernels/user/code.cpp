#include "kernels/user/code.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "kernels/user/contents.hpp"
#include "kernels/user/recipe.hpp"

namespace warptune::kernels::user {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_of(const Spec& spec, const Text& further, bool alone) {
  std::vector<Text> names = alone ? std::vector<Text>{} : spec.sources;
  if (!further.empty()) names.push_back(further);
  return map_to_vector(names, [&](const Text& name) {
    fs::path path = spec.folder() / name.text;
    if (!fs::is_regular_file(path))
      throw InputError("{}: the source file '{}' is missing", name.place, name.text);
    return path;
  });
}

std::vector<fs::path> folders_of(const Spec& spec) {
  std::vector<fs::path> folders;
  for (const Text& name : spec.include_folders) {
    if (!fs::is_directory(folders.emplace_back(spec.folder() / name.text)))
      throw InputError("{}: the folder '{}' is missing", name.place, name.text);
  }
  for (const Text& option : spec.options) {
    if (option.text.starts_with("-I"))
      folders.push_back(spec.folder() / trim(option.text.substr(2)));
  }
  return folders;
}

std::array<int64_t, 3> numbers_of(const std::array<Expr, 3>& sides, const Text& text,
                                  int64_t least) {
  return at_place(text.place, [&] {
    std::array<int64_t, 3> numbers = {};
    std::ranges::transform(sides, numbers.begin(), [&](const Expr& side) {
      return whole_number(side.value_at({}), least);
    });
    if (std::ranges::max(numbers) > INT32_MAX)
      throw InputError("a side of {} is over 2^31 - 1", std::ranges::max(numbers));
    return numbers;
  });
}

std::array<int64_t, 3> grid_of(const CallSpec& call, const Recipe::Launch& launch) {
  return numbers_of(launch.grid, call.grid.empty() ? call.threads : call.grid, 0);
}

Plan plan_of(const std::vector<CallSpec>& calls, const Code& code, const Scope& scope,
             const std::vector<Operand>& operands, Program& program) {
  Plan plan;
  for (const CallSpec& call : calls) {
    if (!call.when.empty() && !truth(scope.value(call.when))) continue;
    const Recipe::Launch launch = launch_of(call, scope);
    const Kernel kernel{scope.expand(call.name), numbers_of(launch.block, call.block, 1),
                        call.shared.empty() ? 0 : scope.count(call.shared, 0), launch.label};
    if (kernel.dynamic_shared_bytes > 0 && scope.spec().language != Language::cuda)
      throw InputError("{}: OpenCL passes shared memory as an argument with memory = \"local\"",
                       call.shared.place);
    const auto [x, y, z] = grid_of(call, launch);
    Step step{
        Launch{program.kernels.size(),
               {x, y, z},
               map_to_vector(bind_call(call, code.declarations, scope), [&](const Passed& passed) {
                 return argument_for(passed, operands, scope);
               })}};
    if (!call.repeat.empty())
      step = {Loop{"round", 0, lt(Expr::name("round"), scope.count(call.repeat, 0)), 1, {step}}};
    program.kernels.push_back(kernel);
    plan.push_back(std::move(step));
  }
  return plan;
}

Buffer buffer_of(const Operand& operand, const Roles& roles, const Scope& scope) {
  const auto found = roles.find(operand.name());
  Buffer buffer{operand.name(),
                found != roles.end() ? found->second : operand.role.value_or(Role::inout),
                operand.bytes()};
  const Contents& contents = operand.spec->contents;
  if (buffer.role != Role::scratch || contents.empty()) return buffer;
  if (contents.value.empty() || !scope.term(contents.value, {"i"}).expr.value_or(0).names().empty())
    throw InputError("{}: a scratch buffer can start only with one value", operand.spec->place);
  buffer.pattern.resize(operand.element.bytes);
  fill(buffer.pattern, operand.element, contents, operand.name(), scope);
  return buffer;
}

std::vector<std::string> command_of(const std::vector<Text>& words, const Scope& scope,
                                    const std::map<std::string, std::string>& paths) {
  return map_to_vector(words, [&](const Text& word) { return scope.expand(word, paths); });
}

Word checker_word(const Text& word, const std::vector<Operand>& operands, const Scope& scope) {
  for (const Operand& operand : operands) {
    if (!operand.buffer) continue;
    const bool input = operand.role == Role::input;
    if (word.text == "{" + operand.name() + "}")
      return {operand.name(), input ? Meaning::initial : Meaning::result};
    if (word.text == "{" + operand.name() + ".initial}" && operand.role != Role::scratch)
      return {operand.name(), Meaning::initial};
  }
  return {scope.expand(word)};
}

}  // namespace

Code::Code(const Spec& spec, const Text& further, bool alone)
    : source(files_of(spec, further, alone), folders_of(spec)), declarations(source.files()) {}

bool is_declared(const Code& code, const std::string& name) {
  return std::ranges::any_of(code.declarations.functions(), [&](const Signature& function) {
    return std::ranges::count(function.parameters, name, &Declaration::name) +
               std::ranges::count(function.template_parameters, name, &Declaration::name) >
           0;
  });
}

Named macros_of(const Code& code, const Scope& scope) {
  const Spec& spec = scope.spec();
  std::vector<std::string> names = keys_of(spec.cases);
  for (const ParameterSpec& parameter : spec.parameters) {
    if (parameter.defined) names.push_back(parameter.name);
  }
  std::erase_if(names, [&](const std::string& name) {
    return !code.source.may_use(name) || is_declared(code, name);
  });
  Named macros = map_to_vector(names, [&](const std::string& name) {
    return std::pair(name, Text{spelling(scope.value({name}))});
  });
  for (const auto& [name, text] : spec.defines)
    macros.emplace_back(name, Text{spelling(scope.value(text)), text.place});
  for (size_t axis = 0; spec.positional && axis < 3; ++axis) {
    // Kernel Tuner defines these.
    const std::string name = fmt::format("grid_size_{}", "xyz"[axis]);
    if (!code.source.may_use(name) || scope.knows(name)) continue;
    const CallSpec& call = spec.kernels.at(0);
    macros.emplace_back(name, Text{std::to_string(grid_of(call, launch_of(call, scope)).at(axis))});
  }
  return macros;
}

std::string with_macros(const std::string& text, const Named& macros) {
  std::string result;
  for (const auto& [name, value] : macros) {
    if (value.text.ends_with('\\') || value.text.find_first_of("\n\r") != std::string::npos ||
        contains(value.text, "/*"))
      throw InputError("the value of the macro '{}' would reach past its line", name);
    result += fmt::format("#define {} {}\n", name, value.text);
  }
  // CUDA expands no macro in `#pragma unroll`, and no compiler takes a factor of zero.
  size_t copied = 0;
  for (size_t at = text.find("unroll"); at != std::string::npos; at = text.find("unroll", at + 1)) {
    const size_t begin = text.rfind('\n', at) + 1;
    const size_t end = std::min(text.find('\n', at), text.size());
    const std::string_view line = trim(std::string_view(text).substr(begin, end - begin));
    if (begin < copied || !line.starts_with('#')) continue;
    std::vector<std::string> words = tokens_of(line.substr(1));
    std::erase_if(words, [](const std::string& word) { return word == "(" || word == ")"; });
    const auto macro = words.size() == 3 && words[0] == "pragma" && words[1] == "unroll"
                           ? std::ranges::find(macros, words[2], &Named::value_type::first)
                           : macros.end();
    if (macro == macros.end()) continue;
    result += text.substr(copied, begin - copied) +
              (macro->second.text == "0" ? "" : "#pragma unroll " + macro->second.text);
    copied = end;
  }
  return result + text.substr(copied);
}

std::vector<Pieces> option_pieces(const Scope& scope) {
  const Spec& spec = scope.spec();
  std::vector<Pieces> options;
  for (const Text& option : spec.options) {
    if (!option.text.starts_with("-I")) options.push_back(scope.pieces(option));
  }
  if (spec.registers.empty()) return options;
  const Expr limit = scope.items(spec.registers).at(0);
  const Expr nothing = Expr::literal("");
  const Expr flag =
      Expr::literal(spec.language == Language::cuda ? "--maxrregcount=" : "-cl-nv-maxrregcount=");
  options.push_back(
      {select(limit, flag, nothing), select(limit, Expr::apply(Op::to_integer, {limit}), nothing)});
  return options;
}

Program build_program(const Code& code, const Scope& scope, const std::vector<Operand>& operands,
                      const Roles& roles, const std::vector<CallSpec>* instead) {
  const Spec& spec = scope.spec();
  code.source.require_unchanged();
  Program program{with_macros(code.source.text(), macros_of(code, scope))};
  UserCode user{.headers_hash = code.source.hash(), .folder = spec.folder()};
  for (const Pieces& option : option_pieces(scope))
    append(user.options, split(text_of(option), ' '));
  for (const fs::path& folder : code.source.folders())
    user.options.push_back("-I" + folder.string());
  program.plan =
      plan_of(instead != nullptr ? *instead : spec.kernels, code, scope, operands, program);
  if (instead == nullptr) {
    user.before = plan_of(spec.before, code, scope, operands, program);
    user.after = plan_of(spec.after, code, scope, operands, program);
    user.checker = map_to_vector(
        spec.checker, [&](const Text& word) { return checker_word(word, operands, scope); });
  }
  for (const Operand& operand : operands) {
    const ArgumentSpec& argument = *operand.spec;
    if (operand.buffer && argument.memory != Memory::local)
      program.buffers.push_back(buffer_of(operand, roles, scope));
    if (argument.memory == Memory::constant && spec.language == Language::cuda &&
        (!argument.also_passed || code.source.declares_constant(argument.name)))
      user.symbols.push_back({argument.name, argument_for({&argument}, operands, scope)});
  }
  program.user = std::move(user);
  return program;
}

Program build_host_program(const Scope& scope) {
  const HostSpec& host = scope.spec().host.value();
  const auto folder = std::make_shared<TemporaryFolder>();
  const std::map<std::string, std::string> paths = {{"folder", folder->path()},
                                                    {"report", *folder / "report.json"}};
  const bool writes_report = std::ranges::any_of(
      host.run, [](const Text& word) { return contains(word.text, "{report}"); });
  return {.user = UserCode{.host = HostCommands{command_of(host.build, scope, paths),
                                                command_of(host.run, scope, paths),
                                                writes_report ? paths.at("report") : "",
                                                scope.expand(host.filter), folder},
                           .folder = scope.spec().folder()}};
}

}  // namespace warptune::kernels::user
