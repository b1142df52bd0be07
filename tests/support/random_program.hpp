#pragma once

#include <cstdint>
#include <string>

namespace warptune::test {

/// A C program with one region of random affine loops, which prints a hash of all its arrays. It
/// computes with unsigned integers, so that any correct order gives the same bits.
std::string random_program(uint64_t seed);

/// The same with a loop of stencil sweeps, which mostly suits overlapped tiles.
std::string random_sweeps(uint64_t seed);

}  // namespace warptune::test
