#include "codegen/sortnet/printer.hpp"

#include <algorithm>

#include "codegen/writer.hpp"
#include "core/text.hpp"

namespace warptune::codegen::sortnet {
namespace {

constexpr int64_t warp_size = 32;

Expr in_row(const Expr& position) { return lt(position, Expr::name("size")); }

class Printer {
 public:
  Printer(const SortKind& kind, const Dialect& dialect)
      : kind_(kind), dialect_(dialect), language_(dialect.language()) {}

  const std::string& text() const { return out_.str(); }
  /// The arrays that the text names, and whether it writes them.
  const std::map<std::string, bool>& arrays() const { return arrays_; }

  void operator()(const Operations& operations) {
    for (const Operation& operation : operations) std::visit(*this, operation.action);
  }

  void operator()(const Let& let) { out_.line("index_t {} = {};", let.name, c_text(let.value)); }
  void operator()(const Set& set) { out_.line("{} = {};", set.name, c_text(set.value)); }
  void operator()(const Read& read) {
    out_.line("const index_t {} = {};", read.name, element(read.array, read.position, false));
  }
  void operator()(const Write& write) {
    out_.line("{} = {};", element(write.array, write.position, true), as_int(write.value));
  }
  void operator()(const Declare& declare) { out_.line("sort_item {};", join(declare.registers)); }

  void operator()(const Count& count) {
    const char* call = language_ == Language::opencl ? "atomic_add(&"
                       : language_ == Language::cuda ? "atomicAdd(&"
                                                     : "atomicAdd(";
    out_.line("{}{}{}, {});", count.name.empty() ? "" : "index_t " + count.name + " = ", call,
              element(count.array, count.position, true), as_int(count.amount));
  }

  void operator()(const Peek& peek) {
    out_.line("const sort_word {} = encode({});", peek.name,
              global("source_keys", peek.position, false));
  }

  void operator()(const Barrier& barrier) {
    const bool team = barrier.reach == Reach::team && language_ == Language::cuda;
    out_.text(team ? "team_barrier();" : dialect_.barrier(barrier.reach != Reach::shared));
  }

  void operator()(const CompareExchange& pair) {
    out_.line(
        "{{ const sort_item low = choose({0}, {1}, true); {1} = choose({0}, {1}, false); {0} = "
        "low; }}",
        pair.low, pair.high);
  }

  void operator()(const Shuffle& shuffle) {
    out_.line("{} = shuffle_item({}, {});", shuffle.target, shuffle.source, c_text(shuffle.mask));
  }

  void operator()(const Keep& keep) {
    out_.line("{0} = choose({0}, {1}, {2});", keep.target, keep.other, c_text(keep.lesser));
  }

  void operator()(const Section& section) {
    out_.text(comment(section.title));
    out_.block(
        section.condition.constant() ? "" : fmt::format("if ({})", c_text(section.condition)),
        [&] { (*this)(section.body); });
  }

  void operator()(const For& loop) {
    // Where barriers stand in for shuffles, unrolling only slows the compiler.
    if (loop.unrolled && language_ == Language::cuda) out_.text("#pragma unroll");
    const bool moves = !(loop.next == Expr::name(loop.variable));
    out_.block(fmt::format("for ({} {} = {}; {};{})", loop.unrolled ? "int" : "index_t",
                           loop.variable, c_text(loop.first), c_text(loop.condition),
                           moves ? fmt::format(" {} = {}", loop.variable, c_text(loop.next)) : ""),
               [&] { (*this)(loop.body); });
  }

  void operator()(const ByShuffles& ways) {
    if (language_ == Language::cuda) return (*this)(ways.shuffling);
    const bool opencl = language_ == Language::opencl;
    if (opencl) out_.text("#ifdef cl_khr_subgroup_shuffle");
    // Unless the pipeline requires full sub-groups, a Vulkan driver may run narrower ones than
    // `gl_SubgroupSize` says.
    out_.open(opencl ? fmt::format("if (get_max_sub_group_size() % {} == 0)", ways.lanes)
                     : fmt::format("if (gl_SubgroupSize % {} == 0 && gl_NumSubgroups == "
                                   "(gl_WorkGroupSize.x + gl_SubgroupSize - 1) / gl_SubgroupSize)",
                                   ways.lanes));
    (*this)(ways.shuffling);
    out_.close(" else");
    if (opencl) out_.text("#endif");
    out_.block("", [&] { (*this)(ways.otherwise); });
  }

  void operator()(const Load& load) {
    if (load.memory == Memory::shared) {
      return load_item(load.targets[0], load.valid, element("shared_items", load.position, false));
    }
    const std::string keys =
        load.memory == Memory::input ? "keys_in" : plane(load.memory) + "_keys";
    const auto item = [&](const std::string& key, const Expr& at) {
      std::string index = "0U";
      if (kind_.paired())
        index = as(Scalar::u32, load.memory == Memory::input
                                    ? to_c(at)
                                    : CText{global(plane(load.memory) + "_values", at, false)});
      return fmt::format("make_item({}, {})", key, index);
    };
    as_vector_or_not(
        load.targets.size(), keys, load.position,
        [&](const std::string& address, const std::string& type) {
          out_.text(language_ == Language::cuda
                        ? fmt::format("const {0} loaded = *(const {0} *){1};", type, address)
                        : fmt::format("const {} loaded = vload{}(0, {});", type,
                                      load.targets.size(), address));
          for (size_t i = 0; i < load.targets.size(); ++i) {
            out_.line("{} = {};", load.targets[i],
                      item(fmt::format("loaded.{}", "xyzw"[i]), load.position + i));
          }
        },
        [&](size_t i, const Expr& at) {
          load_item(load.targets[i], load.valid.constant() ? in_row(at) : load.valid,
                    item(global(keys, at, false), at));
        });
  }

  void operator()(const Store& store) {
    if (store.memory == Memory::shared) {
      return out_.line("{}{} = {};",
                       store.valid.constant() ? "" : "if (" + c_text(store.valid) + ") ",
                       element("shared_items", store.position, true), store.sources[0]);
    }
    const bool result = store.memory == Memory::result;
    as_vector_or_not(
        store.sources.size(), "target_keys", store.position,
        [&](const std::string& address, const std::string& type) {
          const auto keys = map_to_vector(
              store.sources, [](const Register& item) { return "key_of(" + item + ")"; });
          out_.text(language_ == Language::cuda
                        ? fmt::format("*({0} *){1} = {0}{{{2}}};", type, address, join(keys))
                        : fmt::format("vstore{}(({})({}), 0, {});", keys.size(), type, join(keys),
                                      address));
          for (size_t i = 0; i < keys.size(); ++i)
            store_value(store.sources[i], store.position + i, result);
        },
        [&](size_t i, const Expr& at) {
          out_.block(fmt::format("if ({})", c_text(in_row(at))), [&] {
            const bool moved = result && kind_.slab_order;
            if (moved)
              out_.line("const index_t to = last != 0 ? slab_position({0}, size) : {0};",
                        dialect_.cast("index_t", to_c(at)).text);
            out_.line("{} = key_of({});",
                      global("target_keys", moved ? Expr::name("to") : at, true), store.sources[i]);
            store_value(store.sources[i], moved ? Expr::name("to") : at, result);
          });
        });
  }

 private:
  static std::string plane(Memory memory) { return memory == Memory::source ? "source" : "target"; }
  std::string as(Scalar type, const CText& value) const {
    return dialect_.cast(dialect_.type(type), value).text;
  }
  std::string as_int(const Expr& value) const {
    return value.constant() ? c_text(value) : as(Scalar::i32, to_c(value));
  }

  std::string element(const std::string& array, const Expr& position, bool writes) {
    arrays_[array] = arrays_[array] || writes;
    return fmt::format("{}[{}]", array, c_text(position));
  }

  std::string global(const std::string& array, const Expr& position, bool writes) {
    return element(array, Expr::name("base") + position, writes);
  }

  void load_item(const Register& target, const Expr& valid, const std::string& item) {
    if (valid.constant()) return out_.line("{} = {};", target, item);
    // A GLSL compiler may evaluate both arms of `?:`.
    out_.line("if ({0}) {1} = {2}; else {1} = greatest_item();", c_text(valid), target, item);
  }

  /// Between passes the place of a value holds its index. The last pass fetches the value itself.
  void store_value(const Register& item, const Expr& at, bool result) {
    if (!kind_.paired()) return;
    const std::string target = global("target_values", at, true);
    const std::string index = fmt::format("index_of({})", item);
    if (!result || kind_.payload != Payload::value) return out_.line("{} = {};", target, index);
    arrays_.try_emplace("values_in");
    out_.line("if (last != 0) {0} = values_in[base + {1}]; else {0} = {2};", target,
              dialect_.cast("index_t", {index}).text, index);
  }

  template <typename Vector, typename Single>
  void as_vector_or_not(size_t count, const std::string& keys, const Expr& position,
                        const Vector& vector, const Single& single) {
    const auto singly = [&] {
      for (size_t i = 0; i < count; ++i) single(i, position + i);
    };
    if (count == 1 || language_ == Language::glsl) return singly();
    const std::string address = "&" + global(keys, position, false);
    const bool cuda = language_ == Language::cuda;
    out_.block(fmt::format("if ({}{})", c_text(in_row(position + (count - 1))),
                           cuda ? " && (size_t)" + address + " % 16 == 0" : ""),
               [&] {
                 vector(address, count == 4 ? "uint4" : cuda ? "ulonglong2" : "ulong2");
                 out_.otherwise();
                 singly();
               });
  }

  const SortKind& kind_;
  const Dialect& dialect_;
  Language language_;
  Writer out_;
  std::map<std::string, bool> arrays_;
};

int64_t padded_items(const SortKernel& kernel, const Shape& shape) {
  const int64_t item = shape.kind.item_bytes();
  const int64_t indices = 4 * kernel.shared_indices + (kernel.shared_indices > 0 ? item : 0);
  const int64_t bytes = std::max(kernel.shared_items * item + indices, shape.least_shared_bytes);
  const int64_t rounded =
      std::min((bytes + shape.shared_quantum - 1) / shape.shared_quantum * shape.shared_quantum,
               Limits{}.shared_bytes);
  return std::max(kernel.shared_items, (rounded - indices) / item);
}

}  // namespace

KernelCode print_kernel(const SortKernel& kernel, const Shape& shape, const Dialect& dialect) {
  Printer printer(shape.kind, dialect);
  printer(kernel.body);
  KernelCode code{{kernel.name, {kernel.threads, 1, 1}}};
  for (const auto& [name, value] : {std::pair{"thread", dialect.thread_index(0)},
                                    {"block", dialect.block_index(0)},
                                    {"blocks", dialect.grid_size(0)}}) {
    code.body += fmt::format("const index_t {} = {};\n", name, value);
  }
  code.body += printer.text();
  code.clustered = kernel.clustered;
  if (kernel.shared_items > 0) {
    code.register_limit = shape.register_limit;
    code.resident_blocks = std::min<int64_t>(shape.resident_warps * warp_size / kernel.threads, 16);
  }
  for (const auto& [name, written] : printer.arrays()) {
    if (name == "shared_items") {
      code.shared.push_back(fmt::format("sort_item shared_items[{}]", padded_items(kernel, shape)));
    } else if (name == "shared_indices") {
      code.shared.push_back(fmt::format("int shared_indices[{}]", kernel.shared_indices));
    } else {
      Scalar type = Scalar::i32;
      if (name.find("keys") != std::string::npos) type = shape.kind.key_word();
      if (name.find("values") != std::string::npos) type = shape.kind.value_word();
      code.parameters.push_back({dialect.type(type), name, true, size_of(type), written});
    }
  }
  append(code.parameters, map_to_vector(kernel.arguments, index_parameter));
  return code;
}

}  // namespace warptune::codegen::sortnet
