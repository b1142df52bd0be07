#include "tests/support/random_program.hpp"

#include "codegen/writer.hpp"
#include "core/random.hpp"
#include "core/text.hpp"

namespace warptune::test {
namespace {

constexpr std::string_view frame = R"(#include <stdio.h>
enum { side = 200 };
static unsigned A[side][side], B[side][side], F[side * side], u[side], v[side], total;
static void region(int n, int m, int w, unsigned A[][side], unsigned B[w][w], unsigned *F, unsigned *u) {
  unsigned t = 1;
#pragma scop
@REGION@v[0] += 1;
#pragma endscop
}
static unsigned visit(unsigned *data, int count, unsigned hash, int fill) {
  for (int i = 0; i < count; ++i) {
    hash = hash * 1664525u + 1013904223u + data[i];
    if (fill) data[i] = hash >> 8;
  }
  return hash;
}
int main(void) {
  for (int fill = 1; fill >= 0; --fill) {
    printf("%u %u", visit(A[0], side * side, 1, fill), visit(B[0], side * side, 2, fill));
    printf(" %u %u", visit(F, side * side, 3, fill), visit(u, side, 4, fill));
    printf(" %u %u\n", visit(v, side, 5, fill), total);
    if (fill) region(@N@, @M@, side, A, B, F, u);
  }
}
)";

/// Iterators stay within -10 to 30, so that every subscript is within the arrays.
class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  std::string program() {
    for (int nests = number(1, 3); nests > 0; --nests) loop();
    return framed();
  }

  std::string sweeps() {
    if (chance(30)) out_.text("for (int i = 0; i < n; i++) A[70][i + 70] += u[i];");
    const bool planes = chance(60);
    out_.block(one_of({"for (int s = 0; s < 5; s++)", "for (int s = m / 3; s > 0; s--)",
                       "for (int s = 1; s < 8; s += 2)"}),
               [&] {
                 for (int count = number(2, 3); count > 0; --count) sweep(planes, count % 2 == 0);
               });
    return framed();
  }

 private:
  /// Now and then it reads its own array at an offset, which rules overlapped tiles out.
  void sweep(bool planes, bool forwards) {
    const auto near = [&](bool target, int reach) {
      const int x = 70 + number(-reach, reach);
      if (!planes) return fmt::format("{}[i + {}]", target == forwards ? "u" : "v", x);
      return fmt::format("{}[j + {}][i + {}]", target == forwards ? "A" : "B",
                         70 + number(-reach, reach), x);
    };
    if (planes) out_.line("for (int j = {}; j < m; j++)", number(0, 1));
    out_.line("for (int i = {}; i < n; i += {})", one_of({"0", "1", "s", planes ? "j" : "2"}),
              chance(80) ? 1 : 2);
    if (chance(25))
      out_.line("if ({})", one_of({"s != 3", "(i + s) % 2 == 0", near(false, 1) + " % 3"}));
    const std::string target = near(true, chance(20) ? 1 : 0);
    const std::string op = one_of({"=", "+=", "^="});
    const std::string first = near(false, 2);
    const std::string second = near(chance(10), 1);
    out_.line("{} {} {} * 3 + {} + {};", target, op, first, second, one_of({"s", "F[i]", "1"}));
  }

  std::string framed() {
    const std::string sized = replace_all(std::string(frame), "@N@", std::to_string(number(4, 19)));
    return replace_all(replace_all(sized, "@M@", std::to_string(number(4, 19))), "@REGION@",
                       out_.str());
  }

  int number(int least, int most) {
    return least + static_cast<int>(random_.below(most - least + 1));
  }
  bool chance(int percent) { return number(1, 100) <= percent; }
  std::string one_of(const std::vector<std::string>& choices) {
    return choices[random_.below(choices.size())];
  }

  std::string subscript(size_t preferred) {
    const std::string i =
        preferred < iterators_.size() && chance(70) ? iterators_[preferred] : one_of(iterators_);
    const std::string j = one_of(iterators_);
    const int offset = 70 + (chance(35) ? number(-2, 2) : 0);
    const std::string odd =
        one_of({i + " + " + j, i + " - " + j, "2 * " + i, "n - " + i, "0", i + " / 2", i + " % 3"});
    return fmt::format("{} + {}", chance(82) ? i : odd, offset);
  }

  std::string place() {
    const size_t row = chance(75) ? 0 : 1;
    const std::string a = subscript(row);
    const std::string b = subscript(1 - row);
    return one_of({fmt::format("A[{}][{}]", a, b), fmt::format("A[{}][{}]", a, b),
                   fmt::format("B[{}][{}]", a, b), fmt::format("B[{}][{}]", a, b),
                   fmt::format("F[({}) * w + {}]", a, b), fmt::format("u[{}]", a),
                   fmt::format("v[{}]", b)});
  }

  std::string value() {
    std::string sum = chance(15) ? one_of(temporaries_) : place();
    for (int terms = number(0, 2); terms > 0; --terms) {
      sum += one_of({" + ", " * ", " - "});
      sum += chance(80) ? place() : one_of({one_of(iterators_), "3", one_of(temporaries_)});
    }
    return sum;
  }

  std::string condition() {
    const std::string i = one_of(iterators_);
    std::string other = one_of({one_of(iterators_), "m - 3", "2"});
    if (other == i) other = "n - 2";
    const std::string data = place();
    return one_of({i + " < " + other, i + " == " + other, i + " != " + other, i + " % 2 == 0",
                   data + " % 2", i + " > 1 && " + data + " % 4 != 1"});
  }

  void assignment() {
    const std::string target = chance(10) ? one_of(temporaries_) : chance(3) ? "total" : place();
    if (chance(8)) {
      const std::string other = place() + " + 1";
      return out_.line("{0} = {1} {2} {0} ? {1} : {0};", target, other, one_of({"<", ">="}));
    }
    const std::string op = one_of({"=", "=", "+=", "+=", "^=", "-="});
    out_.line("{} {} {};", target, op, value());
  }

  /// Fills a row and then reads it, perhaps one element further than it was filled.
  void reuse_row() {
    const std::string row = one_of({"u", "v"});
    const std::string name(1, "ijk"[iterators_.size()]);
    const std::string head = fmt::format("for (int {0} = 0; {0} < m; {0}++)", name);
    loops_ += 2;
    iterators_.push_back(name);
    out_.line("{} {}[{} + 70] = A[{} + 70][{} + 70] + 1;", head, row, name, iterators_[0], name);
    out_.line("{} B[{} + 70][{} + 70] += {}[m - {} + {}];", head, iterators_[0], name, row, name,
              chance(80) ? 69 : 70);
    iterators_.pop_back();
  }

  void statement() {
    if (iterators_.size() < 3 && loops_ < 5 && chance(8)) return reuse_row();
    if (iterators_.size() < 3 && loops_ < 6 && chance(iterators_.size() == 1 ? 75 : 40))
      return loop();
    if (chance(18)) {
      return out_.block(fmt::format("if ({})", condition()), [&] {
        body();
        if (!chance(30)) return;
        out_.otherwise();
        assignment();
      });
    }
    if (chance(3)) return out_.line("if ({}) {};", condition(), chance(50) ? "continue" : "break");
    assignment();
  }

  void body() {
    const size_t outer = temporaries_.size();
    if (chance(20)) {
      out_.line("unsigned t{}x = {};", outer, value());
      temporaries_.push_back(fmt::format("t{}x", outer));
    }
    for (int count = chance(65) ? 1 : 2; count > 0; --count) statement();
    if (temporaries_.size() > outer) out_.line("{} += {};", place(), temporaries_.back());
    temporaries_.resize(outer);
  }

  void loop() {
    ++loops_;
    const std::string name(1, "ijk"[iterators_.size()]);
    const auto bound = [&](const std::vector<std::string>& usual) {
      if (iterators_.empty() || !chance(25)) return one_of(usual);
      const std::string outer = one_of(iterators_);
      return fmt::format("{} + {}", outer, number(-1, 1));
    };
    const std::string lower = bound({"0", "0", "1", "-2"});
    const std::string upper = bound({"n", "m", "n - 1", "5"});
    const int step = chance(85) ? 1 : number(2, 3);
    out_.open(
        chance(85)
            ? fmt::format("for (int {0} = {1}; {0} < {2}; {0} += {3})", name, lower, upper, step)
            : fmt::format("for (int {0} = {2}; {0} >= {1}; {0} -= {3})", name, lower, upper, step));
    iterators_.push_back(name);
    body();
    iterators_.pop_back();
    out_.close();
  }

  Random random_;
  codegen::Writer out_;
  std::vector<std::string> iterators_;
  std::vector<std::string> temporaries_ = {"t"};
  int loops_ = 0;
};

}  // namespace

std::string random_program(uint64_t seed) { return Generator(seed).program(); }
std::string random_sweeps(uint64_t seed) { return Generator(seed).sweeps(); }

}  // namespace warptune::test
