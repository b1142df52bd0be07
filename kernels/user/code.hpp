#pragma once

#include "kernels/user/operands.hpp"

namespace warptune::kernels::user {

/// A file's sources, read and scanned.
struct Code {
  /// `further` is one more source, such as the reference's. With `alone` it is the only one.
  explicit Code(const Spec& spec, const Text& further = {}, bool alone = false);

  Source source;
  Declarations declarations;
};

/// The roles that a run of the reference has shown, by buffer.
using Roles = std::map<std::string, Role>;

/// The macros of a scope's cases, config and `[defines]`, as far as the code can use them.
Named macros_of(const Code& code, const Scope& scope);

/// `text` with those macros defined.
std::string with_macros(const std::string& text, const Named& macros);

/// The compiler's options, without the folders of headers.
std::vector<Pieces> option_pieces(const Scope& scope);

/// A macro would replace the name where a function or a template declares it.
bool is_declared(const Code& code, const std::string& name);

/// The variant that a scope's config gives. With `instead`, it launches just those kernels.
Program build_program(const Code& code, const Scope& scope, const std::vector<Operand>& operands,
                      const Roles& roles, const std::vector<CallSpec>* instead = nullptr);

Program build_host_program(const Scope& scope);

}  // namespace warptune::kernels::user
