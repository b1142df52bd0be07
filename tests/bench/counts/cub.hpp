#pragma once

#include "core/dataset.hpp"
#include "core/value.hpp"

namespace warptune::counts {

/// Runs CUB's device-wide sorts on the inputs of one of our sorts, each as a section of the counts.
/// The program that calls them is built once for each kind of sort, and kept in the user's cache.
void run_cub(const Problem& problem, const Dataset& dataset);

}  // namespace warptune::counts
