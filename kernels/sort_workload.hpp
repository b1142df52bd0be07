#pragma once

#include "kernels/workload.hpp"

namespace warptune::kernels {

/// `target` starts with `sort:`.
std::unique_ptr<Workload> open_sort(const std::string& target);

}  // namespace warptune::kernels
