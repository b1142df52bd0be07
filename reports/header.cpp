#include "reports/header.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/expr_syntax.hpp"
#include "core/text.hpp"

namespace warptune::reports {
namespace {

/// All numbers are doubles, which hold a size exactly.
constexpr std::string_view helpers = R"(
#ifndef WARPTUNE_HELPERS
#define WARPTUNE_HELPERS
typedef struct warptune_geometry {
  const char* kernel;
  long long block[3], grid[3], shared_bytes, count;
} warptune_geometry;

static inline double warptune_int(double x) { return (double)(long long)x; }
static inline double warptune_floor(double x) { return warptune_int(x) - (warptune_int(x) > x); }
static inline double warptune_ceil(double x) { return -warptune_floor(-x); }
static inline double warptune_abs(double x) { return x < 0 ? -x : x; }
static inline double warptune_min(double a, double b) { return b < a ? b : a; }
static inline double warptune_max(double a, double b) { return b > a ? b : a; }
static inline double warptune_mod(double a, double b) { return a - b * warptune_floor(a / b); }
static inline double warptune_pow(double a, double b) {
  return b < 0 ? 1 / warptune_pow(a, -b) : b < 1 ? 1 : a * warptune_pow(a, b - 1);
}
static inline double warptune_ratio(double a, double b) {
  return (warptune_max(a, b) + 0.5) / (warptune_min(a, b) + 0.5);
}
static inline int warptune_letter(char c) {
  return c >= 'A' && c <= 'Z' ? c + 32 : (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') ? c : 0;
}
/* 1000 if the names have the same letters and digits; else the pairs of them that `model` has. */
static inline int warptune_likeness(const char* device, const char* model) {
  int shared = 0, previous = 0, same = 1;
  const char *next = model, *at;
  for (; device && *device; ++device) {
    const int letter = warptune_letter(*device);
    if (!letter) continue;
    same = same && *next++ == letter;
    for (at = model; *at && !(at[0] == previous && at[1] == letter);) ++at;
    shared += *at != 0;
    previous = letter;
  }
  return same && !*next ? 1000 : shared;
}
#endif
)";

std::string comment(const std::string& text) {
  const std::string literal = string_literal(text);
  return "/* " +
         replace_all(replace_all(literal.substr(1, literal.size() - 2), "*/", "* /"), "/*", "/ *") +
         " */\n";
}

std::string c_text(const Expr& expr) {
  if (expr.names().empty()) {
    try {
      const Value value = expr.value_at({});
      return std::holds_alternative<std::string>(value) ? string_literal(to_text(value))
                                                        : "(" + spelling(real_of(value)) + ")";
    } catch (const InputError&) {
      return "0.0";  // A branch that this config never takes.
    }
  }
  if (expr.op() == Op::name) return "(double)size_" + identifier(to_text(expr.value()));
  const std::vector<std::string> parts = map_to_vector(expr.operands(), c_text);
  static const std::map<Op, std::string> forms = {{Op::negate, "(-{0})"},
                                                  {Op::logical_not, "(double)({0} == 0)"},
                                                  {Op::floor_divide, "warptune_floor({0} / {1})"},
                                                  {Op::modulo, "warptune_mod({0}, {1})"},
                                                  {Op::logical_and, "({0} != 0 ? {1} : 0.0)"},
                                                  {Op::logical_or, "({0} != 0 ? {0} : {1})"},
                                                  {Op::select, "({0} != 0 ? {1} : {2})"},
                                                  {Op::min, "warptune_min({0}, {1})"},
                                                  {Op::max, "warptune_max({0}, {1})"},
                                                  {Op::power, "warptune_pow({0}, {1})"},
                                                  {Op::abs, "warptune_abs({0})"},
                                                  {Op::to_integer, "warptune_int({0})"},
                                                  {Op::to_real, "{0}"},
                                                  {Op::ceil, "warptune_ceil({0})"},
                                                  {Op::floor, "warptune_floor({0})"}};
  const bool whole_power = expr.op() != Op::power || !expr.operands()[1].names().empty() ||
                           expr.operands()[1].value_at({}).index() == 0;
  const auto part = [&](size_t i) { return i < parts.size() ? parts[i] : ""; };
  if (forms.contains(expr.op()) && whole_power)
    return fmt::format(fmt::runtime(forms.at(expr.op())), part(0), part(1), part(2));
  const syntax::Operator& found =
      *std::ranges::find(syntax::operators, expr.op(), &syntax::Operator::op);
  if (found.level == syntax::call_level || !whole_power)
    throw InputError(
        "a header cannot work out '{}' for any size; use the library, or --format flags",
        expr.text());
  const char* cast = expr.op() >= Op::shift_left && expr.op() <= Op::bit_or ? "(long long)" : "";
  return fmt::format("(double)({0}{1} {2} {0}{3})", cast, parts[0], found.spelling, parts[1]);
}

/// The struct's members: parameters and macros, with the widest type that any winner gives them.
std::map<std::string, size_t> members_of(const std::vector<db::Answer>& all) {
  std::map<std::string, size_t> types;
  for (const db::Answer& answer : all) {
    for (const Config* values : {&answer.verdict.winner.trial.config, &answer.build.macros}) {
      for (const auto& [name, value] : *values) types[name] = std::max(types[name], value.index());
    }
  }
  return types;
}

/// With the config's macros defined, a member cannot have a macro's name.
std::string member(const std::string& name) { return identifier(name) + "_"; }

std::string candidate(const db::Answer& answer, const std::map<std::string, size_t>& members) {
  const Key& key = answer.study.key;
  const Config& config = answer.verdict.winner.trial.config;
  std::map<std::string, Expr> constants;
  for (const auto& [name, value] : config) constants[name] = Expr::literal(value);
  const auto c = [&](const Expr& expr) { return c_text(expr.substitute(constants)); };
  std::string gap = "1.0";
  for (const auto& [name, size] : key.problem.sizes)
    gap += fmt::format(" * warptune_ratio({}, {}.0)", c_text(Expr::name(name)), size);
  std::string text =
      "  " +
      comment(fmt::format("{} at {}{}", key.platform.model, to_text(key.problem),
                          key.workload.check == Check::none ? ", UNCHECKED" : "")) +
      fmt::format("  wt_like = warptune_likeness(wt_device, \"{}\");\n  wt_gap = {};\n",
                  db::simplified(key.platform.model), gap) +
      "  if ((wt_like > wt_best_like || (wt_like == wt_best_like && wt_gap < wt_best_gap))";
  for (const Expr& constraint : answer.recipe.constraints)
    text += constraint.substitute(constants).names().empty()
                ? ""
                : " &&\n      " + c(constraint) + " != 0";
  text +=
      ") {\n    wt_best_like = wt_like;\n    wt_best_gap = wt_gap;\n    wt_out->exact = wt_like == "
      "1000 && wt_gap == 1;\n";
  for (const auto& [name, type] : members) {
    const bool derived = answer.recipe.macros && answer.recipe.macros->contains(name);
    if (!derived && !config.contains(name)) continue;
    const Expr value =
        (derived ? answer.recipe.macros->at(name) : Expr::name(name)).substitute(constants);
    const bool known = value.names().empty();
    text += fmt::format("    wt_out->{} = {};\n", member(name),
                        type == 2 && known ? string_literal(spelling(value.value_at({})))
                        : known            ? spelling(value.value_at({}))
                                           : (type == 0 ? "(long long)" : "") + c(value));
  }
  for (size_t i = 0; const Recipe::Launch& launch : answer.recipe.launches) {
    const std::string at = fmt::format("    wt_out->launches[{}].", i++);
    const auto made = std::ranges::find(answer.build.launches, launch.label, &Build::Launch::label);
    text += at + "kernel = " +
            string_literal(made == answer.build.launches.end() ? launch.label : made->name) + ";\n";
    for (size_t axis = 0; axis < 3; ++axis) {
      text += fmt::format("{0}block[{1}] = (long long){2};\n{0}grid[{1}] = (long long){3};\n", at,
                          axis, c(launch.block.at(axis)), c(launch.grid.at(axis)));
    }
    text += fmt::format("{0}shared_bytes = (long long){1};\n{0}count = (long long){2};\n", at,
                        c(launch.shared_bytes), c(launch.count));
  }
  return text + "  }\n";
}

}  // namespace

std::string string_literal(const std::string& text) {
  std::string literal = "\"";
  for (const unsigned char c : text)
    literal += c < ' ' || c > '~' || c == '"' || c == '\\' || c == '?'
                   ? fmt::format("\\{:03o}", c)
                   : std::string(1, static_cast<char>(c));
  return literal + "\"";
}

std::string selection_header(const db::Answer& answer, const std::vector<db::Answer>& all) {
  const Key& key = answer.study.key;
  const std::string name = identifier(key.workload.name);
  const std::string prefix = upper_case(name) + "_";
  std::string text =
      comment("Tuned configs of " + key.workload.name + ", written by warptune.") +
      fmt::format("#ifndef {0}TUNED_H\n#define {0}TUNED_H\n\n", prefix) +
      comment(fmt::format("For {} at {}; match: {}.", key.platform.model,
                          to_text(Problem{answer.sizes, key.problem.cases}), answer.match()));
  Build build = answer.build;
  build.options.clear();
  build.macros.insert(answer.verdict.winner.trial.config.begin(),
                      answer.verdict.winner.trial.config.end());
  for (size_t i = 0; const std::string& flag : build.flags()) {
    const size_t sign = flag.find('=');
    const std::string value = flag.substr(sign + 1);
    const bool plain = value.find_first_of("\\\n\r\"'/") == std::string::npos;
    text +=
        fmt::format("#define {}{} {}\n", i++ < build.macros.size() ? prefix : "",
                    identifier(flag.substr(2, sign - 2)), plain ? value : string_literal(value));
  }
  text += fmt::format("#define {}OPTIONS {}\n{}\ntypedef struct {}_config {{\n  int exact;\n",
                      prefix, string_literal(join(answer.build.options, " ")), helpers, name);
  const std::map<std::string, size_t> members = members_of(all);
  for (const auto& [member_name, type] : members)
    text += fmt::format("  {} {};\n",
                        type == 0   ? "long long"
                        : type == 1 ? "double"
                                    : "const char*",
                        member(member_name));
  if (!answer.recipe.launches.empty())
    text += fmt::format("  warptune_geometry launches[{}];\n", answer.recipe.launches.size());
  std::string sizes;
  for (const auto& [size, unused] : key.problem.sizes)
    sizes += "long long size_" + identifier(size) + ", ";
  text += fmt::format(
      "}} {0}_config;\n\n/* Takes the nearest valid size on the most alike device. Returns 0 if no "
      "config is valid. */\n"
      "static inline int {0}_select(const char* wt_device, {1}{0}_config* wt_out) {{\n"
      "  int wt_like, wt_best_like = -1;\n  double wt_gap, wt_best_gap = 0;\n",
      name, sizes);
  for (const db::Answer& other : all) {
    if (keys_of(other.study.key.problem.sizes) == keys_of(key.problem.sizes))
      text += candidate(other, members);
  }
  return text + "  return wt_best_like >= 0;\n}\n\n#endif\n";
}

}  // namespace warptune::reports
