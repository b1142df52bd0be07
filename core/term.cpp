#include "core/term.hpp"

#include <algorithm>
#include <span>

#include "core/error.hpp"
#include "core/expr_syntax.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

int64_t integer_in(const Term& term) {
  return BoundExpr(Expr::literal(term.constant()), {}).integer({});
}

/// Of a list, at all levels.
double count_items(const Term& term) {
  double count = term.expr ? 1 : 0;
  for (const Term& item : term.items) count += std::max(1.0, count_items(item));
  return count;
}

void require_length(double items) {
  if (items > Term::max_items) throw InputError("a list has over {} items", Term::max_items);
}

/// Joins `terms` pairwise, so that a long list gives a shallow expression.
Expr reduce(Op op, std::span<const Term> terms) {
  if (terms.size() == 1) return terms[0].scalar();
  const size_t half = (terms.size() + 1) / 2;
  return Expr::apply(op, {reduce(op, terms.first(half)), reduce(op, terms.subspan(half))});
}

Term range(const std::vector<Term>& arguments) {
  if (arguments.empty() || arguments.size() > 3) throw InputError("range takes 1 to 3 integers");
  std::vector<int64_t> bounds = map_to_vector(arguments, integer_in);
  if (bounds.size() == 1) bounds.insert(bounds.begin(), 0);
  const int64_t step = bounds.size() == 3 ? bounds[2] : 1;
  if (step == 0) throw InputError("the step of a range is zero");
  Term result;
  for (int64_t value = bounds[0]; step > 0 ? value < bounds[1] : value > bounds[1];) {
    result.items.push_back({value});
    require_length(static_cast<double>(result.items.size()));
    if (__builtin_add_overflow(value, step, &value)) break;
  }
  return result;
}

std::optional<Term> call_on_list(const std::string& name, const Term& argument) {
  static const std::map<std::string, std::pair<Op, int>> reductions = {
      {"sum", {Op::add, 0}},
      {"prod", {Op::multiply, 1}},
      {"all", {Op::logical_and, 1}},
      {"any", {Op::logical_or, 0}}};
  if (name == "list" || name == "tuple") return Term{{}, argument.list()};
  if (name == "len") return Term{argument.list().size()};
  const auto found = reductions.find(name);
  if (found == reductions.end()) return std::nullopt;
  const auto [op, neutral] = found->second;
  if (argument.list().empty()) return Term{neutral};
  const Expr result = reduce(op, argument.list());
  return Term{op == Op::add || op == Op::multiply ? result : select(result, 1, 0)};
}

}  // namespace

const Expr& Term::scalar() const {
  if (!expr) throw InputError("a list stands where one value belongs");
  return *expr;
}

const std::vector<Term>& Term::list() const {
  if (expr) throw InputError("'{:.60}' stands where a list belongs", expr->text());
  return items;
}

Value Term::constant() const {
  const std::set<std::string> names = scalar().names();
  if (!names.empty()) throw InputError("this cannot depend on '{}'", *names.begin());
  return scalar().value_at({});
}

Term list_of(const std::vector<Value>& values) {
  return {{}, map_to_vector(values, [](const Value& value) { return Term{Expr::literal(value)}; })};
}

Term call_function(const std::string& name, const std::vector<Term>& arguments) {
  const auto require = [&](size_t count) {
    if (arguments.size() != count)
      throw InputError("{} takes {} argument{}", name, count, count == 1 ? "" : "s");
  };
  if (name == "range") return range(arguments);
  if (auto result = arguments.size() == 1 ? call_on_list(name, arguments[0]) : std::nullopt)
    return *result;
  if (name == "pow" || name == "ceil_div") {
    require(2);
    const Expr& a = arguments[0].scalar();
    const Expr& b = arguments[1].scalar();
    return {name == "pow" ? Expr::apply(Op::power, {a, b})
                          : Expr(0) - Expr::apply(Op::floor_divide, {Expr(0) - a, b})};
  }
  const auto* found = std::ranges::find(syntax::operators, name, &syntax::Operator::spelling);
  if (found == syntax::operators.end() || found->level != syntax::call_level)
    throw InputError("unknown function '{}'", name);
  if (found->op == Op::min || found->op == Op::max) {
    const std::vector<Term>& items = arguments.size() == 1 ? arguments[0].list() : arguments;
    if (items.empty()) throw InputError("{} of nothing", name);
    return {reduce(found->op, items)};
  }
  require(found->op < Op::abs ? 2 : 1);
  return {Expr::apply(found->op, map_to_vector(arguments, std::mem_fn(&Term::scalar)))};
}

Term subscript(const Term& container, const Expr& key) {
  const std::vector<Term>& items = container.list();
  const auto selects = [&](size_t i) {
    if (!container.keys.empty()) return eq(key, container.keys[i]);
    return either(eq(key, i), eq(key, static_cast<int64_t>(i) - std::ssize(items)));
  };
  Term result{Expr::apply(Op::fail, {Expr::literal("no item has the index " + key.text())})};
  const bool known = key.names().empty();
  for (size_t i = items.size(); i-- > 0;) {
    if (!known) {
      result = {select(selects(i), items[i].scalar(), result.scalar())};
    } else if (truth(Term{selects(i)}.constant())) {
      return items[i];
    }
  }
  return result;
}

Term apply_infix(Op op, const Term& a, const Term& b) {
  if (op == Op::add && !a.expr && !b.expr) {
    require_length(count_items(a) + count_items(b));
    Term joined{{}, a.items};
    append(joined.items, b.items);
    return joined;
  }
  if (op == Op::multiply && a.expr.has_value() != b.expr.has_value()) {
    const Term& list = a.expr ? b : a;
    const int64_t times = list.items.empty() ? 0 : integer_in(a.expr ? a : b);
    require_length(count_items(list) * static_cast<double>(times));
    Term repeated;
    for (int64_t i = 0; i < times; ++i) append(repeated.items, list.items);
    return repeated;
  }
  return {Expr::apply(op, {a.scalar(), b.scalar()})};
}

Expr membership(const Expr& item, const Term& container) {
  const auto members = container.keys.empty()
                           ? map_to_vector(container.list(), std::mem_fn(&Term::scalar))
                           : container.keys;
  const auto tests = map_to_vector(members, [&](const Expr& m) { return Term{eq(item, m)}; });
  return tests.empty() ? 0 : reduce(Op::logical_or, tests);
}

}  // namespace warptune
