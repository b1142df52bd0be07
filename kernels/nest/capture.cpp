// Runs code on the host to learn what reaches the regions.

#include <cstring>

#include "codegen/c_expr.hpp"
#include "codegen/dialect.hpp"
#include "codegen/host/launcher.hpp"
#include "codegen/polyhedral/operands.hpp"
#include "codegen/polyhedral/statement_printer.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "kernels/host_program.hpp"
#include "kernels/nest/cache.hpp"
#include "kernels/nest/shielded_run.hpp"
#include "kernels/nest/sizes.hpp"

namespace warptune::kernels {
namespace {

using codegen::c_text;
using polyhedral::Nest;

constexpr const char* done_name = "wt_done";
constexpr const char* files_read_name = "wt_files_read";

int64_t size_in(std::span<const char> bytes) {
  int64_t size = 0;
  std::memcpy(&size, bytes.data(), std::min(bytes.size(), sizeof size));
  return size;
}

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

/// The functions `wt_captureN`, which write what reaches region N into `folder`.
std::string capturing_functions(const Source& source, bool arrays,
                                const std::filesystem::path& folder) {
  const codegen::Dialect& host = codegen::dialect_of(Language::c);
  codegen::Writer out;
  out.text(host.prelude(codegen::IndexWidth::wide, false));
  out.text(polyhedral::print_records(source.scop, host));
  out.line("#define WT_FOLDER {}\n#define WT_REGIONS {}", codegen::string_literal(folder.string()),
           source.nests.size());
  out.text(codegen::runtime_text("operands.inc"));
  out.text(codegen::runtime_text("capture.inc"));
  for (size_t i = 0; i < source.nests.size(); ++i)
    print_capture(source, source.nests[i], i, arrays, out);
  return out.str();
}

std::vector<File> capturing_program(const Source& source, bool arrays,
                                    const std::filesystem::path& folder) {
  std::vector<polyhedral::Edit> calls;
  for (size_t i = 0; i < source.nests.size(); ++i) {
    calls.push_back(polyhedral::call_in_place_of(source.nests[i], fmt::format("wt_capture{}", i)));
  }
  std::vector<File> files = source.scop.folder(calls);
  files.push_back({"wt_capture.c", capturing_functions(source, arrays, folder)});
  return files;
}

/// Runs only the regions' inspections on `inputs`, and returns the lengths that they find.
Sizes inspect(const Source& source, const Inputs& inputs) {
  const TemporaryFolder folder;
  codegen::Writer main;
  main.block("int main(void)", [&] {
    for (size_t i = 0; i < source.nests.size(); ++i) {
      const Nest& nest = source.nests[i];
      const auto operands = map_to_vector(polyhedral::operands_of(nest), [&](int64_t operand) {
        const polyhedral::Variable& variable = nest.variable(operand);
        if (inputs.contents.contains(variable.name))
          return fmt::format(R"(wt_map_with_room("{}"))",
                             inputs.contents.at(variable.name)->path());
        return fmt::format("&({}){{{}L}}", c_type(variable.type.scalar),
                           inputs.sizes.at(variable.name));
      });
      main.line("wt_capture{}((void *const[]){{{}}});", i, join(operands));
    }
  });
  const HostProgram program(
      {{"inspect.c", capturing_functions(source, false, folder.path()) + main.str()}}, {});
  if (!program.failure().empty()) throw EnvironmentError("{}", program.failure());
  const Completed run = program.run({});
  Sizes lengths;
  for (const Nest& nest : source.nests) {
    for (const polyhedral::Inspection& inspection : nest.inspections) {
      if (nest.has_work.evaluate(inputs.sizes) == 0) continue;
      if (!std::filesystem::exists(folder / inspection.size)) {
        throw InputError(
            "{}: seeded inputs give invalid subscripts ({}); give the file a `main` that runs the "
            "loops on real ones",
            source.scop.files[0].name, run.err.empty() ? run.ending : trim(run.err));
      }
      lengths[inspection.size] = size_in(read_file(folder / inspection.size));
    }
  }
  return lengths;
}

void capture_into(const std::filesystem::path& folder, const Source& source, bool arrays) {
  const ShieldedRun run = run_shielded(capturing_program(source, arrays, folder), folder);
  if (!std::filesystem::exists(folder / done_name)) {
    throw InputError("the program {} before every region had run{}{}", run.ending,
                     run.last_words.empty() ? "" : ": ", run.last_words);
  }
  write_file(folder / files_read_name, run.files_read);
}

bool is_current(const Contents& captured) {
  const std::span<char> files_read = captured.at(files_read_name)->bytes();
  return are_unchanged({files_read.data(), files_read.size()});
}

}  // namespace

// One array's length may follow from another's contents, so this goes on until all have settled.
Sizes with_seeded_lengths(const Source& source, Sizes sizes) {
  size_t rounds = 0;
  for (const Nest& nest : source.nests)
    rounds += nest.inspections.empty() ? 0 : nest.inspections.size() + 1;
  for (Sizes before; rounds > 0 && before != sizes; --rounds) {
    before = sizes;
    require_host_memory(host_bytes(source, sizes), "the inputs");
    for (const auto& [name, length] : inspect(source, seeded_inputs(source, sizes)))
      sizes[name] = length;
  }
  return sizes;
}

Inputs captured_inputs(const Source& source, bool arrays,
                       const std::function<void(const std::string&)>& announce) {
  const std::string key = fmt::format("captured {} {} {} {} {} {}", source.hash, WARPTUNE_VERSION,
                                      polyhedral::generator_version, host_compiler_identity(),
                                      arrays, std::filesystem::current_path().string());
  const auto capture = [&](const std::filesystem::path& folder) {
    announce(fmt::format(
        "running the `main` of {} up to its regions; what it writes to files is discarded",
        source.scop.files[0].name));
    capture_into(folder, source, arrays);
  };
  Inputs inputs{{}, cached_files(key, capture, is_current)};
  inputs.contents.erase(files_read_name);
  inputs.id = "captured " + hash_of(inputs.contents);
  for (const Nest& nest : source.nests) {
    for (const std::string& size : nest.size_names()) {
      inputs.sizes[size] = size_in(inputs.contents.at(size)->bytes());
    }
  }
  return inputs;
}

}  // namespace warptune::kernels
