#pragma once

// The user's own commands. They run as children of the worker, and so under its deadlines.

#include "tuner/device/protocol.hpp"

namespace warptune::tuner {

/// Each throws VariantError, with what the command printed, unless it exits with 0.
void run_checker(const std::vector<std::string>& command, const std::string& folder);
void build_host_program(const Request& request);
void check_host_program(const Request& request);
Measurement measure_host_program(const Request& request);

}  // namespace warptune::tuner
