// Writes a first TOML file from a kernel's signature and macros. All that it cannot know is a
// guess, and is marked so.

#include <algorithm>

#include "core/json.hpp"
#include "core/text.hpp"
#include "kernels/user/element.hpp"
#include "kernels/user/signature.hpp"
#include "kernels/user/user_workload.hpp"

namespace warptune::kernels {
namespace {

using namespace user;

using Names = std::vector<std::string>;

bool has_any(const std::string& name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return contains(lower_case(name), part); });
}

bool is_block_side(const std::string& name) {
  return has_any(name, {"block", "threads", "group", "local_size"}) &&
         !has_any(name, {"blocks", "groups", "num_", "per_"});
}

bool may_be_a_type(const std::string& token) {
  return is_word(token) && !contains(
                               " return else const volatile static extern global local "
                               "constant private shared device ",
                               " " + replace_all(token, "__", "") + " ");
}

/// The macros that the source leaves to its build, each with the value that it falls back on.
std::map<std::string, std::string> open_macros(const Source& source, const Signature& kernel) {
  std::map<std::string, std::string> open;
  std::set<std::string> taken;
  std::set<std::string> wanted;
  for (const Declaration& parameter : kernel.template_parameters) taken.insert(parameter.name);
  for (const File& file : source.files()) {
    const Names tokens = tokens_of(file.text);
    for (size_t i = 0; i < tokens.size(); ++i) {
      const bool directive = tokens[i][0] == '#';
      const Names words = directive ? tokens_of(tokens[i].substr(1)) : Names{"", tokens[i]};
      if (words.size() < 2 || words[0] == "include") continue;
      const bool fallback = i > 0 && tokens[i - 1][0] == '#' &&
                            has_any(tokens[i - 1], {"ifndef", "!defined"}) &&
                            contains(tokens[i - 1], words[1]);
      if (words[0] == "define" && fallback && words.size() > 2)
        open[words[1]] = join({words.begin() + 2, words.end()}, "");
      const bool declared = !directive && i > 0 && may_be_a_type(tokens[i - 1]);
      const bool used_otherwise =
          !directive && ((i > 0 && tokens[i - 1] == ".") ||
                         (i + 1 < tokens.size() && (tokens[i + 1] == "(" || tokens[i + 1] == "=")));
      if (words[0] == "define" || declared ||
          (used_otherwise && (i + 2 >= tokens.size() || tokens[i + 2] != "=")))
        taken.insert(words[1]);
      for (const std::string& word : Names(words.begin() + 1, words.end())) {
        const bool tested =
            (words[0] == "if" || words[0] == "elif") && !contains(tokens[i], "defined");
        const bool telling = has_any(word, {"block_size", "tile", "unroll_", "use_"}) ||
                             (word.size() > 1 && std::ranges::none_of(word, [](unsigned char c) {
                                return std::islower(c) != 0;
                              }));
        const bool built_in =
            word.starts_with('_') || word.starts_with("CLK_") || word.starts_with("M_") ||
            word.starts_with("CUDART_") || word.ends_with("_MAX") || word.ends_with("_MIN") ||
            has_any(" " + word + " ", {" null ", " nan ", " infinity ", "_epsilon "});
        if (is_word(word) && (tested || telling) && !built_in && words[0] != "ifndef" &&
            words[0] != "ifdef")
          wanted.insert(word);
      }
    }
  }
  for (const std::string& name : wanted) {
    if (!taken.contains(name)) open.try_emplace(name);
  }
  return open;
}

std::string guess_values(const std::string& name, const std::string& fallback) {
  const bool further_side = lower_case(name).ends_with('y') || lower_case(name).ends_with('z');
  std::vector<int64_t> values = is_block_side(name) && !further_side ? powers_of_two(32, 256)
                                : has_any(name, {"use_", "enable", "has_"})
                                    ? std::vector<int64_t>{0, 1}
                                : has_any(name, {"vec"}) ? powers_of_two(1, 4)
                                                         : powers_of_two(1, 8);
  const Value given = parse_value(fallback);
  if (fallback.empty())
    return "[" + join(map_to_vector(values, [](int64_t v) { return std::to_string(v); })) + "]";
  const auto* usual = std::get_if<int64_t>(&given);
  if (usual == nullptr || *usual < 0 || *usual > INT32_MAX)
    return "[" + Json(fallback).compact() + "]";
  std::set<int64_t> around(values.begin(), values.end());
  if (!around.contains(*usual))
    around = *usual == 0 ? std::set<int64_t>{0, 1}
                         : std::set<int64_t>{std::max<int64_t>(1, *usual / 2), *usual, *usual * 2};
  return fmt::format("{{ values = [{}], default = {} }}",
                     join(map_to_vector(around, [](int64_t v) { return std::to_string(v); })),
                     *usual);
}

const Signature& choose_kernel(const Declarations& declarations, const std::string& source,
                               const std::string& wanted, const Notify& notify) {
  std::vector<const Signature*> kernels;
  for (const Signature& function : declarations.functions()) {
    if (function.kernel) kernels.push_back(&function);
  }
  const Names names = map_to_vector(kernels, std::mem_fn(&Signature::name));
  if (kernels.empty())
    throw InputError("{}: has no kernel whose signature can be read without the preprocessor",
                     source);
  if (wanted.empty() && kernels.size() > 1)
    notify(fmt::format("taking {}; --kernel chooses among {}", names[0], join(names)));
  const auto found =
      wanted.empty() ? kernels.begin() : std::ranges::find(kernels, wanted, &Signature::name);
  if (found == kernels.end())
    throw InputError("--kernel: {} has no kernel '{}', only {}", source, wanted, join(names));
  return **found;
}

/// The lines of each table, and the names that go into the launch.
struct Tables {
  Names sizes, cases, parameters, arguments;
  Names size_names, block_sides, template_arguments;
};

void add_parameters(const Source& source, const Signature& kernel, Tables& tables) {
  std::map<std::string, std::string> open = open_macros(source, kernel);
  for (const Declaration& formal : kernel.template_parameters) {
    tables.template_arguments.push_back("{" + formal.name + "}");
    open[formal.name] = formal.type == "typename" ? "float" : formal.type == "bool" ? "0" : "";
  }
  for (const auto& [name, fallback] : open) {
    const bool type = std::ranges::count(kernel.parameters, name, &Declaration::type) > 0 ||
                      fallback == "float" || fallback == "double";
    if (type)
      tables.cases.push_back(
          fmt::format("{} = [{}]", name, Json(fallback.empty() ? "float" : fallback).compact()));
    if (!type) tables.parameters.push_back(name + " = " + guess_values(name, fallback));
    if (!type && is_block_side(name) && tables.block_sides.size() < 3)
      tables.block_sides.push_back(name);
  }
  if (!tables.block_sides.empty()) return;
  tables.block_sides = {"block_x"};
  tables.parameters.emplace_back("block_x = [32, 64, 128, 256]");
}

void add_arguments(const Declarations& declarations, const Signature& kernel, Language language,
                   Tables& tables) {
  const Spec spec{.language = language};
  const Properties none;
  const Scope scope(spec, {}, none);
  const auto element_of = [&](const Declaration& d) {
    return contains(d.type, "[") ? std::nullopt
                                 : find_element(declarations.alias(d.type).value_or(d.type), scope);
  };
  for (const Declaration& parameter : kernel.parameters) {
    const std::optional<Element> element = element_of(parameter);
    if (!parameter.pointer && element && element->parts.empty() && !is_real(element->scalar) &&
        element->bytes >= 4)
      tables.size_names.push_back(parameter.name);
  }
  if (tables.size_names.empty())
    tables.size_names = {
        std::ranges::count(kernel.parameters, "n", &Declaration::name) > 0 ? "elements" : "n"};
  for (const std::string& name : tables.size_names)
    tables.sizes.push_back(
        fmt::format("{} = {}", name, tables.size_names.size() == 1 ? 1 << 20 : 1024));
  const std::string length =
      tables.size_names[0] + (tables.size_names.size() > 1 ? " * " + tables.size_names[1] : "");
  for (const Declaration& parameter : kernel.parameters) {
    if (std::ranges::count(tables.size_names, parameter.name) > 0) continue;
    const bool known =
        element_of(parameter) || std::ranges::any_of(tables.cases, [&](const std::string& line) {
          return line.starts_with(parameter.type + " =");
        });
    const std::string what =
        parameter.local ? "memory = \"local\", length = \"" + join(tables.block_sides, " * ") + "\""
        : parameter.pointer ? "length = \"" + length + "\""
                            : "value = 1";
    tables.arguments.push_back(
        fmt::format("{} = {{ {}{} }}{}", parameter.name, known ? "" : "type = \"float\", ", what,
                    known ? "" : "  # Declared as " + parameter.type + "; see [structs]."));
  }
}

}  // namespace

std::string draft_spec(const std::filesystem::path& path, const std::filesystem::path& folder,
                       const std::string& name, const Notify& notify) {
  const Source source({path}, {});
  const Declarations declarations(source.files());
  const Signature& kernel = choose_kernel(declarations, path, name, notify);
  const Language language = language_of_file(path).value_or(
      source.may_use("__global__") ? Language::cuda : Language::opencl);
  Tables tables;
  add_parameters(source, kernel, tables);
  add_arguments(declarations, kernel, language, tables);
  std::string text =
      "# The values, lengths and launch below are guesses. Correct them before you tune.\n";
  text += "source = " + Json(std::filesystem::proximate(path, folder).string()).compact() + "\n";
  if (!language_of_file(path)) text += "language = \"" + name_of(language) + "\"\n";
  text += "constraints = []\n";
  for (const auto& [title, lines] : {std::pair("sizes", tables.sizes),
                                     {"cases", tables.cases},
                                     {"parameters", tables.parameters},
                                     {"arguments", tables.arguments}}) {
    if (!lines.empty()) text += fmt::format("\n[{}]\n{}\n", title, join(lines, "\n"));
  }
  Names threads(tables.block_sides.size(), "1");
  std::copy_n(tables.size_names.begin(), std::min(threads.size(), tables.size_names.size()),
              threads.begin());
  const auto list = [](const Names& items) { return "[\"" + join(items, "\", \"") + "\"]"; };
  return text +
         fmt::format(
             "\n[kernel]\nname = \"{}{}\"\nblock = {}\nthreads = {}  # The grid covers at least "
             "this many.\n",
             kernel.name,
             tables.template_arguments.empty() ? "" : "<" + join(tables.template_arguments) + ">",
             list(tables.block_sides), list(threads));
}

}  // namespace warptune::kernels
