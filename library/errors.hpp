#pragma once

#include <exception>
#include <string>

namespace warptune::library {

/// This thread's.
const char*& last_error();
void keep_error(std::string text);

/// No exception may leave a C function.
template <typename Result, typename Work>
Result guarded(Result failure, const Work& work) noexcept {
  try {
    return work();
  } catch (const std::exception& error) {
    keep_error(error.what());
    return failure;
  }
}

}  // namespace warptune::library
