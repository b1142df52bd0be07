// The reference is the user's own text, in the user's own file: after the function that holds a
// region comes another that sets up the same variables, and then has the region's text.

#include "kernels/nest/reference_program.hpp"

#include "codegen/host/launcher.hpp"
#include "codegen/polyhedral/operands.hpp"
#include "codegen/polyhedral/spelling.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "kernels/host_program.hpp"
#include "kernels/nest/cache.hpp"

namespace warptune::kernels {
namespace {

using polyhedral::Array;
using polyhedral::Nest;
using polyhedral::Storage;
using polyhedral::Variable;

class FunctionWriter {
 public:
  /// Adds the files that the function loads to `paths`.
  FunctionWriter(const Source& source, const Nest& nest, const Inputs& inputs,
                 std::vector<std::string>& paths)
      : source_(source), nest_(nest), inputs_(inputs), paths_(paths) {}

  std::string write(const std::string& name) {
    const std::vector<Variable>& variables = nest_.region->variables;
    out_.blank();
    for (const Variable& variable : variables) {
      if (variable.storage == Storage::external) define(variable);
    }
    out_.open(fmt::format("void {}(void)", name));
    out_.text(
        "extern void *wt_load(int, long long);\nextern void wt_store(const char *, const void *, "
        "long long);");
    out_.text(nest_.region->preamble);
    // Extents are scalars, so those come first.
    for (const bool arrays : {false, true}) {
      for (int64_t i = 0; i < std::ssize(variables); ++i) {
        if (variables[i].storage != Storage::local &&
            arrays == (!variables[i].extents.empty() && !variables[i].split))
          set_up(i);
      }
    }
    out_.line("{{\n#line {}", nest_.region->line);
    const std::string head = out_.str() + nest_.region->text + "\n}\n";
    out_ = {};
    for (const Array& array : nest_.arrays) {
      if (!array.temporary && array.written) store(array);
    }
    return head + out_.str() + "}\n";
  }

 private:
  std::string element_type(const Variable& variable) const {
    const polyhedral::Type& type = variable.type;
    return type.record == polyhedral::none ? polyhedral::host_type(type.scalar)
                                           : source_.scop.records[type.record].spelling;
  }

  std::string brackets(const Variable& variable, size_t from) const {
    std::string text;
    for (size_t d = from; d < variable.extents.size(); ++d)
      text += "[" + polyhedral::extent_in_source(nest_, variable.extents[d]) + "]";
    return text;
  }

  /// A definition that gives way to one in the program's other sources.
  void define(const Variable& variable) {
    const bool open = !variable.pointer && !variable.extents.empty() &&
                      variable.extents[0].kind == polyhedral::Kind::empty;
    const auto contents = inputs_.contents.find(variable.name);
    const size_t bytes =
        contents == inputs_.contents.end() ? 1 : contents->second->bytes().size() + 1;
    out_.line("__attribute__((weak, section(\".data.wt_external\"))) __typeof__({0}{1}) {0}{2};",
              polyhedral::declared_name(variable), open ? "[0]" : "",
              open ? fmt::format("[{}]", bytes) : "");
  }

  /// The expression for the variable's bytes, and how many of them the program's own object holds.
  std::pair<std::string, int64_t> initial_bytes(int64_t index) {
    const Variable& variable = nest_.variable(index);
    const int64_t size = source_.scop.bytes_of(variable.type);
    if (std::ranges::count(nest_.sizes, index) > 0) {
      return {fmt::format("&({}){{{}L}}", element_type(variable), inputs_.sizes.at(variable.name)),
              size};
    }
    const auto operands = polyhedral::operands_of(nest_);
    if (std::ranges::count(operands, index) == 0)
      return {fmt::format("__builtin_calloc(1, {})", size), variable.extents.empty() ? size : 0};
    const Mapping& contents = *inputs_.contents.at(variable.name);
    paths_.push_back(contents.path());
    loaded_[index] = fmt::format("wt_input{}", index);
    out_.line("char *const {} = wt_load({}, {});", loaded_[index], paths_.size() - 1,
              contents.bytes().size());
    const auto array = std::ranges::find(nest_.arrays, index, &Array::variable);
    return {loaded_[index], array == nest_.arrays.end() ? size : used_bytes(*array)};
  }

  int64_t used_bytes(const Array& array) const {
    return array.accessed.end.evaluate(inputs_.sizes) *
           source_.scop.bytes_of(nest_.variable(array.variable).type);
  }

  /// Whether the variable can point at the loaded bytes, so that they need no copy.
  static bool by_pointer(const Variable& variable) {
    const auto varies = [](const polyhedral::Node& extent) {
      return extent.kind != polyhedral::Kind::integer;
    };
    return variable.pointer ||
           (variable.storage == Storage::function && std::ranges::any_of(variable.extents, varies));
  }

  void set_up(int64_t index) {
    const Variable& variable = nest_.variable(index);
    const auto [bytes, size] = initial_bytes(index);
    const bool declared_here = variable.storage == Storage::function;
    if (by_pointer(variable)) {
      if (declared_here)
        out_.line("{} (*{}){};", element_type(variable), variable.spelling, brackets(variable, 1));
      out_.line("__builtin_memcpy((void *)&{}, &(void *){{{}}}, sizeof(void *));",
                variable.spelling, bytes);
      return;
    }
    if (declared_here) {
      out_.line("{}{} {}{};", variable.extents.empty() ? "" : "static ", element_type(variable),
                variable.spelling, brackets(variable, 0));
    }
    const bool is_operand = loaded_.contains(index) || std::ranges::count(nest_.sizes, index) > 0;
    if (!is_operand) return;
    // A constant at file scope is read-only, and already has the contents that were captured.
    out_.line("if (__builtin_memcmp({0}, {1}, {2}) != 0) __builtin_memcpy((void *){0}, {1}, {2});",
              address(variable), bytes, size);
  }

  static std::string address(const Variable& variable) {
    return (variable.extents.empty() ? "&" : "") + variable.spelling;
  }

  void store(const Array& array) {
    const Variable& variable = nest_.variable(array.variable);
    const std::string& bytes = loaded_.at(array.variable);
    if (!by_pointer(variable))
      out_.line("__builtin_memcpy({}, {}, {});", bytes, address(variable), used_bytes(array));
    out_.line(R"(wt_store("{}", {}, {});)", variable.name, bytes,
              inputs_.contents.at(variable.name)->bytes().size());
  }

  const Source& source_;
  const Nest& nest_;
  const Inputs& inputs_;
  std::vector<std::string>& paths_;
  codegen::Writer out_;
  std::map<int64_t, std::string> loaded_;
};

void run_into(const std::filesystem::path& folder, const Source& source, const Inputs& inputs,
              Rounding rounding) {
  std::vector<std::string> paths;
  std::vector<polyhedral::Edit> functions;
  std::string calls;
  for (const Nest& nest : source.nests) {
    if (nest.has_work.evaluate(inputs.sizes) == 0) continue;
    const std::string name = fmt::format("wt_region{}", functions.size());
    const size_t place = nest.region->function_end;
    functions.push_back({place, place, FunctionWriter(source, nest, inputs, paths).write(name)});
    calls += fmt::format("extern void {0}(void); {0}();\n", name);
  }
  std::vector<File> files = source.scop.folder(functions);
  files.push_back({"wt_reference.c", codegen::runtime_text("reference.inc") +
                                         "void wt_run_regions(void) {\n" + calls + "}\n"});
  std::vector<std::string> flags = {"-Wl,--wrap=main"};
  // Left to itself, GCC avoids fusing the steps of a sum, where devices always do.
  if (rounding == Rounding::fused)
    append(flags, {"-ffp-contract=fast", "-march=native", "-fno-tree-vectorize",
                   "--param=avoid-fma-max-bits=0"});
  if (rounding == Rounding::reordered)
    append(flags, {"-O3", "-march=native", "-fassociative-math", "-fno-signed-zeros",
                   "-fno-trapping-math"});
  const HostProgram program(files, flags);
  const std::string& name = source.scop.files[0].name;
  if (!program.failure().empty())
    throw InputError("{}: cannot build the reference: {}", name, program.failure());
  paths.insert(paths.begin(), folder);
  const Completed run = program.run(paths);
  if (run.status == 0) return;
  if (run.status > 0)
    throw EnvironmentError("{}: the reference {}: {}", name, run.ending, trim(run.err));
  throw InputError(
      "{}: the original loops {} on {} inputs; give the file a `main` that runs them on real ones",
      name, replace_all(run.ending, "was", "were"), split(inputs.id, ' ')[0]);
}

}  // namespace

Contents run_original(const Source& source, const Inputs& inputs, Rounding rounding) {
  const std::string key =
      fmt::format("reference {} {} {} {} {} {} {}", source.hash, WARPTUNE_VERSION,
                  polyhedral::generator_version, host_compiler_identity(), inputs.id,
                  hash_of(inputs.contents), name_of(rounding));
  return cached_files(key, [&](const std::filesystem::path& folder) {
    run_into(folder, source, inputs, rounding);
  });
}

}  // namespace warptune::kernels
