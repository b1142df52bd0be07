#pragma once

// A parsed C file: what the front end writes and a .scop file stores. Members and enumerators are
// stored under their names, so renaming one needs a new `format_version` and a migration.

#include <string>
#include <vector>

#include "core/files.hpp"
#include "core/scalar.hpp"

namespace warptune::codegen::polyhedral {

constexpr int64_t none = -1;

/// Each kind, with its `children`, `text` and `value`:
///
///     empty                   a missing part
///     integer                 value; real: text is its digits, "inf", "-inf" or "nan"
///     access    subscripts    value is the variable
///     member    struct        text is its name, value its offset
///     element   array, index  of an array within a struct; value is the stride in bytes
///     unary, binary           text is the operator
///     assign    place, value  text is the operator of a compound assignment
///     increment place         text is ++ or --; value is 1 if it comes after the place
///     select    condition, then, otherwise
///     cast      operand       value is 1 if the source spells it out
///     call      arguments     text is a function of math.h, without its suffix for float
///     block     statements    value is 1 if the scheduler must keep them together
///     declare                 value is the variable
///     for       first, condition, step, body; text is "independent" if a pragma says so;
///                             value is its own iterator, or none
///     while, do condition, body
///     if        condition, then, otherwise
///     switch    value, body;  case: value; default; break
///     label     statements    value is its number; leave: jumps to the end of label `value`
///     assume    condition
WARPTUNE_ENUM(Kind, empty, integer, real, access, member, element, unary, binary, assign, increment,
              select, cast, call, block, declare, for_, while_, do_, if_, switch_, case_, default_,
              break_, label, leave, assume)

struct Type {
  Scalar scalar = Scalar::i32;
  /// If not none, the type is this record and not `scalar`.
  int64_t record = none;
  bool operator==(const Type&) const = default;
  bool is_integer() const { return record == none && !is_real(scalar); }
  WARPTUNE_FIELDS(scalar, record)
};

/// An expression or a statement. Every conversion is a cast node; calls of the user's functions
/// and local pointers have been resolved away.
struct Node {
  Kind kind = Kind::empty;
  Type type;
  std::vector<Node> children;
  std::string text;
  int64_t value = 0;
  int64_t line = 0;
  WARPTUNE_FIELDS(kind, type, children, text, value, line)
};

struct Member {
  std::string name;
  int64_t offset = 0;
  Type type;
  std::vector<int64_t> extents;
  /// Kernels carry a pointer along as eight bytes, and never use it.
  bool pointer = false;
  WARPTUNE_FIELDS(name, offset, type, extents, pointer)
};

struct Record {
  /// As the user's file names the type.
  std::string spelling;
  int64_t bytes = 0;
  std::vector<Member> members;
  WARPTUNE_FIELDS(spelling, bytes, members)
};

/// A `local` is declared in the region. The others are declared in its `function` or at file
/// scope (`global`, or `external` if not defined there), or are a `member` of a struct.
WARPTUNE_ENUM(Storage, local, function, global, external, member)

struct Variable {
  std::string name;
  Type type;
  /// One for each dimension. The first is empty for a bare pointer.
  std::vector<Node> extents;
  Storage storage = Storage::local;
  /// How the region's function refers to it, and to its first byte.
  std::string spelling;
  std::string address;
  /// It is reached through a pointer, so its first extent is at most a promise.
  bool pointer = false;
  /// Its members are variables of their own.
  bool split = false;
  /// Code after the region may read what the region leaves in it.
  bool read_later = false;
  /// The contents of a constant table.
  std::vector<Node> table;
  WARPTUNE_FIELDS(name, type, extents, storage, spelling, address, pointer, split, read_later,
                  table)
};

/// Replaces the bytes from `begin` to `end` of a file.
struct Edit {
  size_t begin = 0;
  size_t end = 0;
  std::string text;
  WARPTUNE_FIELDS(begin, end, text)
};

struct Region {
  int64_t line = 0;
  std::vector<Variable> variables;
  Node body;
  /// Where it stands in the main file, pragmas included, and where its function ends.
  size_t begin = 0;
  size_t end = 0;
  size_t function_end = 0;
  /// The original statements. Declarations that later code needs have been moved to `hoisted`.
  std::string text;
  std::string hoisted;
  /// The function's own types and constants, which `text` may name.
  std::string preamble;
  /// C conditions that hold while the macros in the region have the values that were parsed.
  std::vector<std::string> constants;
  WARPTUNE_FIELDS(line, variables, body, begin, end, function_end, text, hoisted, preamble,
                  constants)
};

struct SourceFile {
  /// Unique, and without a folder. Only files that are compiled end in `.c`.
  std::string name;
  std::string text;
  /// Make its includes find the other files in the same folder.
  std::vector<Edit> edits;
  /// The external names that it defines.
  std::vector<std::string> symbols;
  WARPTUNE_FIELDS(name, text, edits, symbols)
};

struct Scop {
  static constexpr int64_t format_version = 1;

  /// The main file first, then the program's other sources and its own headers.
  std::vector<SourceFile> files;
  /// Preprocessor lines that stand for the compiler's options.
  std::string defines;
  std::vector<Record> records;
  std::vector<Region> regions;
  WARPTUNE_FIELDS(files, defines, records, regions)

  bool is_program() const;
  int64_t bytes_of(const Type& type) const;
  /// The files for one folder, in which they compile with no options. `edits` go to the main file.
  std::vector<File> folder(const std::vector<Edit>& edits) const;
};

/// How the user's own C spells a scalar type.
std::string host_type(Scalar scalar);

std::string write_scop(const Scop& scop);
/// Throws InputError, naming `path`, unless `text` is an undamaged .scop file.
Scop read_scop(std::string_view text, const std::string& path);

std::string apply_edits(std::string_view text, std::vector<Edit> edits);

/// What the front end is asked to parse.
struct ParseRequest {
  std::string file;
  std::vector<std::string> include_folders;
  std::vector<std::string> defines;
  std::vector<std::string> other_sources;
  std::string compile_commands;
  std::vector<std::string> functions;
  WARPTUNE_FIELDS(file, include_folders, defines, other_sources, compile_commands, functions)
};

}  // namespace warptune::codegen::polyhedral
