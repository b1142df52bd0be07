#pragma once

#include "kernels/user/code.hpp"
#include "kernels/workload.hpp"

namespace warptune::kernels::user {

/// How to build and launch a variant, for people to read.
std::string describe_variant(const std::string& title, const Program& program);

/// The source with its own headers written out and its macros defined, under `description`.
Emitted emit_tuned(const Code& code, const Scope& scope, const Program& program,
                   const std::string& name, const std::string& description);

}  // namespace warptune::kernels::user
