#include "tuner/selfcheck/planted.hpp"

#include "codegen/dialect.hpp"
#include "codegen/writer.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::tuner {
namespace {

constexpr int64_t block = 64;
constexpr int64_t tuned_length = 4 * block;

std::string body_of(const std::string& behaviour, const codegen::Dialect& dialect) {
  const std::map<std::string, std::string> extras = {
      {"one_nan", "if (i == 5) out[i] = 0.0f / 0.0f;"},
      {"overrun", "if (i == 0) out[n] = 1;"},
      {"underrun", "if (i == 0) out[i - 1] = 1;"},
      {"spoil_input", "if (i == 0) in[0] = -1;"},
      {"one_size", fmt::format("if (n != {}) out[i] = 0;", tuned_length)},
      {"fault", "for (int far = 1; far < 2000; ++far) out[far * 1000000] = 1;"},
      {"hang", "while (in[0] >= 0) { out[i] += 1; " + dialect.barrier(true) + " }"},
      {"syntax", "this is no statement;"}};
  const bool quick = behaviour == "one_nan" || behaviour == "one_size";
  codegen::Writer out;
  out.line("const index_t lane = {}, i = {} * {} + lane;", dialect.thread_index(0),
           dialect.block_index(0), block);
  if (behaviour == "idle") return out.str();
  // The rounds add less than the smallest step of the numbers, but the compiler cannot know.
  out.text("float value = in[i];");
  out.line("for (index_t round = 0; round < work * {}; ++round) value += 1e-30f;",
           behaviour == "slow" ? 20
           : quick             ? 0
                               : 1);
  out.text("staged[lane] = value;");
  if (behaviour != "no_barrier") out.text(dialect.barrier(false));
  out.line("out[i] = staged[{} - lane];", block - 1);
  if (extras.contains(behaviour)) out.text(extras.at(behaviour));
  return out.str();
}

class Planted : public kernels::Workload {
 public:
  explicit Planted(std::vector<std::string> behaviours) : behaviours_(std::move(behaviours)) {}

  WorkloadId id() const override { return {"planted", "selfcheck", "", 1}; }

  Problem resolve(const Problem& asked, kernels::Need /*need*/) override {
    Problem problem = asked;
    problem.sizes.insert({{"n", tuned_length}, {"work", 1}, {"launches", 1}});
    return problem;
  }

  SpaceDefinition space(const Problem& /*problem*/, const Limits& /*limits*/) const override {
    return {{{"behaviour", {behaviours_.begin(), behaviours_.end()}, behaviours_.at(0)}}};
  }

  Program generate(const Problem& problem, const Config& config, Language language) const override {
    const codegen::Dialect& dialect = codegen::dialect_of(language);
    const auto buffer = [](const char* name) {
      return codegen::KernelParameter{"float", name, true, sizeof(float), true};
    };
    const Expr n = Expr::name("n");
    codegen::Module module{language, "A kernel with a planted fault"};
    module.kernels = {{{"reverse", {block, 1, 1}},
                       0,
                       {buffer("in"), buffer("out"), codegen::index_parameter("n"),
                        codegen::index_parameter("work")},
                       body_of(to_text(config.at("behaviour")), dialect),
                       {fmt::format("float staged[{}]", block)}}};
    module.buffers = {{"in", Role::input, n * sizeof(float)},
                      {"out", Role::output, n * sizeof(float)}};
    const Plan once = {{Launch{0,
                               {n / block, 1, 1},
                               {{Passing::buffer, "in"},
                                {Passing::buffer, "out"},
                                codegen::integer_argument(n),
                                codegen::integer_argument(Expr::name("work"))}}}};
    module.plan = {{Loop{"turn", 0, lt(Expr::name("turn"), Expr::name("launches")), 1, once}}};
    module.graph = to_text(config.at("behaviour")) == "graph";
    return codegen::instantiate(module, problem.sizes);
  }

  Dataset dataset(const Problem& problem) override {
    const int64_t length = problem.sizes.at("n");
    const auto input = std::make_shared<Mapping>(length * sizeof(float));
    const auto output = std::make_shared<Mapping>(length * sizeof(float));
    for (int64_t i = 0; i < length; ++i) {
      reinterpret_cast<float*>(input->bytes().data())[i] = static_cast<float>(i + 1);
      reinterpret_cast<float*>(output->bytes().data())[i ^ (block - 1)] = static_cast<float>(i + 1);
    }
    const std::vector<Field> fields = {{0, Scalar::f32, 1e-6}};
    return {to_text(problem),
            {{"in", {input->path(), "", sizeof(float), fields}},
             {"out", {"", output->path(), sizeof(float), fields}}},
            {},
            {input, output}};
  }

  std::optional<kernels::Instance> further_instance(const Problem& problem) override {
    Problem other = problem;
    other.sizes["n"] += block;
    return kernels::Instance{other, dataset(other)};
  }

  kernels::Emitted emit(const kernels::EmitRequest& /*request*/) const override {
    throw InputError("the self-check's kernels are not for use");
  }

  std::string explain(const Problem& /*problem*/, const Config& config) const override {
    return to_text(config);
  }

 private:
  std::vector<std::string> behaviours_;
};

}  // namespace

std::unique_ptr<kernels::Workload> planted_workload(std::vector<std::string> behaviours) {
  return std::make_unique<Planted>(std::move(behaviours));
}

}  // namespace warptune::tuner
