#include "tests/support/sass/toolkit.hpp"

#include <elf.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/support/sass/errors.hpp"
#include "tests/support/sass/machine.hpp"

namespace sass {
namespace {

namespace fs = std::filesystem;

struct FatHeader {
  uint32_t magic;
  uint16_t version, header_bytes;
  uint64_t payload_bytes;
};
constexpr uint32_t fat_magic = 0xba55ed50;

std::string read_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

/// Runs `tool` on a file `input`, and returns a folder with the files that it wrote, and with what
/// it printed as `output`. The processes of one run share these folders, so each question is asked
/// once.
fs::path run_tool(const std::string& tool, const std::string& input) {
  const fs::path scratch = environment("SASS_SCRATCH");
  if (scratch.empty()) throw Fault{Error::invalid_image, "start the program with sass/run"};
  const std::string key = std::to_string(std::hash<std::string>{}(tool + input));
  if (fs::exists(scratch / key)) return scratch / key;
  const std::string own = format("%s.%d", key.c_str(), getpid());
  fs::create_directory(scratch / own);
  std::ofstream(scratch / own / "input", std::ios::binary) << input;
  const std::string command = format(R"(cd "$SASS_SCRATCH"/%s && PATH="%s" %s input >output 2>&1)",
                                     own.c_str(), TOOLS_PATH, tool.c_str());
  // NOLINTNEXTLINE(bugprone-command-processor): no part of the command comes from the program.
  if (std::system(command.c_str()) != 0)
    throw Fault{Error::invalid_image, tool + " failed: " + read_file(scratch / own / "output")};
  std::error_code another_was_first;
  fs::rename(scratch / own, scratch / key, another_was_first);
  return scratch / key;
}

bool suits_machine(const char* image) {
  if (std::strncmp(image, ELFMAG, SELFMAG) != 0) return false;
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(image);
  const int shift = header->e_ident[EI_ABIVERSION] >= 8 ? 8 : 0;
  return static_cast<int>(header->e_flags >> shift & 0xff) == machine.architecture;
}

}  // namespace

std::string cubin_in(const void* image) {
  const auto* bytes = static_cast<const char*>(image);
  if (suits_machine(bytes)) {
    const auto& elf = *static_cast<const Elf64_Ehdr*>(image);
    return {bytes, std::max(elf.e_shoff + size_t{elf.e_shnum} * elf.e_shentsize,
                            elf.e_phoff + size_t{elf.e_phnum} * elf.e_phentsize)};
  }
  if (const auto& fat = *static_cast<const FatHeader*>(image); fat.magic == fat_magic) {
    const std::string whole(bytes, fat.header_bytes + fat.payload_bytes);
    for (const auto& file : fs::directory_iterator(run_tool("cuobjdump -xelf all", whole))) {
      if (const std::string cubin = read_file(file.path()); suits_machine(cubin.c_str()))
        return cubin;
    }
  } else if (std::strstr(bytes, "\n.target sm_") != nullptr) {
    return read_file(run_tool(format("ptxas -arch=sm_%d -o cubin", machine.architecture), bytes) /
                     "cubin");
  }
  throw Fault{Error::invalid_image, format("no machine code for this GPU; compile with -arch=sm_%d",
                                           machine.architecture)};
}

std::map<std::string, std::vector<std::string>> disassemble(const std::string& cubin) {
  constexpr std::string_view heading = "Function : ";
  std::map<std::string, std::vector<std::string>> functions;
  std::ifstream listing(run_tool("cuobjdump -sass", cubin) / "output");
  std::string function;
  for (std::string line; std::getline(listing, line);) {
    if (const size_t at = line.find(heading); at != line.npos) {
      function = line.substr(at + heading.size());
    } else if (const size_t end = line.find(';'); end != line.npos && line.find("*/") < end) {
      const size_t begin = line.find_first_not_of(' ', line.find("*/") + 2);
      functions[function].push_back(
          line.substr(begin, line.find_last_not_of("; ", end) + 1 - begin));
    }
  }
  return functions;
}

}  // namespace sass
