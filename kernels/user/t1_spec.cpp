// Reads a T1 file, as Kernel Tuner, KTT and BAT write it. Each strays from the schema in its own
// way.

#include <algorithm>

#include "core/files.hpp"
#include "core/serialize.hpp"
#include "core/text.hpp"
#include "kernels/user/spec.hpp"

namespace warptune::kernels::user {
namespace {

namespace fs = std::filesystem;

constexpr std::array<const char*, 3> axes = {"X", "Y", "Z"};

/// A value of the document, and the path to it.
struct Node {
  const Json& json;
  std::string place;

  explicit operator bool() const { return !json.is_null(); }

  Node operator[](const std::string& name) const {
    return {*this ? *at_place(place, [&] { return &json[name]; }) : json,
            place + (place.ends_with(':') ? " " : ".") + name};
  }

  Node require(const std::string& name) const {
    Node member = (*this)[name];
    if (!member) throw InputError("{} is missing", member.place);
    return member;
  }

  /// Anything but an array stands for one of just itself.
  std::vector<Node> items() const {
    if (!json.is<Json::Array>()) return *this ? std::vector{*this} : std::vector<Node>{};
    std::vector<Node> all;
    for (const Json& item : json.array())
      all.push_back({item, fmt::format("{}[{}]", place, all.size())});
    return all;
  }

  Text text() const {
    return {json.is<std::string>() ? json.string() : *this ? json.compact() : "", place};
  }
  std::string word() const { return lower_case(text().text); }
  double number() const {
    return at_place(place, [&] { return json.real(); });
  }

  /// As a template.
  Text literally() const {
    return {replace_all(replace_all(text().text, "{", "{{"), "}", "}}"), place};
  }
};

ParameterSpec read_parameter(const Node& node) {
  ParameterSpec parameter{node.require("Name").text().text, node.require("Values").text()};
  if (identifier(parameter.name) != parameter.name)
    throw InputError("{}: '{}' is not a name that C could use", node.place, parameter.name);
  for (const Node& value : node["Default"].items()) {
    parameter.preferred = at_place(value.place, [&] { return value_from_json(value.json); });
    if (value.json.is<std::string>() && node["Type"].word() != "string")
      parameter.preferred = parse_value(value.json.string());
  }
  return parameter;
}

/// A file is beside the T1 file, or beside its folder, or in the current one.
std::string locate(const Node& name, const fs::path& folder) {
  for (const fs::path& base : {folder, folder.parent_path(), fs::current_path()}) {
    if (fs::exists(base / name.text().text)) return base / name.text().text;
  }
  return name.text().text;
}

Text list_of_axes(const Node& node, const std::function<std::string(size_t)>& axis) {
  return {fmt::format("[{}, {}, {}]", axis(0), axis(1), axis(2)), node.place};
}

CallSpec read_launch(const Node& kernel, Language language) {
  const auto side = [&](const char* what, size_t axis) {
    const Node size = kernel.require(what)[axes.at(axis)];
    return size ? "(" + size.text().text + ")" : "1";
  };
  CallSpec call{
      kernel.require("KernelName").literally(),
      list_of_axes(kernel["LocalSize"], [&](size_t axis) { return side("LocalSize", axis); })};
  // Kernel Tuner goes by these members, and its files' GlobalSize is often a mere placeholder.
  if (const Node problem = kernel["ProblemSize"]) {
    call.grid = list_of_axes(problem, [&](size_t axis) -> std::string {
      if (axis >= problem.items().size()) return "1";
      const Node divisors = kernel[std::string("GridDiv") + axes.at(axis)];
      return fmt::format(
          "ceil_div(ProblemSize[{}], {})", axis,
          divisors.items().empty()
              ? side("LocalSize", axis)
              : "prod([" +
                    join(map_to_vector(divisors.items(),
                                       [](const Node& n) { return n.text().text; })) +
                    "])");
    });
  } else {
    const std::string unit =
        kernel["GlobalSizeType"] ? kernel["GlobalSizeType"].word() : name_of(language);
    (unit == "opencl" ? call.threads : call.grid) =
        list_of_axes(kernel["GlobalSize"], [&](size_t axis) { return side("GlobalSize", axis); });
  }
  if (language == Language::cuda) call.shared = kernel["SharedMemory"].text();
  return call;
}

Text type_of(const Node& node) {
  static const std::map<std::string, std::string> unambiguous = {{"int8", "i8"},
                                                                 {"uint8", "u8"},
                                                                 {"int16", "i16"},
                                                                 {"uint16", "u16"},
                                                                 {"float16", "floatx16"}};
  const Node type = node.require("Type");
  if (type.word() == "custom")
    return {fmt::format("bytes[{}]", node.require("TypeSize").text().text), type.place};
  return {unambiguous.contains(type.word()) ? unambiguous.at(type.word()) : type.word(),
          type.place};
}

Contents read_contents(const Node& node, const fs::path& folder) {
  const std::string fill = node["FillType"].word();
  const Node value = node["FillValue"];
  Contents contents;
  if (node["RandomSeed"]) contents.seed = static_cast<int64_t>(node["RandomSeed"].number());
  if (fill == "random") {
    contents.random = {
        fmt::format("[0, {}]", value && value.number() != 0 ? value.text().text : "1"),
        value.place};
  } else if (fill == "binaryraw") {
    contents.file = Node{Json(locate(node.require("DataSource"), folder)), node["DataSource"].place}
                        .literally();
  } else if (fill == "generator") {
    contents.value = node.require("DataSource").text();
  } else if (fill == "constant" || fill.empty()) {
    contents.value = value ? value.text() : Text{"0", node.place};
  } else {
    throw InputError("{}: '{}' is not supported; save the data raw, and use BinaryRaw",
                     node["FillType"].place, node["FillType"].text().text);
  }
  return contents;
}

ArgumentSpec read_argument(const Node& node, size_t index, const fs::path& folder) {
  ArgumentSpec argument{
      node["Name"] ? identifier(node["Name"].text().text) : fmt::format("argument{}", index),
      node.place, type_of(node)};
  const std::string memory = node.require("MemoryType").word();
  const std::string access = node["AccessType"].word();
  if (memory != "scalar") argument.shape = node["Size"].text();
  if (memory == "local") {
    argument.memory = Memory::local;
    return argument;
  }
  argument.contents = read_contents(node, folder);
  if (memory == "symbol" || node["MemType"].word() == "constant")
    argument.memory = Memory::constant;
  argument.also_passed = memory != "symbol";
  if (memory != "vector") return argument;
  if (argument.contents.file.empty()) node.require("Size");
  if (!access.empty())
    argument.role = access == "readonly"    ? Role::input
                    : access == "writeonly" ? Role::output
                                            : Role::inout;
  return argument;
}

void read_reference(const Node& node, Spec& spec) {
  const Node target = node.require("TargetName");
  const auto argument =
      std::ranges::find(spec.arguments, identifier(target.text().text), &ArgumentSpec::name);
  if (argument == spec.arguments.end())
    throw InputError("{}: there is no argument '{}'", target.place, target.text().text);
  argument->answer = read_contents(node, spec.folder());
  // The answer may rest on what the buffer held before.
  argument->role = Role::inout;
  if (!node["ValidationThreshold"]) return;
  const std::string method = node["ValidationMethod"].word();
  Tolerance& tolerance = argument->tolerance;
  (method == "absolutedifference"             ? tolerance.total
   : method == "sidebysiderelativecomparison" ? tolerance.relative
                                              : tolerance.absolute) =
      node["ValidationThreshold"].text();
}

void read_kernel(const Node& kernel, Spec& spec) {
  const Node language = kernel.require("Language");
  if (language.word() != "cuda" && language.word() != "opencl")
    throw InputError("{}: '{}' is not supported; only CUDA and OpenCL are", language.place,
                     language.text().text);
  spec.language = enum_named<Language>(language.word());
  spec.sources = {
      {locate(kernel.require("KernelFile"), spec.folder()), kernel["KernelFile"].place}};
  for (const Node& option : kernel["CompilerOptions"].items()) {
    // Files that were converted from CUDA keep this, which no OpenCL compiler takes.
    if (spec.language == Language::cuda || !option.word().starts_with("-std="))
      spec.options.push_back(option.literally());
  }
  spec.kernels = {read_launch(kernel, *spec.language)};
  spec.defines.emplace_back("kernel_tuner", Text{"1"});
  for (const Node& argument : kernel["Arguments"].items())
    spec.arguments.push_back(read_argument(argument, spec.arguments.size(), spec.folder()));
  if (const Node shared = kernel["SharedMemory"];
      spec.language == Language::opencl && shared && shared.word() != "0")
    spec.arguments.push_back(
        {"SharedMemory", shared.place, {"bytes"}, {}, shared.text(), Memory::local});
  for (const Node& reference : kernel["ReferenceArguments"].items())
    read_reference(reference, spec);
}

void read_budget(const Node& budgets, Preferences& preferences) {
  for (const Node& budget : budgets.items()) {
    const double value = budget.require("BudgetValue").number();
    const std::string type = budget.require("Type").word();
    if (!(value > 0 && value < 1e15))
      throw InputError("{} must be a positive number", budget["BudgetValue"].place);
    if (type == "configurationcount") preferences.evaluations = std::llround(std::ceil(value));
    if (type == "configurationfraction") preferences.fraction = value;
    if (type == "tuningduration") preferences.seconds = value;
  }
}

}  // namespace

Spec read_t1_spec(const std::string& path) {
  const std::string text = read_text(path, max_spec_bytes);
  const Json document = at_place(path, [&] { return Json::parse(text); });
  const Node root{document, path + ":"};
  const Node space = root.require("ConfigurationSpace");
  const Node kernel = root["KernelSpecification"];
  Spec spec{path, space.json.compact() + kernel.json.compact()};
  spec.positional = true;
  spec.parameters = map_to_vector(space.require("TuningParameters").items(), read_parameter);
  for (const Node& condition : space["Conditions"].items())
    spec.constraints.push_back(
        (condition.json.is<std::string>() ? condition : condition.require("Expression")).text());
  if (const Node problem = kernel["ProblemSize"]) {
    spec.lets.emplace_back(
        "ProblemSize",
        Text{"[" +
                 join(map_to_vector(problem.items(), [](const Node& n) { return n.text().text; })) +
                 "]",
             problem.place});
  }
  if (const Node settings = root["BenchmarkConfig"]; settings.json.is<Json::Object>()) {
    for (const auto& [name, value] : settings.json.object())
      spec.lets.emplace_back(name, Text{value.compact(), settings[name].place});
    spec.identity += settings.json.compact();
  }
  read_budget(root["Budget"], spec.preferences);
  try {
    read_kernel(root.require("KernelSpecification"), spec);
  } catch (const InputError& error) {
    spec.obstacle = error.what();
  }
  return spec;
}

}  // namespace warptune::kernels::user
