#include "kernels/user/c_reference.hpp"

#include <algorithm>
#include <list>

#include "core/text.hpp"

namespace warptune::kernels::user {
namespace {

/// Each argument comes as two words: a file, and whether writes to it are kept.
constexpr std::string_view harness = R"(
#undef main
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
static void* wt_map(char** wt_words) {
  int wt_kept = wt_words[1][0] == '1', wt_file = open(wt_words[0], wt_kept ? O_RDWR : O_RDONLY);
  off_t wt_bytes = lseek(wt_file, 0, SEEK_END);
  return mmap(0, wt_bytes, PROT_READ | PROT_WRITE, wt_kept ? MAP_SHARED : MAP_PRIVATE, wt_file, 0);
}
#ifdef __cplusplus
struct wt_any { void* wt_at; template <class WtType> operator WtType*() const { return (WtType*)wt_at; } };
#define WT_POINTER(at) wt_any{at}
#else
#define WT_POINTER(at) at
#endif
)";

}  // namespace

CReference::CReference(const Scope& scope, const std::vector<Operand>& operands) {
  const ReferenceSpec& reference = scope.spec().reference.value();
  const CallSpec& call = reference.function.value();
  place_ = call.name.place;
  const Code code(scope.spec(), reference.source, true);
  std::vector<std::string> words;
  for (const Passed& passed : bind_call(call, code.declarations, scope)) {
    const Argument& argument = arguments_.emplace_back(argument_for(passed, operands, scope));
    const std::string mapped = fmt::format("wt_map(wt_words + {})", 2 * words.size() + 1);
    if (argument.passing == Passing::local || !argument.pointers.empty())
      throw InputError(
          "{}: local memory, and a pointer in a struct, cannot be passed to a C function; list its "
          "`arguments`",
          place_);
    const bool number = std::ssize(argument.bytes) == size_of(argument.type);
    words.push_back(argument.passing == Passing::buffer
                        ? fmt::format("WT_POINTER({})", mapped)
                        : fmt::format("*({}*){}",
                                      number || passed.declared == nullptr
                                          ? c_type(argument.type)
                                          : replace_all(passed.declared->spelled_type, "&", ""),
                                      mapped));
  }
  for (const Operand& operand : operands) {
    if (operand.role == Role::scratch) scratch_bytes_[operand.name()] = operand.bytes();
  }
  const bool plain_c = reference.source.text.ends_with(".c");
  std::vector<std::string> flags = {"-x", plain_c ? "c" : "c++"};
  for (const std::filesystem::path& folder : code.source.folders())
    flags.push_back("-I" + folder.string());
  if (plain_c) flags.emplace_back("-Werror=implicit-function-declaration");
  const std::string text =
      "#define main wt_their_main\n" + with_macros(code.source.text(), macros_of(code, scope)) +
      std::string(harness) +
      fmt::format("int main(int wt_count, char** wt_words) {{ {}({}); return 0; }}\n",
                  scope.expand(call.name), join(words));
  program_.emplace(std::vector<File>{{"reference.c", text}}, flags,
                   plain_c ? std::vector<std::string>{} : std::vector<std::string>{"-lstdc++"});
  if (!program_->failure().empty())
    throw InputError("{}: the reference cannot be built, as {}", place_, program_->failure());
}

void CReference::run(const Dataset& dataset) const {
  for (const auto& [name, data] : dataset.buffers) {
    if (!data.expected.empty())
      std::ranges::copy(Mapping(data.initial).bytes(),
                        Mapping(data.expected, true).bytes().begin());
  }
  std::list<Mapping> own;
  std::vector<std::string> words;
  for (const Argument& argument : arguments_) {
    if (argument.passing == Passing::bytes) {
      std::ranges::copy(argument.bytes, own.emplace_back(argument.bytes.size()).bytes().begin());
      append(words, {own.back().path(), "0"});
    } else if (scratch_bytes_.contains(argument.name)) {
      append(words,
             {own.emplace_back(static_cast<size_t>(scratch_bytes_.at(argument.name))).path(), "1"});
    } else {
      const BufferData& data = dataset.buffers.at(argument.name);
      append(words, {data.expected.empty() ? data.initial : data.expected,
                     data.expected.empty() ? "0" : "1"});
    }
  }
  const Completed done = program_.value().run(words);
  if (done.status != 0)
    throw InputError("{}: the reference {}; are the buffers as long as it expects?\n{:.2000}",
                     place_, done.ending, done.err);
}

}  // namespace warptune::kernels::user
