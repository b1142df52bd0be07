#pragma once

// The table of operators that the printer and the parser of expressions share.

#include <array>

#include "core/expr.hpp"

namespace warptune::syntax {

constexpr int call_level = 0;
constexpr int not_level = 3;
constexpr int comparison_level = 4;
constexpr int sign_level = 11;
constexpr int power_level = 12;

struct Operator {
  Op op;
  std::string_view spelling;
  int level;
};

// A spelling comes before those that are its prefixes.
constexpr auto operators = std::to_array<Operator>({
    {Op::logical_or, "or", 1},
    {Op::logical_and, "and", 2},
    {Op::shift_left, "<<", 8},
    {Op::shift_right, ">>", 8},
    {Op::less_equal, "<=", 4},
    {Op::greater_equal, ">=", 4},
    {Op::less, "<", 4},
    {Op::greater, ">", 4},
    {Op::equal, "==", 4},
    {Op::not_equal, "!=", 4},
    {Op::bit_or, "|", 5},
    {Op::bit_xor, "^", 6},
    {Op::bit_and, "&", 7},
    {Op::add, "+", 9},
    {Op::subtract, "-", 9},
    {Op::power, "**", power_level},
    {Op::multiply, "*", 10},
    {Op::floor_divide, "//", 10},
    {Op::divide, "/", 10},
    {Op::modulo, "%", 10},
    {Op::min, "min", call_level},
    {Op::max, "max", call_level},
    {Op::quotient, "quot", call_level},
    {Op::remainder, "rem", call_level},
    {Op::abs, "abs", call_level},
    {Op::to_integer, "int", call_level},
    {Op::to_real, "float", call_level},
    {Op::ceil, "ceil", call_level},
    {Op::floor, "floor", call_level},
    {Op::round, "round", call_level},
    {Op::sqrt, "sqrt", call_level},
    {Op::log2, "log2", call_level},
    {Op::exp, "exp", call_level},
    {Op::sin, "sin", call_level},
    {Op::cos, "cos", call_level},
    {Op::fail, "fail", call_level},
});

}  // namespace warptune::syntax
