#include "kernels/user/element.hpp"

#include <algorithm>
#include <cstring>

#include "core/text.hpp"

namespace warptune::kernels::user {
namespace {

constexpr int most_depth = 16;

std::optional<Scalar> scalar_named(const std::string& name) {
  static const std::map<std::string, Scalar> types = [] {
    const std::vector<std::pair<Scalar, std::string_view>> spellings = {
        {Scalar::boolean, "bool,_Bool"},
        {Scalar::i8, "char,signed char,int8_t,int8"},
        {Scalar::u8, "unsigned char,uchar,uint8_t,uint8"},
        {Scalar::i16, "short,short int,signed short,int16_t,int16"},
        {Scalar::u16, "unsigned short,unsigned short int,ushort,uint16_t,uint16"},
        {Scalar::i32, "int,signed,signed int,int32_t,int32"},
        {Scalar::u32, "unsigned,unsigned int,uint,uint32_t,uint32"},
        {Scalar::i64,
         "long,long int,long long,long long int,longlong,signed long,signed long "
         "long,int64_t,int64,ptrdiff_t,ssize_t,intptr_t"},
        {Scalar::u64,
         "unsigned long,unsigned long int,unsigned long long,unsigned long long "
         "int,ulong,ulonglong,uint64_t,uint64,size_t,uintptr_t"},
        {Scalar::f32, "float,float32"},
        {Scalar::f64, "double,float64"},
        {Scalar::f16, "half,__half,float16,_Float16"},
        {Scalar::bf16, "bfloat16,__nv_bfloat16,nv_bfloat16"},
        {Scalar::e4m3, "fp8_e4m3,__nv_fp8_e4m3"},
        {Scalar::e5m2, "fp8_e5m2,__nv_fp8_e5m2"}};
    std::map<std::string, Scalar> all;
    for (const auto& [scalar, names] : spellings) {
      for (const std::string& spelling : split(names, ',')) all[spelling] = scalar;
      all[name_of(scalar)] = scalar;
    }
    return all;
  }();
  const auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

Element number(Scalar scalar) { return {size_of(scalar), size_of(scalar), scalar}; }

void add_part(Element& whole, Element part, std::string name) {
  part.offset = (whole.bytes + part.alignment - 1) / part.alignment * part.alignment;
  part.name = std::move(name);
  whole.bytes = part.offset + part.bytes;
  whole.alignment = std::max(whole.alignment, part.alignment);
  if (whole.bytes > Element::max_bytes)
    throw InputError("a type has over {} bytes", Element::max_bytes);
  whole.parts.push_back(std::move(part));
}

Element array_of(const Element& item, int64_t count) {
  Element array;
  for (int64_t i = 0; i < count; ++i) add_part(array, item, "");
  return array;
}

/// OpenCL pads three numbers to four, and aligns to the size. CUDA aligns even lengths, up to 16.
Element vector_of(Scalar scalar, int64_t count, bool opencl) {
  Element vector = array_of(number(scalar), count);
  if (opencl && count == 3) vector.bytes += size_of(scalar);
  if (opencl || count % 2 == 0)
    vector.alignment = opencl ? vector.bytes : std::min<int64_t>(vector.bytes, 16);
  return vector;
}

std::optional<Element> find_vector(std::string name, bool opencl) {
  static const std::map<std::string, std::string> aliases = {
      {"cuComplex", "float2"},        {"cuFloatComplex", "float2"},  {"complex64", "float2"},
      {"cuDoubleComplex", "double2"}, {"complex128", "double2"},     {"__nv_bfloat162", "bf16x2"},
      {"__nv_fp8x2_e4m3", "e4m3x2"},  {"__nv_fp8x4_e4m3", "e4m3x4"}, {"__nv_fp8x2_e5m2", "e5m2x2"},
      {"__nv_fp8x4_e5m2", "e5m2x4"}};
  if (aliases.contains(name)) name = aliases.at(name);
  if (name.starts_with("complex<") && name.ends_with('>'))
    name = name.substr(8, name.size() - 9) + "x2";
  for (const int count : {1, 2, 3, 4, 8, 16}) {
    for (const std::string& suffix : {fmt::format("x{}", count), std::to_string(count)}) {
      if (!name.ends_with(suffix) ||
          (!opencl && count > 4 && suffix[0] != 'x' && scalar_named(name)))
        continue;
      const std::string stem = name.substr(0, name.size() - suffix.size());
      const auto scalar = suffix[0] == 'x' || !std::isdigit(stem.empty() ? '0' : stem.back())
                              ? scalar_named(stem)
                              : std::nullopt;
      if (scalar) return vector_of(*scalar, count, opencl);
    }
  }
  return std::nullopt;
}

std::optional<Element> find(std::string name, const Scope& scope, int depth);

Element require(const Text& text, const Scope& scope, int depth) {
  const std::string name = scope.expand(text);
  return at_place(text.place, [&] {
    if (scope.spec().language == Language::opencl && scalar_named(name) &&
        find_vector(name, true)) {
      throw InputError(
          "'{}' is a vector in OpenCL but a number in NumPy; write {} for the number, or {} for "
          "the vector",
          name, name_of(*scalar_named(name)),
          std::string(name).insert(name.find_first_of("18"), "x"));
    }
    if (std::optional<Element> element = find(name, scope, depth)) return *element;
    throw InputError("unknown type '{}'; name one of C, CUDA or OpenCL, one in [structs], or bytes",
                     name);
  });
}

std::optional<Element> find(std::string name, const Scope& scope, int depth) {
  if (depth > most_depth) throw InputError("types are nested over {} deep", most_depth);
  name = join(split(name, ' '), " ");
  if (name.ends_with(']') && contains(name, "[")) {
    const size_t open = name.find('[');
    const size_t close = name.find(']');
    const std::optional<Element> item =
        find(name.substr(0, open) + name.substr(close + 1), scope, depth + 1);
    if (!item) return std::nullopt;
    const int64_t count = scope.count({name.substr(open + 1, close - open - 1)}, 1);
    if (item->kind == Element::Kind::opaque && item->bytes == 1 && count <= Element::max_bytes)
      return Element{count, 1, Scalar::u8, Element::Kind::opaque};
    return array_of(*item, count);
  }
  for (const char* prefix : {"struct ", "cuda::", "std::", "thrust::"}) {
    if (name.starts_with(prefix)) name.erase(0, std::strlen(prefix));
  }
  if (const auto members = scope.spec().structs.find(name); members != scope.spec().structs.end()) {
    Element whole;
    for (const auto& [member, type] : members->second)
      add_part(whole, require(type, scope, depth + 1), member);
    if (whole.parts.empty()) throw InputError("the struct '{}' has no members", name);
    whole.bytes = (whole.bytes + whole.alignment - 1) / whole.alignment * whole.alignment;
    return whole;
  }
  if (name == "bytes") return Element{1, 1, Scalar::u8, Element::Kind::opaque};
  if (name == "pointer" || name.ends_with('*'))
    return Element{8, 8, Scalar::u64, Element::Kind::pointer};
  if (std::optional<Element> vector = find_vector(name, scope.spec().language == Language::opencl))
    return vector;
  const std::optional<Scalar> scalar = scalar_named(name);
  return scalar ? std::optional(number(*scalar)) : std::nullopt;
}

void collect_leaves(const Element& element, int64_t base, const Term& value,
                    std::vector<std::pair<Element, Expr>>& leaves) {
  if (element.parts.empty()) {
    leaves.emplace_back(element, value.scalar()).first.offset = base;
    return;
  }
  if (!value.expr && value.keys.empty() && value.items.size() != element.parts.size())
    throw InputError("{} values are given for a type with {} parts", value.items.size(),
                     element.parts.size());
  const auto members = map_to_vector(element.parts, std::mem_fn(&Element::name));
  for (const Expr& key : value.keys) {
    const std::string name = to_text(key.value());
    if (std::ranges::count(members, name) == 0)
      throw InputError("the type has no member '{}'{}", name, suggestion(name, members));
  }
  for (size_t i = 0; i < element.parts.size(); ++i) {
    const Element& part = element.parts[i];
    const size_t at = value.keys.empty() ? i
                                         : std::ranges::find(value.keys, Expr::literal(part.name)) -
                                               value.keys.begin();
    if (!value.expr && at == value.items.size())
      throw InputError("the member '{}' has no value", part.name);
    collect_leaves(part, base + part.offset, value.expr ? value : value.items[at], leaves);
  }
}

}  // namespace

std::vector<Field> Element::fields() const {
  std::vector<Field> all;
  for (const auto& [leaf, unused] : leaves_of(*this, {0})) {
    for (int64_t at = 0; at < leaf.bytes; at += size_of(leaf.scalar))
      all.push_back({leaf.offset + at, leaf.scalar});
  }
  return all;
}

std::optional<Element> find_element(const std::string& name, const Scope& scope) {
  return find(name, scope, 0);
}

Element element_named(const Text& name, const Scope& scope) { return require(name, scope, 0); }

std::vector<std::pair<Element, Expr>> leaves_of(const Element& element, const Term& value) {
  std::vector<std::pair<Element, Expr>> leaves;
  collect_leaves(element, 0, value, leaves);
  return leaves;
}

void store_value(Scalar type, const Value& value, char* bytes) {
  const auto* integer = std::get_if<int64_t>(&value);
  if (integer != nullptr && (type == Scalar::i64 || (type == Scalar::u64 && *integer >= 0))) {
    std::memcpy(bytes, integer, sizeof *integer);
    return;
  }
  if (!is_real(type)) whole_number(value, INT64_MIN);
  store_number(type, real_of(value), bytes);
}

}  // namespace warptune::kernels::user
