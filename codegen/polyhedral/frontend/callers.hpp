#pragma once

// Which code of a file can run which, and what that may change.

#include <optional>

#include "codegen/polyhedral/frontend/unit.hpp"

namespace warptune::codegen::polyhedral::frontend {

/// The definitions of the file's own functions, and its variables at file scope.
Cursors own_definitions(const Unit& unit);

/// Whether the file has `main` and all of its own functions that it names. No other file's code
/// runs in such a program, but for that of the system's libraries.
bool is_whole_program(const Unit& unit);

/// Whether `code` is a call of one of `functions`, by name.
bool calls_any(Cursor code, const Cursors& functions);

/// `function` and all that call it, directly or not. Nothing if the address of one of them is
/// taken, since any call could then lead to it.
std::optional<Cursors> with_callers(const Unit& unit, Cursor function);

/// The definitions of the program's own functions that `code` calls, directly or not.
Cursors callees_of(const Cursors& code);

/// An assignment, an increment, or the taking of an address. Its first operand is the place.
bool is_change(Cursor code);

/// Whether `code`, or anything that it calls, may write to a variable.
bool may_change_variables(Cursor code);

}  // namespace warptune::codegen::polyhedral::frontend
