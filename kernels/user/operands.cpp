#include "kernels/user/operands.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "kernels/user/contents.hpp"

namespace warptune::kernels::user {
namespace {

constexpr double most_bytes = 0x1p50;
constexpr double most_combinations = 1e6;

const ArgumentSpec* argument_named(const Spec& spec, std::string_view name) {
  const auto found = std::ranges::find(spec.arguments, name, &ArgumentSpec::name);
  return found == spec.arguments.end() ? nullptr : &*found;
}

/// Follows template parameters, our own macros and the source's aliases.
std::optional<Element> declared_element(std::string type, const std::string& call,
                                        const Signature& signature,
                                        const Declarations& declarations, const Scope& scope) {
  constexpr int most_steps = 8;
  const std::vector<std::string> given = template_arguments(call);
  const auto& formals = signature.template_parameters;
  const auto position =
      static_cast<size_t>(std::ranges::find(formals, type, &Declaration::name) - formals.begin());
  if (position < formals.size()) type = position < given.size() ? given[position] : "?";
  for (int step = 0; step < most_steps; ++step) {
    if (std::optional<Element> known =
            contains(type, "[") ? std::nullopt : find_element(type, scope))
      return known;
    const std::optional<std::string> meant =
        scope.knows(type) ? to_text(scope.value({type})) : declarations.alias(type);
    if (!meant) break;
    type = *meant;
  }
  return std::nullopt;
}

std::vector<Passed> in_order(const Spec& spec) {
  std::vector<Passed> passed;
  for (const ArgumentSpec& argument : spec.arguments) {
    if (argument.memory != Memory::constant || argument.also_passed ||
        spec.language != Language::cuda)
      passed.push_back({&argument});
  }
  return passed;
}

/// By name if each parameter has a namesake, and else in the file's order.
std::vector<Passed> unlisted(const Signature* signature, const Scope& scope) {
  const Spec& spec = scope.spec();
  std::vector<Passed> ordered = in_order(spec);
  if (signature == nullptr || spec.positional) return ordered;
  std::vector<Passed> named;
  std::string missing;
  bool moved = false;
  for (const Declaration& parameter : signature->parameters) {
    const ArgumentSpec* argument = argument_named(spec, parameter.name);
    if (argument == nullptr && (parameter.pointer || !scope.knows(parameter.name)) &&
        missing.empty())
      missing = parameter.name;
    moved = moved || (argument != nullptr && (named.size() >= ordered.size() ||
                                              ordered[named.size()].argument != argument));
    named.push_back({argument, {parameter.name}});
  }
  if (missing.empty()) return named;
  if (!moved && ordered.size() == named.size()) return ordered;
  throw InputError(
      "the parameter '{}' of {} gets no argument; add it to [arguments], or list the kernel's "
      "`arguments`{}",
      missing, signature->name,
      suggestion(missing, map_to_vector(spec.arguments, std::mem_fn(&ArgumentSpec::name))));
}

bool is_buffer(const ArgumentSpec& argument) {
  return !argument.shape.empty() || (!argument.contents.file.empty() && argument.role);
}

/// Vectors of a type may stand for that type, and a sign or a wider integer may be seen through.
bool compatible(const Element& given, const Element& declared, bool pointer) {
  if (!pointer && given.bytes != declared.bytes) return false;
  if (given.kind == Element::Kind::opaque) return true;
  const Scalar ours = given.fields()[0].type;
  const Scalar theirs = declared.fields()[0].type;
  if (ours == theirs || (pointer && !is_real(theirs) && size_of(theirs) == 1)) return true;
  // Where a kernel has no type for narrow reals, it takes their bits as integers.
  const bool bits = !is_real(ours) || size_of(ours) < size_of(Scalar::f32);
  return bits && !is_real(theirs) && size_of(ours) == size_of(theirs);
}

void require_fit(const Operand& operand, const Passed& use) {
  if (use.declared == nullptr) return;
  const std::string& name = operand.name();
  const Declaration& declared = *use.declared;
  const bool pointer =
      declared.pointer || (use.element && use.element->kind == Element::Kind::pointer);
  if (pointer && !operand.buffer)
    throw InputError("'{}' is passed as the pointer '{}', so it needs a length", name,
                     declared.name);
  if (!pointer && operand.buffer && use.element)
    throw InputError("'{}' has a length, but '{}' is not a pointer", name, declared.name);
  if (use.element && declared.pointer == pointer && operand.role != Role::scratch &&
      !compatible(operand.element, *use.element, pointer))
    throw InputError("'{}' has the type {}, but is passed as '{}{} {}'", name,
                     operand.spec->type.empty() ? "of another use" : operand.spec->type.text,
                     declared.type, pointer ? "*" : "", declared.name);
}

/// The greatest value that any values of its parameters give.
int64_t greatest(const Expr& expr, const Scope& scope) {
  SpaceDefinition definition;
  double combinations = 1;
  for (const ParameterSpec& parameter : scope.spec().parameters) {
    if (!expr.names().contains(parameter.name)) continue;
    definition.parameters.push_back({parameter.name, scope.values_of(parameter)});
    combinations *= static_cast<double>(definition.parameters.back().values.size());
  }
  if (combinations > most_combinations)
    throw InputError("depends on over {} combinations of parameters; give its greatest value",
                     most_combinations);
  const Space space(definition);
  int64_t most = 0;
  Point point = space.first();
  do {
    most = std::max(most, whole_number(expr.value_at(space.config_at(point)), 0));
  } while (space.advance(point));
  return most;
}

void resolve_shape(Operand& operand, const Scope& scope) {
  const ArgumentSpec& argument = *operand.spec;
  const Scope general = scope.with({});
  if (argument.shape.empty()) {
    operand.shape = {elements_in_file(argument.contents.file, operand.element, general)};
    return;
  }
  const bool per_config = operand.role == Role::scratch;
  for (const Expr& side : (per_config ? scope : general).items(argument.shape)) {
    operand.shape_varies = operand.shape_varies || !side.names().empty();
    operand.shape.push_back(
        at_place(argument.shape.place, [&] { return greatest(side, general); }));
  }
}

Operand resolve(const ArgumentSpec& argument, const std::vector<Passed>& uses, const Scope& scope) {
  Operand operand{&argument,
                  {},
                  is_buffer(argument),
                  argument.memory == Memory::local ? Role::scratch : argument.role};
  const auto as_pointer = [](const Passed& use) {
    return use.declared != nullptr && use.declared->pointer;
  };
  if (!argument.contents.file.empty() &&
      (argument.memory == Memory::constant || std::ranges::any_of(uses, as_pointer)))
    operand.buffer = true;
  const auto typed =
      std::ranges::find_if(uses, [](const Passed& use) { return use.element.has_value(); });
  if (!argument.type.empty()) {
    operand.element = element_named(
        argument.type, operand.buffer && operand.role != Role::scratch ? scope.with({}) : scope);
  } else if (typed != uses.end()) {
    operand.element = typed->element.value();
  } else {
    const auto declared = std::ranges::find_if(uses, &Passed::declared);
    throw InputError(
        "{}: '{}' needs a type{}", argument.place, argument.name,
        declared == uses.end()
            ? ""
            : fmt::format(", as the source does not show what '{}' is", declared->declared->type));
  }
  const bool read_only = !uses.empty() && std::ranges::all_of(uses, [](const Passed& use) {
    return use.declared != nullptr && use.declared->read_only;
  });
  if (!operand.role && (read_only || argument.memory == Memory::constant))
    operand.role = Role::input;
  if (!operand.role && !argument.answer.empty())
    operand.role = argument.contents.empty() ? Role::output : Role::inout;
  at_place(argument.place, [&] {
    for (const Passed& use : uses) require_fit(operand, use);
    if (operand.role == Role::input && !argument.answer.empty())
      throw InputError("'{}' is only read, so it can have no answer", argument.name);
    if (read_only && operand.role == Role::output)
      throw InputError("'{}' is an output, but the kernel has it as const", argument.name);
  });
  if (operand.buffer) resolve_shape(operand, scope);
  return operand;
}

Argument by_value(const Element& element, const Text& value, const std::vector<Operand>& operands,
                  const Scope& scope) {
  std::set<std::string> buffers;
  for (const Operand& operand : operands) {
    if (operand.buffer) buffers.insert(operand.name());
  }
  const Term term = scope.term(value, buffers);
  Argument argument{.passing = Passing::bytes,
                    .type = element.parts.empty() ? element.scalar : Scalar::u8,
                    .bytes = std::string(element.bytes, '\0')};
  at_place(value.place, [&] {
    for (const auto& [leaf, expr] : leaves_of(element, term)) {
      if (leaf.kind != Element::Kind::pointer || expr.op() != Op::name) {
        store_value(leaf.scalar, Term{expr}.constant(), &argument.bytes[leaf.offset]);
      } else if (scope.spec().language == Language::cuda) {
        argument.pointers.push_back({Passing::buffer, to_text(expr.value()), leaf.offset});
      } else {
        throw InputError("OpenCL cannot pass a pointer inside a struct");
      }
    }
  });
  return argument;
}

}  // namespace

int64_t Operand::bytes() const {
  auto bytes = static_cast<double>(element.bytes);
  for (const int64_t side : shape) bytes *= static_cast<double>(side);
  if (bytes > most_bytes)
    throw InputError("{}: '{}' would have {:.3g} bytes", spec->place, name(), bytes);
  return std::llround(bytes);
}

std::vector<Passed> bind_call(const CallSpec& call, const Declarations& declarations,
                              const Scope& scope) {
  const std::string name = scope.expand(call.name);
  const Signature* signature = declarations.find(name);
  return at_place(call.name.place, [&] {
    std::vector<Passed> passed =
        !call.arguments ? unlisted(signature, scope)
                        : map_to_vector(*call.arguments, [&](const Text& text) {
                            return Passed{argument_named(scope.spec(), trim(text.text)), text};
                          });
    if (signature != nullptr && passed.size() != signature->parameters.size())
      throw InputError("{} has {} parameters, but is given {} arguments", signature->name,
                       signature->parameters.size(), passed.size());
    for (size_t i = 0; i < passed.size(); ++i) {
      if (passed[i].expression.place.empty()) passed[i].expression.place = call.name.place;
      if (signature == nullptr) continue;
      passed[i].declared = &signature->parameters[i];
      passed[i].element =
          declared_element(passed[i].declared->type, name, *signature, declarations, scope);
    }
    return passed;
  });
}

std::vector<Operand> resolve_operands(const Declarations& declarations, const Scope& scope) {
  const Spec& spec = scope.spec();
  std::map<const ArgumentSpec*, std::vector<Passed>> uses;
  for (const auto* calls : {&spec.kernels, &spec.before, &spec.after}) {
    for (const CallSpec& call : *calls) {
      for (const Passed& passed : bind_call(call, declarations, scope))
        uses[passed.argument].push_back(passed);
    }
  }
  return map_to_vector(spec.arguments, [&](const ArgumentSpec& argument) {
    return resolve(argument, uses[&argument], scope);
  });
}

Argument argument_for(const Passed& passed, const std::vector<Operand>& operands,
                      const Scope& scope) {
  if (passed.argument == nullptr) {
    if (passed.declared != nullptr && passed.declared->pointer)
      return by_value(find_element("pointer", scope).value(), passed.expression, operands, scope);
    // As C would type the literal.
    const auto usual = [&] {
      return std::holds_alternative<double>(scope.value(passed.expression)) ? "float" : "int";
    };
    return by_value(passed.element ? *passed.element : find_element(usual(), scope).value(),
                    passed.expression, operands, scope);
  }
  const ArgumentSpec& argument = *passed.argument;
  const Operand& operand = *std::ranges::find(operands, &argument, &Operand::spec);
  if (argument.memory == Memory::local || (passed.declared != nullptr && passed.declared->local)) {
    Operand local{&argument, operand.element, true, Role::scratch};
    resolve_shape(local, scope);
    return {Passing::local, "", local.bytes()};
  }
  if (operand.buffer) return {Passing::buffer, argument.name};
  if (!argument.contents.value.empty())
    return by_value(operand.element, argument.contents.value, operands, scope);
  if (argument.contents.empty() && scope.knows(argument.name))
    return by_value(operand.element, {argument.name, argument.place}, operands, scope);
  if (argument.contents.empty())
    throw InputError("{}: '{}' needs a value, or a length if it is a buffer", argument.place,
                     argument.name);
  Argument filled{.passing = Passing::bytes,
                  .type = Scalar::u8,
                  .bytes = std::string(operand.element.bytes, '\0')};
  fill(filled.bytes, operand.element, argument.contents, argument.name, scope);
  return filled;
}

}  // namespace warptune::kernels::user
