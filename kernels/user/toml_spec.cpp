// Reads the TOML file that docs/own-kernels.md describes.

#include <algorithm>

#include "core/text.hpp"
#include "core/toml.hpp"
#include "kernels/user/spec.hpp"

namespace warptune::kernels::user {
namespace {

std::string literal_text(const Value& value) { return Expr::literal(value).text(); }

/// A node as Python, in which strings are expressions unless they are `literal`.
std::string python(const Toml& node, bool literal) {
  if (node.kind == Toml::Kind::scalar)
    return node.scalar.is<std::string>() && !literal ? "(" + node.string() + ")"
                                                     : literal_text(node.value());
  const bool table = node.kind == Toml::Kind::table;
  const std::string items = join(map_to_vector(node.children, [&](const Toml& child) {
    return (table ? literal_text(child.name) + ": " : "") + python(child, literal);
  }));
  return table ? "{" + items + "}" : "[" + items + "]";
}

Text expression(const Toml& node) {
  if (!node) return {};
  if (node.scalar.is<std::string>() && trim(node.string()).empty())
    node.fail("'{}' is empty", node.name);
  return {node.scalar.is<std::string>() ? node.string() : python(node, false), node.place};
}

Text plain(const Toml& node) { return node ? Text{to_text(node.value()), node.place} : Text{}; }
std::vector<Text> plain_list(const Toml& node) { return map_to_vector(node.items(), plain); }

const std::string& name_of_member(const Toml& member) {
  if (identifier(member.name) != member.name)
    member.fail("'{}' is not a name that C or an expression could use", member.name);
  return member.name;
}

Named named(const Toml& table, Text (*read)(const Toml&) = expression) {
  return map_to_vector(table.members(), [&](const Toml& member) {
    return std::pair(name_of_member(member), read(member));
  });
}

ParameterSpec read_parameter(const Toml& node) {
  const auto values = [](const Toml& list) {
    return list.kind == Toml::Kind::array ? Text{python(list, true), list.place} : expression(list);
  };
  if (node.kind != Toml::Kind::table) return {name_of_member(node), values(node)};
  node.allow_only({"values", "default", "define"});
  return {name_of_member(node), values(node.require("values")),
          node["default"] ? std::optional(node["default"].value()) : std::nullopt,
          !node["define"] || node["define"].boolean()};
}

Tolerance read_tolerance(const Toml& node) {
  return {expression(node["absolute"]), expression(node["relative"]), expression(node["norm"])};
}

Contents read_contents(const Toml& node) {
  const Toml& random = node["random"];
  Contents contents{expression(node["value"]),
                    random.scalar.is<std::string>()
                        ? Text{literal_text(random.choice({"normal"})), random.place}
                        : expression(random),
                    plain(node["file"])};
  if (int{!contents.value.empty()} + int{!contents.random.empty()} + int{!contents.file.empty()} >
      1)
    node.fail("'{}' may have only one of value, random and file", node.name);
  if (node["seed"]) contents.seed = node["seed"].integer();
  return contents;
}

ArgumentSpec read_argument(const Toml& node) {
  // A symbol may be in a namespace.
  const std::string flat = replace_all(node.name, "::", "_");
  ArgumentSpec argument{identifier(flat) == flat ? node.name : name_of_member(node), node.place};
  if (node.kind != Toml::Kind::table) {
    argument.contents.value = expression(node);
    return argument;
  }
  node.allow_only({"type", "role", "length", "shape", "memory", "value", "random", "seed", "file",
                   "answer", "absolute", "relative", "norm", "region", "check"});
  if (node["length"] && node["shape"]) node.fail("'{}' has both a length and a shape", node.name);
  argument.type = plain(node["type"]);
  if (node["role"]) {
    const std::vector<std::string> roles = {"in", "out", "inout", "scratch"};
    argument.role =
        static_cast<Role>(std::ranges::find(roles, node["role"].choice(roles)) - roles.begin());
  }
  argument.shape = expression(node[node["shape"] ? "shape" : "length"]);
  argument.memory = enum_named<Memory>(node["memory"].choice(names_of<Memory>())).value();
  argument.contents = read_contents(node);
  if (const Toml& answer = node["answer"]; answer.kind == Toml::Kind::table) {
    answer.allow_only({"value", "file"});
    argument.answer = read_contents(answer);
  } else if (answer) {
    argument.answer.file = {answer.string(), answer.place};
  }
  argument.tolerance = read_tolerance(node);
  argument.region = plain_list(node["region"]);
  argument.checked = !node["check"] || node["check"].boolean();
  return argument;
}

std::optional<std::vector<Text>> read_passed(const Toml& node) {
  return node ? std::optional(map_to_vector(node.items(), expression)) : std::nullopt;
}

CallSpec read_launch(const Toml& node) {
  node.allow_only(
      {"name", "block", "grid", "threads", "shared", "when", "repeat", "arguments", "parameters"});
  if (static_cast<bool>(node["grid"]) == static_cast<bool>(node["threads"]))
    node.fail(
        "a kernel needs either 'grid', its number of blocks, or 'threads', the number that they "
        "must cover");
  return {plain(node.require("name")),   expression(node.require("block")),
          expression(node["grid"]),      expression(node["threads"]),
          expression(node["shared"]),    expression(node["when"]),
          expression(node["repeat"]),    read_passed(node["arguments"]),
          plain_list(node["parameters"])};
}

std::vector<CallSpec> read_launches(const Toml& node) {
  return map_to_vector(node.items(), read_launch);
}

ReferenceSpec read_reference(const Toml& node) {
  node.allow_only({"source", "function", "arguments", "kernel", "config"});
  ReferenceSpec reference{plain(node["source"]),
                          {},
                          read_launches(node["kernel"]),
                          named(node["config"], [](const Toml& value) {
                            return Text{literal_text(value.value()), value.place};
                          })};
  if (node["function"] && node["kernel"])
    node.fail("the reference is either a function or kernels");
  if (!node["function"] && !node["kernel"] && !node["config"])
    node.fail("the reference needs a 'function', a 'kernel' or a 'config'");
  if (node["function"]) {
    node.require("source");
    reference.function =
        CallSpec{.name = plain(node["function"]), .arguments = read_passed(node["arguments"])};
  }
  return reference;
}

std::vector<Text> read_command(const Toml& node) {
  if (node && (node.kind != Toml::Kind::array || node.children.empty()))
    node.fail(
        "'{}' must be a list of words, as in [\"make\", \"TILE={{tile}}\"]; no shell reads it",
        node.name);
  return plain_list(node);
}

HostSpec read_host(const Toml& node) {
  node.allow_only({"build", "run", "time", "only"});
  HostSpec host{read_command(node["build"]), read_command(node.require("run")),
                node["time"].choice({"report", "cupti"}) == "cupti", plain(node["only"])};
  if (!host.build.empty() && std::ranges::none_of(host.build, [](const Text& word) {
        return contains(word.text, "{folder}");
      }))
    node["build"].fail(
        "the build must write to {{folder}}, since several variants are built and kept at once");
  return host;
}

void read_check(const Toml& node, Spec& spec) {
  if (node.kind == Toml::Kind::scalar) {
    spec.unchecked = !node.boolean();
    return;
  }
  node.allow_only({"absolute", "relative", "norm", "command", "also_at"});
  spec.tolerance = read_tolerance(node);
  spec.checker = read_command(node["command"]);
  spec.further_sizes = named(node["also_at"]);
}

Preferences read_preferences(const Toml& root) {
  return {
      root["compiler"] ? root["compiler"].choice({"nvrtc", "nvcc"}) : "",
      plain(root["architecture"]).text,
      root["code"] ? root["code"].choice({"cubin", "ptx"}) : "",
      plain(root["objective"]).text,
      map_to_vector(root["metrics"].members(),
                    [](const Toml& metric) { return std::pair(metric.name, expression(metric)); }),
      map_to_vector(root["over"].items(), [](const Toml& problem) {
        return join(map_to_vector(problem.members(),
                                  [](const Toml& m) { return m.name + "=" + to_text(m.value()); }),
                    ",");
      })};
}

void reject_repeated_names(const Toml& root) {
  std::map<std::string, std::string> owners;
  for (const char* table : {"sizes", "cases", "parameters", "let", "defines"}) {
    for (const Toml& member : root[table].members()) {
      const auto [owner, added] = owners.emplace(name_of_member(member), table);
      // A size becomes a macro by a define of its own name.
      if (!added && !(owner->second == "sizes" && table == std::string("defines") &&
                      member.scalar.is<std::string>() && member.string() == member.name))
        member.fail("'{}' is already in [{}]", member.name, owner->second);
    }
  }
}

void read_code(const Toml& root, Spec& spec) {
  spec.sources = plain_list(root["source"]);
  spec.include_folders = plain_list(root["include"]);
  spec.options = plain_list(root["options"]);
  spec.registers = expression(root["registers"]);
  spec.before = read_launches(root["before"]);
  spec.kernels = read_launches(root["kernel"]);
  spec.after = read_launches(root["after"]);
  if (root["host"]) {
    spec.host = read_host(root["host"]);
    for (const char* key : {"kernel", "before", "after", "arguments", "reference", "options",
                            "registers", "compiler", "architecture", "code"}) {
      if (root[key])
        root[key].fail("'{}' has no meaning beside [host], whose commands build and run the code",
                       key);
    }
    if (spec.host->traced) spec.language = Language::cuda;
    return;
  }
  if (root["language"]) {
    spec.language = enum_named<Language>(root["language"].choice({"cuda", "opencl"}));
  } else if (!spec.sources.empty()) {
    spec.language = language_of_file(spec.sources.back().text);
  }
  if (spec.sources.empty() || spec.kernels.empty()) {
    spec.obstacle = root.place + ": needs a 'source' and a [kernel], or else a [host] program";
  } else if (!spec.language) {
    spec.obstacle = root["source"].place +
                    ": the name does not show the language; add language = \"cuda\" or \"opencl\"";
  }
}

}  // namespace

std::string label_of(const Spec& spec, const CallSpec& call) {
  const auto stem = [](const CallSpec& of) {
    return of.name.text.substr(0, of.name.text.find('<'));
  };
  std::vector<const CallSpec*> calls;
  for (const auto* list : {&spec.kernels, &spec.before, &spec.after})
    append(calls, map_to_vector(*list, [](const CallSpec& c) { return &c; }));
  const bool repeated =
      std::ranges::count(calls, stem(call), [&](const CallSpec* c) { return stem(*c); }) > 1;
  return stem(call) +
         (repeated ? fmt::format("#{}", std::ranges::find(calls, &call) - calls.begin() + 1) : "");
}

std::optional<Language> language_of_file(const std::string& path) {
  const std::string extension = lower_case(std::filesystem::path(path).extension());
  if (extension == ".cu" || extension == ".cuh") return Language::cuda;
  if (extension == ".cl" || extension == ".opencl") return Language::opencl;
  return std::nullopt;
}

Spec read_toml_spec(const std::string& path) {
  const Toml root = Toml::read(path);
  root.allow_only({"source",   "language",     "include",    "options",     "registers",
                   "compiler", "architecture", "code",       "constraints", "objective",
                   "sizes",    "cases",        "parameters", "let",         "defines",
                   "structs",  "arguments",    "before",     "kernel",      "after",
                   "host",     "reference",    "check",      "metrics",     "over"});
  reject_repeated_names(root);
  Spec spec{path};
  for (const Toml& member : root.members()) {
    if (!contains(" sizes cases objective metrics over compiler architecture code ",
                  " " + member.name + " "))
      spec.identity += member.name + member.json().compact();
  }
  for (const Toml& size : root["sizes"].members()) spec.sizes[size.name] = size.integer();
  for (const Toml& item : root["cases"].members()) {
    if (item.items().empty()) item.fail("the case '{}' has no values", item.name);
    for (const Toml& value : item.items()) spec.cases[item.name].push_back(plain(value).text);
  }
  for (const Toml& parameter : root["parameters"].members()) {
    if (parameter.name == "constraints")
      parameter.fail("'constraints' must come before the first [table]");
    spec.parameters.push_back(read_parameter(parameter));
  }
  spec.constraints = map_to_vector(root["constraints"].items(), expression);
  spec.lets = named(root["let"]);
  spec.defines = named(root["defines"]);
  for (const Toml& type : root["structs"].members()) spec.structs[type.name] = named(type, plain);
  spec.arguments = map_to_vector(root["arguments"].members(), read_argument);
  read_code(root, spec);
  if (root["reference"]) spec.reference = read_reference(root["reference"]);
  read_check(root["check"], spec);
  spec.preferences = read_preferences(root);
  return spec;
}

}  // namespace warptune::kernels::user
