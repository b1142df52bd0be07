#include "codegen/sortnet/printer.hpp"

#include "codegen/c_expr.hpp"
#include "codegen/writer.hpp"
#include "core/text.hpp"

namespace warptune::codegen::sortnet {
namespace {

class Printer {
 public:
  Printer(const Dialect& dialect, Writer& out) : dialect_(dialect), out_(out) {}

  void operator()(const Operations& operations) {
    for (const Operation& operation : operations) std::visit(*this, operation.action);
  }

  void operator()(const Let& let) {
    out_.line("const index_t {} = {};", let.name, c_text(let.value));
  }
  void operator()(const Declare& declare) { out_.line("sort_key {};", join(declare.registers)); }
  void operator()(const Barrier& barrier) { out_.text(dialect_.barrier(barrier.global)); }

  void operator()(const Load& load) {
    if (load.memory == Memory::shared) {
      out_.line("{} = rows[{}];", load.target, c_text(load.position));
    } else {
      out_.line("{0} = {1} < n ? keys[{1}] : ~(sort_key)0;", load.target, c_text(load.position));
    }
  }

  void operator()(const Store& store) {
    if (store.memory == Memory::shared) {
      out_.line("rows[{}] = {};", c_text(store.position), store.source);
    } else {
      out_.line("if ({0} < n) keys[{0}] = {1};", c_text(store.position), store.source);
    }
  }

  void operator()(const CompareExchange& pair) { out_.line("ORDER({}, {});", pair.low, pair.high); }

  void operator()(const Shuffle& shuffle) {
    out_.line("{} = __shfl_xor_sync(0xffffffffu, {}, {});", shuffle.target, shuffle.source,
              c_text(shuffle.mask));
  }

  void operator()(const Keep& keep) {
    out_.line("{0} = {2} ? min({0}, {1}) : max({0}, {1});", keep.target, keep.other,
              c_text(keep.lesser));
  }

  void operator()(const Section& section) {
    out_.text(comment(section.title));
    out_.block(
        section.condition.constant() ? "" : fmt::format("if ({})", c_text(section.condition)),
        [&] { (*this)(section.body); });
  }

  void operator()(const Sweep& sweep) {
    // Shuffles want constant masks. Barriers, in their place, are slow to compile when unrolled.
    if (dialect_.language() == Language::cuda) out_.text("#pragma unroll");
    out_.block(fmt::format("for (int {0} = {1}; {0} {2} {3}; {0} {4} 2)", sweep.variable,
                           c_text(sweep.first), sweep.rising ? "<=" : ">=", c_text(sweep.last),
                           sweep.rising ? "*=" : "/="),
               [&] { (*this)(sweep.body); });
  }

 private:
  const Dialect& dialect_;
  Writer& out_;
};

}  // namespace

std::string print_declarations(Scalar key, const Dialect& dialect) {
  return fmt::format(
      "typedef {} sort_key;\n"
      "#define ORDER(a, b) {{ const sort_key lesser = min(a, b); b = max(a, b); a = lesser; }}\n",
      dialect.type(key));
}

KernelCode print_kernel(const SortKernel& kernel, const Dialect& dialect) {
  Writer out;
  if (kernel.shared_keys > 0) {
    out.line("{}sort_key rows[{}];", dialect.shared_qualifier(), kernel.shared_keys);
  }
  out.line("const index_t thread = {};", dialect.thread_index(0));
  out.line("const index_t block = {};", dialect.block_index(0));
  Printer(dialect, out)(kernel.body);

  const std::string pointer = dialect.global_qualifier() + "sort_key *";
  KernelCode code{{kernel.name, {kernel.threads, 1, 1}},
                  0,
                  {{pointer + "keys", pointer}, index_parameter("n")},
                  out.str()};
  append(code.parameters, map_to_vector(kernel.arguments, index_parameter));
  return code;
}

}  // namespace warptune::codegen::sortnet
