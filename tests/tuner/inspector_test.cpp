// Comparisons on the device, in each language.

#include "tests/support/harness.hpp"
#include "tuner/device/discovery.hpp"
#include "tuner/run/tune.hpp"

namespace warptune::test {
namespace {

/// Kernels that need no generator, on buffers large enough to be compared on a GPU.
class Large : public ::testing::TestWithParam<Stage> {};

TEST_P(Large, BuffersAreJudgedAsOnTheHost) {
  const Sandbox box;
  const OnStage on(GetParam());
  tuner::DeviceInfo info = tuner::find_device(on.device());
  info.cpu = false;
  tuner::Device device(info, 1);
  constexpr size_t count = (size_t{1} << 20) + 2;
  const std::map<Language, std::string> sources = {
      {Language::cuda, "extern \"C\" __global__ void k(\nfloat* out, float* in, int spoil) {\n"},
      {Language::opencl, "kernel void k(global float* out, global float* in, int spoil) {"},
      {Language::glsl,
       "#version 460\n#extension GL_EXT_buffer_reference : require\n#define out o.at\n#define in "
       "i.at\n"
       "layout(buffer_reference) buffer F { float at[]; };\nlayout(push_constant) uniform A { F o; "
       "F i; int spoil; };\nvoid main() {"}};
  const Mapping start(count * sizeof(float));
  const Mapping answer(count * sizeof(float));
  reinterpret_cast<float*>(answer.bytes().data())[count - 1] = 100;
  const Dataset dataset{"large",
                        {{"out", {start.path(), answer.path(), 4, {{0, Scalar::f32, 1e-3}}}},
                         {"in", {start.path()}}}};
  const auto judge = [&](Role role, const std::string& value, int spoil) {
    const Program program{
        sources.at(info.language) +
            fmt::format("out[{}] = {}; if (spoil != 0) in[777777] = 1.0f; }}\n", count - 1, value),
        {{"k"}},
        {{"out", role, count * 4}, {"in", Role::input, count * 4}},
        {{Launch{
            0,
            {1, 1, 1},
            {{Passing::buffer, "out"}, {Passing::buffer, "in"}, {Passing::integer, "", spoil}}}}}};
    const tuner::Reply compiled = device.compile(0, program, Seconds(60));
    return compiled.log + device.check(0, program, compiled.compiled, dataset, Seconds(120)).log;
  };
  EXPECT_EQ(judge(Role::inout, "100.05f", 0), "");
  EXPECT_THAT(judge(Role::inout, "100.2f", 0),
              HasSubstr("element 1048577 is 100.2, not 100; 1 of"));
  EXPECT_THAT(judge(Role::output, "100.05f", 0), HasSubstr("1048577 of 1048578 differ"));
  EXPECT_EQ(judge(Role::inout, "100.05f", 1), "changed the input in");
}

INSTANTIATE_TEST_SUITE_P(, Large, ::testing::Values(Stage::pocl, Stage::lavapipe, Stage::sass),
                         [](const auto& info) { return name_of(info.param); });

}  // namespace
}  // namespace warptune::test
