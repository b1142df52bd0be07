#include "kernels/user/npy.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/term.hpp"
#include "core/text.hpp"

namespace warptune::kernels::user {

std::optional<NpyArray> parse_npy(std::span<const char> file) {
  constexpr std::string_view magic = "\x93NUMPY";
  constexpr size_t least_bytes = 12;
  const std::string_view text(file.data(), file.size());
  if (!text.starts_with(magic)) return std::nullopt;
  const size_t start = text.size() >= least_bytes && text[6] == 1 ? 10 : 12;
  const auto length =
      text.size() < least_bytes
          ? 0
          : static_cast<size_t>(load_number(start == 10 ? Scalar::u16 : Scalar::u32, &text[8]));
  if (start + length > text.size()) throw InputError("its header is cut short");
  // The header is a dictionary in Python's syntax.
  const Term header = parse_term(text.substr(start, length));
  const auto member = [&](const char* name) { return subscript(header, Expr::literal(name)); };
  const std::vector<double> shape = map_to_vector(
      member("shape").list(), [](const Term& side) { return real_of(side.constant()); });
  if (truth(member("fortran_order").constant()) &&
      std::ranges::count_if(shape, [](double side) { return side > 1; }) > 1)
    throw InputError("its array is in Fortran's order; save numpy.ascontiguousarray of it");
  NpyArray array{.bytes = file.subspan(start + length)};
  if (!member("descr").expr) return array;
  const std::string code = to_text(member("descr").constant());
  if (code.size() < 3 || !contains("biufcV", code.substr(1, 1)))
    throw InputError("its type '{}' is not one of numbers", code);
  double bytes = real_of(parse_value(code.substr(2)));
  const double bits = bytes * (code[1] == 'c' ? 4 : 8);
  for (const double side : shape) bytes *= side;
  if (bytes != static_cast<double>(array.bytes.size()))
    throw InputError("its header promises {} bytes, but {} follow", bytes, array.bytes.size());
  if (code[1] == 'V') return array;
  array.type = code[1] == 'b'
                   ? Scalar::boolean
                   : enum_named<Scalar>(fmt::format("{}{}", code[1] == 'c' ? 'f' : code[1], bits));
  if (!array.type) throw InputError("its type '{}' is not one that a GPU has", code);
  array.big_endian = code[0] == '>';
  return array;
}

}  // namespace warptune::kernels::user
