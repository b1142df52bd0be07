#include "codegen/polyhedral/frontend/sources.hpp"

#include <clang-c/CXCompilationDatabase.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view database_name = "compile_commands.json";

/// Keeps the options that change what the source means. Folders become absolute.
std::vector<std::string> relevant_flags(CXCompileCommand command) {
  const fs::path folder = take(clang_CompileCommand_getDirectory(command));
  std::vector<std::string> flags;
  const unsigned count = clang_CompileCommand_getNumArgs(command);
  for (unsigned i = 1; i < count; ++i) {
    const std::string word = take(clang_CompileCommand_getArg(command, i));
    for (const std::string option : {"-I", "-isystem", "-iquote", "-D", "-U"}) {
      if (!word.starts_with(option) || (word == option && i + 1 == count)) continue;
      const std::string value = word == option ? take(clang_CompileCommand_getArg(command, ++i))
                                               : word.substr(option.size());
      flags.push_back(option == "-D" || option == "-U" ? option + value
                                                       : "-I" + (folder / value).string());
    }
  }
  return flags;
}

/// Empty if the database in `folder` does not list `file`.
std::optional<std::vector<std::string>> flags_in_database(const fs::path& folder,
                                                          const fs::path& file) {
  CXCompilationDatabase_Error error = CXCompilationDatabase_NoError;
  const std::shared_ptr<void> database(
      clang_CompilationDatabase_fromDirectory(folder.c_str(), &error),
      clang_CompilationDatabase_dispose);
  if (error != CXCompilationDatabase_NoError) {
    throw InputError("{}: not a valid compilation database", (folder / database_name).string());
  }
  // Asked for one file, libclang makes up a command if there is none.
  const std::shared_ptr<void> commands(
      clang_CompilationDatabase_getAllCompileCommands(database.get()),
      clang_CompileCommands_dispose);
  for (unsigned i = 0; i < clang_CompileCommands_getSize(commands.get()); ++i) {
    CXCompileCommand command = clang_CompileCommands_getCommand(commands.get(), i);
    const fs::path listed = fs::path(take(clang_CompileCommand_getDirectory(command))) /
                            take(clang_CompileCommand_getFilename(command));
    if (std::error_code missing; fs::equivalent(listed, file, missing))
      return relevant_flags(command);
  }
  return std::nullopt;
}

std::vector<std::string> database_flags(const ParseRequest& request) {
  if (!request.compile_commands.empty()) {
    // libclang reads a database only under its usual name.
    const fs::path named = request.compile_commands;
    const TemporaryFolder copy;
    write_file(copy / database_name,
               read_file(fs::is_directory(named) ? named / database_name : named));
    try {
      if (auto flags = flags_in_database(copy.path(), request.file)) return *flags;
    } catch (const InputError&) {
      throw InputError("{}: not a valid compilation database", named.string());
    }
    throw InputError("{}: has no command for {}", named.string(), request.file);
  }
  for (fs::path above = fs::absolute(request.file); above.has_relative_path();) {
    above = above.parent_path();
    for (const fs::path& folder : {above, above / "build"}) {
      if (std::error_code denied; !fs::exists(folder / database_name, denied)) continue;
      if (auto flags = flags_in_database(folder, request.file)) return *flags;
    }
  }
  return {};
}

bool is_system_file(const Unit& unit, CXFile file) {
  return clang_Location_isInSystemHeader(clang_getLocationForOffset(unit.get(), file, 0)) != 0;
}

}  // namespace

std::vector<std::string> compiler_flags(const ParseRequest& request) {
  std::vector<std::string> flags = database_flags(request);
  for (const std::string& folder : request.include_folders) flags.push_back("-I" + folder);
  for (const std::string& define : request.defines) {
    if (define.empty() || define.find_first_of("\r\n") != std::string::npos ||
        define.ends_with('\\')) {
      throw InputError("-D: '{}' is not a definition on one line", define);
    }
    flags.push_back("-D" + define);
  }
  return flags;
}

std::string defines_text(const std::vector<std::string>& flags) {
  std::string text;
  for (const std::string& flag : flags) {
    if (flag.starts_with("-I")) continue;
    const size_t equals = flag.find('=');
    const std::string head = flag.substr(0, equals).substr(2);
    text += fmt::format("#undef {}\n", head.substr(0, head.find('(')));
    if (flag.starts_with("-U")) continue;
    text += fmt::format("#define {} {}\n", head,
                        equals == std::string::npos ? "1" : flag.substr(equals + 1));
  }
  return text;
}

size_t SourceCollector::add_file(const Unit& unit, CXFile file, bool compiled) {
  const fs::path path = take(clang_getFileName(file));
  const auto [entry, added] = by_path_.try_emplace(fs::weakly_canonical(path), files_.size());
  if (!added) return entry->second;
  std::string name =
      path.filename().string() + (!compiled && path.extension() == ".c" ? ".inc" : "");
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; }, '_');
  while (std::ranges::count(files_, name, &SourceFile::name) > 0) name.insert(0, "_");
  SourceFile source{name, unit.contents_of(file)};
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (source.text.starts_with(byte_order_mark))
    source.edits.push_back({0, byte_order_mark.size(), ""});
  for (const Pragma& pragma : files_.empty() ? std::vector<Pragma>{} : unit.pragmas_of(file)) {
    if (pragma.kind != PragmaKind::scop) continue;
    throw InputError(
        "{}:{}: a region must be in the file that is tuned; move it there, or tune this file",
        path.string(), pragma.line);
  }
  files_.push_back(source);
  return entry->second;
}

void SourceCollector::add_edit(const Unit& unit, CXFile file, const Edit& edit) {
  const size_t index = add_file(unit, file, false);
  files_[index].edits.push_back(edit);
}

void SourceCollector::add(const Unit& unit) {
  const size_t main = add_file(unit, clang_getFile(unit.get(), unit.path().c_str()), true);
  for (const Cursor cursor : unit.top_level()) {
    if (in_system_header(cursor)) continue;
    const bool defines =
        cursor.kind == CXCursor_FunctionDecl
            ? clang_isCursorDefinition(cursor) != 0 && clang_Cursor_isFunctionInlined(cursor) == 0
            : cursor.kind == CXCursor_VarDecl &&
                  clang_Cursor_hasVarDeclExternalStorage(cursor) == 0;
    if (defines && clang_getCursorLinkage(cursor) == CXLinkage_External)
      files_[main].symbols.push_back(name_of(cursor));
    if (cursor.kind != CXCursor_InclusionDirective) continue;
    CXFile included = clang_getIncludedFile(cursor);
    if (included == nullptr || is_system_file(unit, included)) continue;
    const size_t header = add_file(unit, included, false);
    std::vector<Edit>& edits = files_[add_file(unit, position_of(cursor).file, false)].edits;
    const Span span = span_of(cursor);
    if (std::ranges::count(edits, span.begin, &Edit::begin) > 0) continue;
    edits.push_back({span.begin, span.end, fmt::format("#include \"{}\"", files_[header].name)});
  }
}

}  // namespace warptune::codegen::polyhedral::frontend
