#include "tests/support/sass/instruction.hpp"

#include <bit>
#include <cstring>
#include <map>
#include <set>

#include "tests/support/sass/errors.hpp"

namespace sass {
namespace {

constexpr std::string_view relations = "F LT EQ LE GT NE GE NUM NAN LTU EQU LEU GTU NEU GEU T";

const std::map<std::string, std::string_view> modifier_groups = {
    {"$relation", relations},
    {"$logic", "AND OR XOR"},
    {"$rounding", "RN RM RP RZ"},
    {"$whole", "TRUNC FLOOR CEIL"},
    {"$integer", "U8 S8 U16 S16 U32 S32 U64 S64"},
    {"$real", "F16 BF16 F32 F64"},
    {"$size", "U8 S8 U16 S16 32 64 128"},
    {"$cache", "E CONSTANT STRONG CTA SM GPU SYS EF EL LU EU NA LTC64B LTC128B LTC256B"},
    {"$atomic",
     "ADD MIN MAX INC DEC AND OR XOR EXCH CAS CAST SPIN POPC 32 64 S32 S64 F32 F64 F16x2 BF16x2 "
     "FTZ RN"}};

struct Known {
  const Opcode* opcode;
  std::set<std::string> modifiers;
};

std::map<std::string, Known> index_opcodes() {
  std::map<std::string, Known> known;
  for (const auto table : {integer_opcodes(), real_opcodes(), memory_opcodes(),
                           collective_opcodes(), control_opcodes()}) {
    for (const Opcode& opcode : table) {
      Known entry{&opcode, {}};
      for (const std::string& word : split(opcode.modifiers, " ")) {
        for (const std::string& name : split(word[0] == '$' ? modifier_groups.at(word) : word, " "))
          entry.modifiers.insert(name);
      }
      for (const std::string& name : split(opcode.names, " ")) known[name] = entry;
    }
  }
  return known;
}

[[noreturn]] void reject(const char* what, const std::string& text) {
  throw Fault{Error::illegal_instruction, format("unknown %s %s", what, text.c_str())};
}

/// The number in a name such as R12 or RZ, or -1 if the name is not of that family.
int number_in(const std::string& name, std::string_view family, char special = 0, int value = 0) {
  if (!name.starts_with(family) || name.size() == family.size()) return -1;
  if (name.size() == family.size() + 1 && name.back() == special) return value;
  if (name.find_first_not_of("0123456789", family.size()) != std::string::npos) return -1;
  return std::stoi(name.substr(family.size()));
}

bool is_whole_number(const std::string& text) {
  return text.starts_with("0x") || text.starts_with("-0x");
}

void apply_suffix(Operand& operand, const std::string& suffix) {
  if (suffix.size() == 5 && suffix[0] == 'H' && suffix.substr(2, 2) == "_H") {
    operand.half_shift[1] = 16 * (suffix[1] - '0');
    operand.shift = operand.half_shift[0] = 16 * (suffix[4] - '0');
  } else if (number_in(suffix, "B") >= 0 || number_in(suffix, "H") >= 0) {
    operand.shift = (suffix[0] == 'B' ? 8 : 16) * (suffix[1] - '0');
  } else if (number_in(suffix, "X") >= 0) {
    operand.scale = number_in(suffix, "X");
  } else if (suffix == "U32") {
    operand.narrow = true;
  } else if (suffix != "reuse" && suffix != "64" && suffix != "ROW" && suffix != "COL") {
    reject("operand suffix", suffix);
  }
}

/// Reads `c[bank][terms]`, `desc[UR][terms]` or `[terms]`.
void parse_address(Operand& operand, const std::string& text) {
  const size_t open = text.rfind('['), close = text.rfind(']');
  operand.kind = text.starts_with("c[0x") ? Operand::constant : Operand::address;
  operand.index = zero_register;
  if (operand.kind == Operand::constant) {
    operand.bank = std::stoi(text.substr(2), nullptr, 16);
  } else if (open != 0 && !text.starts_with("desc[")) {
    reject("operand", text);
  }
  for (const std::string& suffix : split(text.substr(close + 1), "."))
    apply_suffix(operand, suffix);
  for (const std::string& term : split(text.substr(open + 1, close - open - 1), "+")) {
    const std::vector<std::string> parts = split(term, ".");
    for (size_t i = 1; i < parts.size(); ++i) apply_suffix(operand, parts[i]);
    if (is_whole_number(term)) {
      operand.value = std::stoll(term, nullptr, 16);
    } else if (const int index = number_in(parts[0], "R", 'Z', zero_register); index >= 0) {
      operand.index = index;
    } else {
      operand.uniform_index = number_in(parts[0], "UR", 'Z', zero_uniform);
      if (operand.uniform_index < 0) reject("operand", text);
    }
  }
}

/// Reals are taken from `immediate`, since the text hides the payload of a NaN.
Operand parse_operand(std::string text, uint32_t immediate) {
  Operand operand;
  const std::string magnitude = text.substr(text[0] == '-' || text[0] == '+');
  if (std::isdigit(magnitude[0]) || magnitude == "INF" || magnitude.ends_with("NAN")) {
    operand.kind = Operand::immediate;
    operand.real = !is_whole_number(text);
    operand.value = operand.real ? immediate : std::stoll(text, nullptr, 16);
    return operand;
  }
  operand.negated = text[0] == '-';
  operand.inverted = text[0] == '!' || text[0] == '~';
  text.erase(0, operand.negated || operand.inverted);
  operand.absolute = std::erase(text, '|') > 0;
  if (text.find('[') != std::string::npos) {
    parse_address(operand, text);
    return operand;
  }
  if (text.starts_with("SR") || text == "PR" || text == "UPR") {
    operand.kind = Operand::named;
    operand.name = text;
    return operand;
  }
  const std::vector<std::string> parts = split(text, ".");
  for (size_t i = 1; i < parts.size(); ++i) apply_suffix(operand, parts[i]);
  const auto is = [&](Operand::Kind kind, std::string_view family, char special, int value) {
    operand.kind = kind;
    return (operand.index = number_in(parts[0], family, special, value)) >= 0;
  };
  if (is(Operand::reg, "R", 'Z', zero_register) || is(Operand::uniform, "UR", 'Z', zero_uniform) ||
      is(Operand::predicate, "P", 'T', true_predicate) ||
      is(Operand::uniform_predicate, "UP", 'T', true_predicate) ||
      is(Operand::barrier, "B", 0, 0) || is(Operand::barrier, "SB", 0, 0))
    return operand;
  reject("operand", text);
}

void apply_modifier(Instruction& in, const std::string& name) {
  static const std::vector<std::string> relation_names = split(relations, " ");
  if (const auto* at = std::ranges::find(tested_modifiers, name); at != std::end(tested_modifiers))
    in.modifiers.set(at - tested_modifiers);
  if (const auto at = std::ranges::find(relation_names, name); at != relation_names.end())
    in.relation = static_cast<int>(at - relation_names.begin());
  for (const char* family : {"S", "U", "F", "BF"}) {
    if (const int bits = number_in(name, family); bits > 0) {
      in.types.push_back({family[0], bits});
      in.bytes = bits / 8;
    }
  }
  if (name == "64" || name == "128") in.bytes = std::stoi(name) / 8;
  if (name == "M2" || name == "M4" || name == "M8") in.exponent = std::countr_zero(name[1] & 15u);
  if (name == "D2" || name == "D4" || name == "D8") in.exponent = -std::countr_zero(name[1] & 15u);
  if (number_in(name, "B") >= 0) in.byte = number_in(name, "B");
}

void parse(Instruction& in, uint32_t immediate) {
  static const std::map<std::string, Known> known = index_opcodes();
  // Braces list further scoreboards that DEPBAR awaits.
  const size_t brace = std::min(in.text.find('{'), in.text.size());
  for (const std::string& index : split(in.text.substr(brace), "{,} "))
    in.awaits |= 1 << std::stoi(index);
  std::vector<std::string> words = split(in.text.substr(0, brace), ", ");
  if (words[0][0] == '@') {
    in.guard = parse_operand(words[0].substr(1), 0);
    words.erase(words.begin());
  }
  const std::vector<std::string> parts = split(words[0], ".");
  const auto entry = known.find(parts[0]);
  if (entry == known.end()) reject("instruction", parts[0]);
  for (size_t i = 1; i < parts.size(); ++i) {
    if (!entry->second.modifiers.contains(parts[i])) reject("modifier", parts[i]);
    apply_modifier(in, parts[i]);
  }
  for (size_t i = 1; i < words.size(); ++i) {
    const Operand operand = parse_operand(words[i], immediate);
    if (operand.kind == Operand::predicate || operand.kind == Operand::uniform_predicate) {
      in.predicates.push_back(operand);
    } else if (!operand.real || in.operands.empty() || !in.operands.back().real) {
      in.operands.push_back(operand);  // Two reals in a row are the halves of one immediate.
      in.outputs = in.predicates.size();
    }
  }
  const Opcode& opcode = *entry->second.opcode;
  if (in.operands.size() < opcode.least_operands || in.operands.size() > opcode.most_operands)
    reject("form of", parts[0]);
  in.opcode = &opcode;
  if (parts[0][0] == 'U') return;  // The uniform datapath takes only an issue slot.
  in.counted_as = opcode.counted_as;
  in.pipe = opcode.pipe;
}

/// The compiler loads some constants as -0 * 0 + c on the idle pipe for halves.
bool is_disguised_move(const Instruction& in) {
  return in.text.find("HFMA2") != std::string::npos &&
         in.text.find(", -RZ, RZ, ") != std::string::npos && in.operands.back().real;
}

}  // namespace

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (size_t begin = 0; (begin = text.find_first_not_of(separators, begin)) != text.npos;) {
    const size_t end = std::min(text.find_first_of(separators, begin), text.size());
    pieces.emplace_back(text.substr(begin, end - begin));
    begin = end;
  }
  return pieces;
}

Instruction decode(std::string_view text, const char* encoding) {
  uint32_t words[4];
  std::memcpy(words, encoding, sizeof words);
  Instruction in;
  in.text = text;
  in.stall = static_cast<int>(words[3] >> 9 & 15);
  in.sets = static_cast<int>(words[3] >> 14 & 7);
  in.awaits = static_cast<int>(words[3] >> 20 & 63);
  try {
    parse(in, words[1]);
  } catch (const Fault& fault) {
    in.problem = fault.message;
  }
  if (in.opcode != nullptr && is_disguised_move(in)) {
    in.opcode = &*std::ranges::find(integer_opcodes(), "MOV UMOV R2UR", &Opcode::names);
    in.operands = {in.operands.front(), in.operands.back()};
    in.counted_as = Class::alu;
  }
  return in;
}

}  // namespace sass
