#pragma once

#include <string>
#include <vector>

namespace simt {

/// CUDA source as C++ for the harness: launches become calls, and each `extern "C"` kernel gets an
/// entry `simt_NAME(void** arguments)`.
std::string translate(const std::string& source, bool entries_wanted = true);

/// The command that compiles translated source, to which inputs and an output are added.
std::vector<std::string> compiler_command(const std::string& source);

/// What a program that uses the harness links with.
std::vector<std::string> link_flags();

}  // namespace simt
