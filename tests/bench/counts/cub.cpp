#include "tests/bench/counts/cub.hpp"

#include "core/cache.hpp"
#include "core/error.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "tests/support/sass/machine.hpp"

namespace warptune::counts {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr uintmax_t cache_bytes = 200 << 20;

std::string output_of(const Words& command) {
  const Completed done = run_command(command, Seconds(1e9));
  if (done.status != 0)
    throw EnvironmentError("{} {}\n{}{}", command[0], done.ending, done.out, done.err);
  return done.out;
}

std::string type_of(const BufferData& buffer) {
  const std::map<Scalar, std::string> names = {{Scalar::u32, "uint32_t"}, {Scalar::i32, "int32_t"},
                                               {Scalar::f32, "float"},    {Scalar::u64, "uint64_t"},
                                               {Scalar::i64, "int64_t"},  {Scalar::f64, "double"}};
  return names.at(buffer.fields.at(0).type);
}

void build(const Words& defines, const std::string& program) {
  const std::string source = SOURCE_FOLDER "/tests/bench/counts/cub_sorts.cu";
  Words command = {"nvcc", "-std=c++17", fmt::format("-arch=sm_{}", sass::machine.architecture),
                   source};
  append(command, defines);
  const ByteCache cache("counts", cache_bytes);
  const std::string key =
      hash_hex(output_of({"nvcc", "--version"}) + join(command) + read_file(source));
  if (const std::optional<std::string> bytes = cache.find(key)) {
    write_file(program, *bytes);
    fs::permissions(program, fs::perms::owner_all);
    return;
  }
  append(command, {"-o", program});
  output_of(command);
  cache.store(key, read_file(program));
}

}  // namespace

void run_cub(const Problem& problem, const Dataset& dataset) {
  const auto& buffers = dataset.buffers;
  const bool segmented = problem.sizes.contains("rows");
  Words defines = {"-DKEY=" + type_of(buffers.at("keys_in")),
                   fmt::format("-DSEGMENTED={:d}", segmented),
                   fmt::format("-DREVERSED={:d}", problem.cases.at("order") == "descending")};
  if (buffers.contains("values_out"))
    defines.push_back("-DVALUE=" + type_of(buffers.at("values_out")));
  const TemporaryFolder folder;
  build(defines, folder / "cub");
  Words command = {folder / "cub", buffers.at("keys_in").initial,
                   std::to_string(segmented ? problem.sizes.at("rows") : 1)};
  if (buffers.contains("offsets")) command.push_back(buffers.at("offsets").initial);
  output_of(command);
}

}  // namespace warptune::counts
