#pragma once

#include "kernels/workload.hpp"

namespace warptune::kernels {

bool is_sort(const std::string& target);

/// `target` is `sort:KEY[,VALUE]` or `segsort:KEY[,VALUE]`. `offsets_file` may be empty.
std::unique_ptr<Workload> open_sort(const std::string& target, const std::string& offsets_file);

}  // namespace warptune::kernels
