#pragma once

#include "db/lookup.hpp"

namespace warptune::reports {

/// `text` as C writes it.
std::string string_literal(const std::string& text);

/// A header for C and C++ that includes nothing. It has macros for `answer`, and a function that
/// selects among `all` by device and size, and works out macros and launches for that size.
std::string selection_header(const db::Answer& answer, const std::vector<db::Answer>& all);

}  // namespace warptune::reports
