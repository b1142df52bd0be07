#include "codegen/sortnet/printer.hpp"
#include "codegen/writer.hpp"
#include "core/text.hpp"

namespace warptune::codegen::sortnet {
namespace {

std::string name_of(Memory memory) {
  static const std::vector<std::string> names = {"shared", "input", "source", "target", "result"};
  return names.at(static_cast<size_t>(memory));
}

class Lister {
 public:
  Writer out;
  /// What one thread does for one piece of work, with loops of constant length unrolled.
  std::map<std::string, int64_t> counts;

  void operator()(const Operations& operations) {
    for (const Operation& operation : operations) std::visit(*this, operation.action);
  }

  void operator()(const Let& let) { out.line("let {} = {}", let.name, let.value.text()); }
  void operator()(const Set& set) { out.line("set {} = {}", set.name, set.value.text()); }
  void operator()(const Declare& declare) { out.line("registers {}", join(declare.registers)); }
  void operator()(const Read& read) {
    note("read", "{} <- {}[{}]", read.name, read.array, read.position.text());
  }
  void operator()(const Write& write) {
    note("write", "{}[{}] <- {}", write.array, write.position.text(), write.value.text());
  }
  void operator()(const Count& count) {
    note("atomic add", "{}[{}] += {}", count.array, count.position.text(), count.amount.text());
  }
  void operator()(const Peek& peek) {
    note("peek", "{} <- source[{}]", peek.name, peek.position.text());
  }
  void operator()(const Barrier& barrier) {
    note(barrier.reach == Reach::team ? "team barrier" : "barrier", "");
  }
  void operator()(const CompareExchange& pair) {
    note("compare-exchange", "{}, {}", pair.low, pair.high);
  }
  void operator()(const Shuffle& shuffle) {
    note("shuffle", "{} <- {} xor {}", shuffle.target, shuffle.source, shuffle.mask.text());
  }
  void operator()(const Keep& keep) {
    note("keep", "{}, {}: the lesser if {}", keep.target, keep.other, keep.lesser.text());
  }
  void operator()(const ByShuffles& ways) { (*this)(ways.shuffling); }

  void operator()(const Load& load) {
    note(load.memory == Memory::shared ? "shared load" : "global load", "{} <- {}[{}]",
         join(load.targets), name_of(load.memory), load.position.text());
  }

  void operator()(const Store& store) {
    note(store.memory == Memory::shared ? "shared store" : "global store", "{}[{}] <- {}",
         name_of(store.memory), store.position.text(), join(store.sources));
  }

  void operator()(const Section& section) {
    out.block(section.condition.constant() ? section.title : "if " + section.condition.text(),
              [&] { (*this)(section.body); });
  }

  void operator()(const For& loop) {
    const std::vector<Sizes> outer = turns_;
    if (loop.unrolled) turns_.clear();
    for (Sizes values : loop.unrolled ? outer : std::vector<Sizes>{}) {
      for (values[loop.variable] = loop.first.evaluate(values);
           loop.condition.evaluate(values) != 0;
           values[loop.variable] = loop.next.evaluate(values)) {
        turns_.push_back(values);
      }
    }
    out.block(fmt::format("for {} = {}; {}; next {}", loop.variable, loop.first.text(),
                          loop.condition.text(), loop.next.text()),
              [&] { (*this)(loop.body); });
    turns_ = outer;
  }

 private:
  template <typename... Args>
  void note(const std::string& kind, fmt::format_string<Args...> format, Args&&... args) {
    counts[kind] += std::ssize(turns_);
    out.text(trim(kind + " " + fmt::format(format, std::forward<Args>(args)...)));
  }

  /// The values of the enclosing unrolled loops' variables, at each of their turns.
  std::vector<Sizes> turns_ = {{}};
};

}  // namespace

std::string print_listing(const SortKernel& kernel) {
  Lister lister;
  lister.out.block(
      fmt::format("kernel {}({}), {} threads", kernel.name, join(kernel.arguments), kernel.threads),
      [&] { lister(kernel.body); });
  const auto counts = map_to_vector(lister.counts, [](const auto& count) {
    return fmt::format("{} {}", count.second, count.first);
  });
  return fmt::format("{}counts of {}: {}\n", lister.out.str(), kernel.name, join(counts));
}

}  // namespace warptune::codegen::sortnet
