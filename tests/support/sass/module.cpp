#include "tests/support/sass/module.hpp"

#include <cxxabi.h>
#include <elf.h>

#include <cstring>

#include "tests/support/sass/errors.hpp"
#include "tests/support/sass/machine.hpp"
#include "tests/support/sass/memory.hpp"
#include "tests/support/sass/toolkit.hpp"

namespace sass {
namespace {

template <typename T>
T read_at(std::string_view bytes, size_t offset) {
  T value = {};
  bytes.substr(offset).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

class Elf {
 public:
  explicit Elf(std::string_view image) : image_(image) {
    const auto header = read_at<Elf64_Ehdr>(image, 0);
    for (size_t i = 0; i < header.e_shnum; ++i)
      sections.push_back(read_at<Elf64_Shdr>(image, header.e_shoff + i * header.e_shentsize));
    for (const Elf64_Shdr& section : sections) {
      names.emplace_back(&image[sections[header.e_shstrndx].sh_offset + section.sh_name]);
      by_name_[names.back()] = section;
    }
    for (size_t at = 0; at < size(".symtab"); at += sizeof(Elf64_Sym))
      symbols.push_back(read_at<Elf64_Sym>(bytes(".symtab"), at));
  }

  /// A missing section is empty.
  size_t size(const std::string& name) const { return find(name).sh_size; }
  std::string_view bytes(const std::string& name) const {
    const Elf64_Shdr section = find(name);
    return section.sh_type == SHT_NOBITS ? "" : image_.substr(section.sh_offset, section.sh_size);
  }
  std::string name_of(const Elf64_Sym& symbol) const { return &bytes(".strtab")[symbol.st_name]; }
  std::string section_of(const Elf64_Sym& symbol) const {
    return symbol.st_shndx < names.size() ? names[symbol.st_shndx] : "";
  }

  std::vector<Elf64_Shdr> sections;
  std::vector<std::string> names;
  std::vector<Elf64_Sym> symbols;

 private:
  Elf64_Shdr find(const std::string& name) const {
    return by_name_.contains(name) ? by_name_.at(name) : Elf64_Shdr{};
  }

  std::string_view image_;
  std::map<std::string, Elf64_Shdr> by_name_;
};

enum Attribute : uint8_t {
  most_threads = 0x05,
  stack_size = 0x12,
  parameter = 0x17,
  register_count = 0x2f,
  cluster_shape = 0x3d,
  large_parameter = 0x45,
};

/// Applies the records of an .nv.info section. Those of the whole module start with a symbol's
/// index.
void apply_attributes(Kernel& kernel, uint32_t symbol, std::string_view records) {
  constexpr char has_payload = 4;
  constexpr uint32_t recursive_stack_bytes = 4096;
  while (!records.empty()) {
    const std::string_view payload =
        records.substr(4, records[0] == has_payload ? read_at<uint16_t>(records, 2) : 0);
    const auto words = read_at<Extent>(payload, 0);
    switch (const auto attribute = static_cast<Attribute>(records[1])) {
      case most_threads: kernel.most_threads = volume(words); break;
      case cluster_shape: kernel.cluster = words; break;
      case register_count:
        if (words[0] == symbol) kernel.registers = static_cast<int>(words[1]);
        break;
      case stack_size:
        if (words[0] == symbol)
          kernel.stack_bytes = words[1] == ~0u ? recursive_stack_bytes : words[1];
        break;
      case parameter:
      case large_parameter: {
        const size_t ordinal = words[1] & 0xffff;
        kernel.parameters.resize(std::max(kernel.parameters.size(), ordinal + 1));
        kernel.parameters[ordinal] = {words[1] >> 16,
                                      attribute == parameter ? words[2] >> 18 : words[2] & 0xffff};
      }
    }
    records.remove_prefix(4 + payload.size());
  }
}

std::string readable_name(const std::string& mangled) {
  char* demangled = mangled.starts_with("_Z")
                        ? abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr)
                        : nullptr;
  if (demangled == nullptr) return mangled;
  std::string name = demangled;
  std::free(demangled);
  size_t end = name.size();
  for (int depth = 0; end > 0;) {
    --end;
    depth += (name[end] == ')') - (name[end] == '(');
    if (depth == 0) break;
  }
  const size_t begin = name.starts_with("void ") ? 5 : 0;
  return name.substr(begin, end - begin);
}

Kernel read_kernel(const Elf& elf, uint32_t symbol, const std::vector<std::string>& listing) {
  const std::string name = elf.name_of(elf.symbols[symbol]);
  const std::string_view text = elf.bytes(".text." + name);
  if (listing.size() * instruction_bytes != text.size())
    throw Fault{Error::invalid_image, "cannot read cuobjdump's listing of " + name};
  Kernel kernel;
  kernel.name = readable_name(name);
  kernel.symbol = name;
  kernel.identity = name + std::to_string(std::hash<std::string_view>{}(text));
  for (size_t i = 0; i < listing.size(); ++i)
    kernel.code.push_back(decode(listing[i], &text[i * instruction_bytes]));
  apply_attributes(kernel, symbol, elf.bytes(".nv.info"));
  apply_attributes(kernel, symbol, elf.bytes(".nv.info." + name));
  kernel.shared_begin = machine.architecture >= 90 ? machine.reserved_shared_bytes : 0;
  kernel.shared_end = std::max<size_t>(kernel.shared_begin, elf.size(".nv.shared." + name));
  kernel.most_dynamic_shared_bytes = (48 << 10) - (kernel.shared_end - kernel.shared_begin);
  return kernel;
}

}  // namespace

int Kernel::resident_blocks(int threads, size_t dynamic_shared_bytes) const {
  require(threads > 0);
  const int warps = (threads + 31) / 32;
  const int warp_registers = std::max(1, (registers + 7) / 8) * 8 * 32;
  const int by_registers =
      machine.registers / machine.schedulers / warp_registers * machine.schedulers;
  const size_t shared =
      shared_end - shared_begin + dynamic_shared_bytes + machine.reserved_shared_bytes;
  return std::min({machine.resident_blocks, std::min(machine.resident_warps, by_registers) / warps,
                   static_cast<int>(machine.shared_bytes / ((shared + 127) / 128 * 128))});
}

Module::Module(const void* image) {
  const std::string cubin = cubin_in(image);
  const Elf elf(cubin);
  for (const std::string& name : elf.names) {
    if (!name.starts_with(".nv.global") && !name.starts_with(".nv.constant")) continue;
    const std::span<char> memory(allocate(elf.size(name), Allocation::device).data(),
                                 elf.size(name));
    elf.bytes(name).copy(memory.data(), memory.size());
    loaded_[name] = memory;
  }
  const auto address_of = [&](const Elf64_Sym& symbol) {
    const auto section = loaded_.find(elf.section_of(symbol));
    return section == loaded_.end() ? nullptr : section->second.data() + symbol.st_value;
  };
  for (const auto& [name, memory] : loaded_) {
    for (const bool addends : {false, true}) {
      const std::string_view table = elf.bytes((addends ? ".rela" : ".rel") + name);
      for (size_t at = 0; at < table.size();
           at += addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel)) {
        const auto entry = read_at<Elf64_Rela>(table, at);
        const char* target = address_of(elf.symbols.at(ELF64_R_SYM(entry.r_info)));
        if (target == nullptr) continue;
        target += addends ? entry.r_addend : read_at<int64_t>(elf.bytes(name), entry.r_offset);
        std::memcpy(&memory[entry.r_offset], &target, sizeof target);
      }
    }
  }
  constexpr int entry_point = 0x10;
  auto listings = disassemble(cubin);
  for (uint32_t index = 0; index < elf.symbols.size(); ++index) {
    const Elf64_Sym& symbol = elf.symbols[index];
    const std::string name = elf.name_of(symbol);
    if (address_of(symbol) != nullptr) variables_[name] = {address_of(symbol), symbol.st_size};
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || (symbol.st_other & entry_point) == 0) continue;
    Kernel& kernel = kernels_[name] = read_kernel(elf, index, listings[name]);
    for (size_t bank = 0; bank < kernel.banks.size(); ++bank) {
      const std::string common = format(".nv.constant%zu", bank);
      for (const std::string& section : {common, format("%s.%s", common.c_str(), name.c_str())}) {
        if (loaded_.contains(section)) kernel.banks[bank] = loaded_[section];
      }
    }
  }
}

Module::~Module() {
  for (const auto& [name, memory] : loaded_) release(memory.data());
}

Kernel& Module::kernel(const std::string& name) {
  require(kernels_.contains(name), Error::not_found);
  return kernels_.at(name);
}

std::span<char> Module::variable(const std::string& name) const {
  require(variables_.contains(name), Error::not_found);
  return variables_.at(name);
}

}  // namespace sass
