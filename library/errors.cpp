#include "library/errors.hpp"

#include "warptune/warptune.h"

namespace warptune::library {

const char*& last_error() {
  thread_local const char* text = "";
  return text;
}

void keep_error(std::string text) {
  thread_local std::string kept;
  kept = std::move(text);
  last_error() = kept.c_str();
}

}  // namespace warptune::library

const char* warptune_error() { return warptune::library::last_error(); }
