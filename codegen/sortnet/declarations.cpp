// Keys move as unsigned words. `encode` maps a key to a word that compares in the sort's order, and
// `decode` maps it back, so one network serves every type and both directions.

#include "codegen/sortnet/printer.hpp"
#include "codegen/writer.hpp"
#include "core/text.hpp"

namespace warptune::codegen::sortnet {
namespace {

class Declarations {
 public:
  Declarations(const Shape& shape, const Dialect& dialect)
      : kind_(shape.kind),
        cluster_(shape.cluster),
        dialect_(dialect),
        word_(dialect.type(kind_.key_word())),
        half_(dialect.type(Scalar::u32)),
        wide_(dialect.type(Scalar::u64)) {}

  std::string print() {
    print_coding();
    print_items();
    print_choices();
    print_shuffle();
    if (kind_.slab_order) print_slab_order();
    if (dialect_.language() == Language::cuda) {
      out_.text(replace_all(std::string(cuda_teams), "@SIZE@", std::to_string(cluster_)));
    } else {
      out_.text("#define team_size 1");
    }
    return out_.str();
  }

 private:
  static constexpr std::string_view cuda_teams =
      R"(#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define WT_CLUSTER(blocks) __cluster_dims__(blocks, 1, 1)
enum { team_size = @SIZE@ };
static __device__ __forceinline__ void team_barrier() {
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
}
#else
#define WT_CLUSTER(blocks)
enum { team_size = 1 };
static __device__ __forceinline__ void team_barrier() { __syncthreads(); }
#endif
)";

  void alias(const std::string& name, const std::string& type) {
    out_.text(dialect_.language() == Language::glsl ? fmt::format("#define {} {}", name, type)
                                                    : fmt::format("typedef {} {};", type, name));
  }

  void function(const std::string& head, const std::string& body) {
    out_.block(dialect_.function_qualifier() + head, [&] { out_.text(body); });
  }

  std::string as(const std::string& type, const std::string& value) const {
    return dialect_.cast(type, {value, comma_level}).text;
  }
  std::string word(uint64_t bits) const {
    return fmt::format("{:#x}{}", bits, size_of(kind_.key) == 4 ? "U" : "UL");
  }

  void print_coding() {
    const uint64_t sign = uint64_t{1} << (8 * size_of(kind_.key) - 1);
    const std::string top = word(sign);
    std::string encode;
    std::string decode;
    if (is_real(kind_.key)) {
      // Flipping puts the negative NaNs first. Turning the circle by their number puts them last.
      const std::string nans = word((uint64_t{1} << (kind_.key == Scalar::f32 ? 23 : 52)) - 1);
      encode = fmt::format("key = ((key & {0}) == {0} ? ~key : key | {0}) - {1};\n", top, nans);
      decode =
          fmt::format("key += {1};\nkey = (key & {0}) == {0} ? key ^ {0} : ~key;\n", top, nans);
    } else if (!is_unsigned(kind_.key)) {
      encode = decode = fmt::format("key ^= {};\n", top);
    }
    const std::string reverse = kind_.descending ? "key = ~key;\n" : "";
    alias("sort_word", word_);
    function("sort_word encode(sort_word key)", encode + reverse + "return key;");
    function("sort_word decode(sort_word key)", reverse + decode + "return key;");
  }

  void print_items() {
    const std::string make = fmt::format("sort_item make_item(sort_word key, {} index)", half_);
    const std::string index = half_ + " index_of(sort_item item)";
    const std::string greatest =
        "sort_item greatest_item(" +
        std::string(dialect_.language() == Language::opencl ? "void)" : ")");
    if (kind_.item_bytes() > 8) {
      out_.text(dialect_.structure("sort_item", fmt::format("{} key;\n{} index;\n", word_, half_)));
      function(make, "sort_item item;\nitem.key = encode(key);\nitem.index = index;\nreturn item;");
      function("sort_word key_of(sort_item item)", "return decode(item.key);");
      function(index, "return item.index;");
      function(greatest, fmt::format("return make_item(decode(~{}), ~0U);", word(0)));
      function("bool precedes(sort_item a, sort_item b)",
               "return a.key < b.key || (a.key == b.key && a.index < b.index);");
      return;
    }
    alias("sort_item", kind_.paired() ? wide_ : word_);
    function(make, kind_.paired() ? fmt::format("return ({} << 32) | {};", as(wide_, "encode(key)"),
                                                as(wide_, "index"))
                                  : "return encode(key);");
    function("sort_word key_of(sort_item item)",
             kind_.paired() ? fmt::format("return decode({});", as(word_, "item >> 32"))
                            : "return decode(item);");
    if (kind_.paired()) function(index, fmt::format("return {};", as(half_, "item")));
    function(greatest, fmt::format("return ~{};", as("sort_item", "0")));
    function("bool precedes(sort_item a, sort_item b)", "return a < b;");
  }

  /// A GPU has one instruction for the lesser or the greater of 32 bits. Wider items are compared
  /// once, and then selected.
  void print_choices() {
    function("sort_item choose(sort_item a, sort_item b, bool lesser)",
             kind_.item_bytes() == 4 ? "return lesser ? min(a, b) : max(a, b);"
                                     : "return precedes(b, a) == lesser ? b : a;");
  }

  /// Every device that can shuffle can do so with 32 bits.
  void print_shuffle() {
    const Language language = dialect_.language();
    const auto of_half = [&](const std::string& bits) {
      if (language == Language::cuda)
        return fmt::format("__shfl_xor_sync(0xffffffffU, {}, mask)", bits);
      return fmt::format(
          "{}({}, {})", language == Language::glsl ? "subgroupShuffleXor" : "sub_group_shuffle_xor",
          bits, as(half_, "mask"));
    };
    const auto of_wide = [&](const std::string& bits) {
      return fmt::format("({} << 32) |\n    {}", as(wide_, of_half(as(half_, bits + " >> 32"))),
                         as(wide_, of_half(as(half_, bits))));
    };
    std::string body =
        fmt::format("return {};", kind_.item_bytes() == 4 ? of_half("item") : of_wide("item"));
    if (kind_.item_bytes() > 8)
      body = fmt::format("item.key = {};\nitem.index = {};\nreturn item;", of_wide("item.key"),
                         of_half("item.index"));
    if (language == Language::opencl) out_.text("#ifdef cl_khr_subgroup_shuffle");
    function("sort_item shuffle_item(sort_item item, int mask)", body);
    if (language == Language::opencl) out_.text("#endif");
  }

  /// A slab that is not whole stays in linear order.
  void print_slab_order() {
    const int64_t rows = kind_.slab_rows();
    if (dialect_.language() == Language::cuda) out_.text("template <typename index_t>");
    function("index_t slab_position(index_t at, index_t size)",
             fmt::format("const index_t within = at % {0};\n"
                         "return at - within + {0} > size ? at : at - within + within % {1} * {2} "
                         "+ within / {1};",
                         rows * SortKind::slab_lanes, rows, SortKind::slab_lanes));
  }

  const SortKind& kind_;
  int cluster_;
  const Dialect& dialect_;
  std::string word_;
  std::string half_;
  std::string wide_;
  Writer out_;
};

}  // namespace

std::string print_declarations(const Shape& shape, const Dialect& dialect) {
  return Declarations(shape, dialect).print();
}

}  // namespace warptune::codegen::sortnet
