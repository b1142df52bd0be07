// Inputs from a run of the user's own program.

#include <cstring>

#include "codegen/c_expr.hpp"
#include "codegen/dialect.hpp"
#include "codegen/host/launcher.hpp"
#include "codegen/polyhedral/operands.hpp"
#include "codegen/polyhedral/statement_printer.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "kernels/nest/cache.hpp"
#include "kernels/nest/host_program.hpp"

namespace warptune::kernels {
namespace {

using codegen::c_text;
using polyhedral::Nest;

constexpr const char* done_name = "wt_done";

void print_capture(const Source& source, const Nest& nest, size_t number, bool arrays,
                   codegen::Writer& out) {
  out.block(fmt::format("int wt_capture{}(void *const *wt_operands)", number), [&] {
    out.line("if (wt_captured[{}]) return 0;", number);
    polyhedral::print_entry(nest, out);
    for (const std::string& size : nest.size_names())
      out.line(R"(wt_save("{0}", &{0}, 8, 0, 1, 1);)", size);
    const auto save = [&](int64_t index, const polyhedral::Range& range, const Expr& elements) {
      const polyhedral::Variable& variable = nest.variable(index);
      out.line(R"(wt_save("{}", {}, {}, {}, {}, {});)", variable.name,
               polyhedral::operand_address(nest, index), source.scop.bytes_of(variable.type),
               c_text(range.first), c_text(range.end), c_text(elements));
    };
    for (const int64_t datum : nest.data) save(datum, {0, 1}, 1);
    for (const polyhedral::Array& array : nest.arrays) {
      if (arrays && !array.temporary) save(array.variable, array.accessed, array.elements());
    }
    out.line("return wt_finish({});", number);
  });
}

std::vector<File> capturing_program(const Source& source, bool arrays,
                                    const std::filesystem::path& folder) {
  const codegen::Dialect& host = codegen::dialect_of(Language::c);
  codegen::Writer out;
  out.text(host.prelude(codegen::IndexWidth::wide, false));
  out.text(polyhedral::print_records(source.scop, host));
  out.line("#define WT_FOLDER {}\n#define WT_REGIONS {}", codegen::string_literal(folder.string()),
           source.nests.size());
  out.text(codegen::runtime_text("operands.inc"));
  out.text(codegen::runtime_text("capture.inc"));
  std::vector<polyhedral::Edit> calls;
  for (size_t i = 0; i < source.nests.size(); ++i) {
    print_capture(source, source.nests[i], i, arrays, out);
    calls.push_back(polyhedral::call_in_place_of(source.nests[i], fmt::format("wt_capture{}", i)));
  }
  std::vector<File> files = source.scop.folder(calls);
  files.push_back({"wt_capture.c", out.str()});
  return files;
}

void capture_into(const std::filesystem::path& folder, const Source& source, bool arrays) {
  const HostProgram program(capturing_program(source, arrays, folder), {});
  if (!program.failure().empty()) {
    throw InputError("the program cannot be built (name its other sources with --with): {}",
                     program.failure());
  }
  const Completed run = program.run({});
  if (std::filesystem::exists(folder / done_name)) return;
  constexpr size_t longest_quote = 400;
  const std::string_view said = trim(run.err);
  throw InputError("the program {} before every region had run{}{}", run.ending,
                   said.empty() ? "" : ": ",
                   said.substr(said.size() - std::min(said.size(), longest_quote)));
}

}  // namespace

Inputs captured_inputs(const Source& source, bool arrays) {
  const std::string key =
      fmt::format("captured {} {} {} {} {}", source.hash, WARPTUNE_VERSION,
                  polyhedral::generator_version, host_compiler_identity(), arrays);
  Inputs inputs{{}, cached_files(key, [&](const std::filesystem::path& folder) {
                  capture_into(folder, source, arrays);
                })};
  std::string hashes;
  for (const auto& [name, file] : inputs.contents)
    hashes += hash_hex({file->bytes().data(), file->bytes().size()});
  inputs.id = "captured " + hash_hex(hashes);
  for (const Nest& nest : source.nests) {
    for (const std::string& size : nest.size_names()) {
      std::memcpy(&inputs.sizes[size], inputs.contents.at(size)->bytes().data(), sizeof(int64_t));
    }
  }
  return inputs;
}

}  // namespace warptune::kernels
