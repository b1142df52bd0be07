// A cooperative kernel runs a loop of the host's plan. Each launch becomes the text of its kernel,
// on as many of the blocks and threads as it asks for, and then a barrier of the whole grid.

#include "codegen/polyhedral/cooperation.hpp"

#include <algorithm>

#include "codegen/dialect.hpp"
#include "codegen/host/launcher.hpp"
#include "codegen/polyhedral/tuning.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

int64_t threads_of(const KernelCode& code) {
  const auto& [x, y, z] = code.kernel.block;
  return x * y * z;
}

/// The name that a declaration such as `float tile[2][8]` declares.
std::string declared_by(const std::string& declaration) {
  return split(declaration.substr(0, declaration.find('[')), ' ').back();
}

class LoopKernel {
 public:
  LoopKernel(const Module& module, int64_t blocks) : module_(module) {
    code.kernel.name =
        fmt::format("wt_loop{}", std::ranges::count_if(module.kernels, &KernelCode::cooperates));
    code.kernel.cooperating_blocks = blocks;
    launch.kernel = module.kernels.size();
  }

  void build(Plan loop, const std::vector<std::string>& sizes) {
    std::set<size_t> parts;
    edit_launches(loop, [&](const Launch& inner) {
      parts.insert(inner.kernel);
      take_arguments(inner);
      return true;
    });
    for (const std::string& size : sizes) {
      code.parameters.push_back(index_parameter(size));
      launch.arguments.push_back(integer_argument(Expr::name(size)));
    }
    make_room(parts);
    print_plan(loop, "index_t", out_, [&](const Launch& inner) { print_launch(inner); });
    code.body = out_.str();
  }

  KernelCode code;
  Launch launch;

 private:
  /// What any part writes must not be read as if it were constant, or kept across a barrier.
  void take_arguments(const Launch& inner) {
    for (size_t i = 0; i < inner.arguments.size(); ++i) {
      const Argument& argument = inner.arguments[i];
      if (argument.passing == Passing::integer) continue;
      const KernelParameter& own = module_.kernels[inner.kernel].parameters[i];
      auto known = std::ranges::find(code.parameters, argument.name, &KernelParameter::name);
      if (known == code.parameters.end()) {
        launch.arguments.push_back(argument);
        known = code.parameters.insert(known, own);
        known->name = argument.name;
      }
      known->writable = known->writable || own.writable;
      known->unaliased = known->buffer && !known->writable;
    }
  }

  /// The parts take turns with the block's threads and its shared memory.
  void make_room(const std::set<size_t>& parts) {
    std::string members;
    for (const size_t index : parts) {
      const KernelCode& part = module_.kernels[index];
      code.kernel.block[0] = std::max(code.kernel.block[0], threads_of(part));
      if (!part.shared.empty())
        members +=
            fmt::format("  struct {{ {}; }} {};\n", join(part.shared, "; "), part.kernel.name);
    }
    if (!members.empty()) code.shared.push_back("union {\n" + members + "} wt_shared");
  }

  void print_launch(const Launch& inner) {
    const KernelCode& part = module_.kernels[inner.kernel];
    const auto blocks = map_to_vector(
        inner.grid, [](const Expr& along) { return c_prefix("(index_t)", to_c(along)).text; });
    out_.open();
    out_.line("// {}", part.kernel.name);
    out_.line("const index_t wt_grid[3] = {{{}}};", join(blocks));
    out_.block("if (wt_grid[0] > 0 && wt_grid[1] > 0 && wt_grid[2] > 0)", [&] {
      out_.text("const wt_place wt_at = wt_locate(wt_grid);");
      print_block(inner, part);
      out_.text("wt_await_grid();");
    });
    out_.close();
  }

  /// Threads that a part has no use for keep meeting the others at its barriers.
  void print_block(const Launch& inner, const KernelCode& part) {
    const int64_t threads = threads_of(part);
    const std::string barrier = cuda_.barrier(true);
    if (threads == threads_of(code) || !warptune::contains(part.body, barrier)) {
      return out_.block(fmt::format("if (wt_at.busy && threadIdx.x < {})", threads),
                        [&] { print_call(inner, part, part.body); });
    }
    if (threads % warp_size != 0) {
      out_.text("#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700");
      out_.text("#error This config needs -arch=sm_70 or later\n#endif");
    }
    out_.block("if (wt_at.busy)", [&] {
      out_.block(fmt::format("if (threadIdx.x < {})", threads), [&] {
        print_call(inner, part, replace_all(part.body, barrier, "wt_meet(false);"));
        out_.text("wt_meet(true);");
        out_.otherwise();
        out_.text("while (!wt_meet(false)) continue;");
      });
    });
  }

  void print_call(const Launch& inner, const KernelCode& part, std::string body) {
    int64_t stride = 1;
    for (size_t axis = 0; axis < part.kernel.block.size(); ++axis) {
      const Expr thread = Expr::name("threadIdx.x") / stride % part.kernel.block.at(axis);
      stride *= part.kernel.block.at(axis);
      body = replace_all(body, cuda_.thread_index(axis), "(index_t)(" + c_text(thread) + ")");
      body =
          replace_all(body, cuda_.block_index(axis), fmt::format("(index_t)wt_at.block[{}]", axis));
      body = replace_all(body, cuda_.grid_size(axis), fmt::format("(index_t)wt_at.size[{}]", axis));
    }
    std::vector<std::string> parameters;
    std::vector<std::string> arguments;
    for (size_t i = 0; i < part.parameters.size(); ++i) {
      parameters.push_back(c_declaration(part.parameters[i], part.parameters[i].name));
      arguments.push_back(call_argument(inner.arguments.at(i), part.parameters[i]));
    }
    out_.open(fmt::format("[&]({})", join(parameters)));
    for (const std::string& array : part.shared)
      out_.line("auto &{0} = wt_shared.{1}.{0};", declared_by(array), part.kernel.name);
    out_.text(body);
    out_.close(fmt::format("({});", join(arguments)));
  }

  const Module& module_;
  const Dialect& cuda_ = dialect_of(Language::cuda);
  Writer out_;
};

void replace_loops(Plan& plan, const std::vector<std::string>& sizes, int64_t blocks,
                   Module& module) {
  for (Step& step : plan) {
    if (auto* branch = std::get_if<Branch>(&step.action)) {
      replace_loops(branch->then, sizes, blocks, module);
      replace_loops(branch->otherwise, sizes, blocks, module);
    } else if (std::holds_alternative<Loop>(step.action)) {
      LoopKernel kernel(module, blocks);
      kernel.build({step}, sizes);
      module.kernels.push_back(kernel.code);
      step.action = kernel.launch;
      const std::string helpers = runtime_text("cuda_grid.inc");
      if (!warptune::contains(module.declarations, helpers)) module.declarations += helpers;
    }
  }
}

}  // namespace

void keep_loops_on_device(Plan& plan, const std::vector<std::string>& sizes, int64_t blocks,
                          size_t first, Module& module) {
  replace_loops(plan, sizes, blocks, module);
  const std::vector<KernelCode> all = module.kernels;
  module.kernels.resize(first);
  std::map<size_t, size_t> new_number;
  edit_launches(plan, [&](Launch& launch) {
    const auto [entry, added] = new_number.try_emplace(launch.kernel, module.kernels.size());
    if (added) module.kernels.push_back(all[launch.kernel]);
    launch.kernel = entry->second;
    return true;
  });
}

}  // namespace warptune::codegen::polyhedral
