#include "codegen/polyhedral/reductions.hpp"

#include <algorithm>
#include <map>

namespace warptune::codegen::polyhedral {
namespace {

const std::map<std::string, Combiner>& operators() {
  static const std::map<std::string, Combiner> all = {{"+", Combiner::sum},
                                                      {"*", Combiner::product},
                                                      {"&", Combiner::bit_and},
                                                      {"|", Combiner::bit_or},
                                                      {"^", Combiner::bit_xor}};
  return all;
}

std::optional<Combiner> combiner_of(const std::string& op) {
  const auto found = operators().find(op == "-" ? "+" : op);
  return found == operators().end() ? std::nullopt : std::optional(found->second);
}

/// Finds `place` as a term of a sum, or a factor of a product. Only reals may be converted on the
/// way, since an integer that is would not wrap as the accumulator does.
const Node* find_term(const Node& value, const Node& place, std::optional<Combiner>& combiner) {
  if (same_tree(value, place)) return &value;
  if (value.kind == Kind::cast && is_real(value.type.scalar) &&
      is_real(value.children[0].type.scalar))
    return find_term(value.children[0], place, combiner);
  const std::optional<Combiner> own =
      value.kind == Kind::binary ? combiner_of(value.text) : std::nullopt;
  if (!own || (combiner && combiner != own)) return nullptr;
  combiner = own;
  const Node* left = find_term(value.children[0], place, combiner);
  return left != nullptr || value.text == "-" ? left
                                              : find_term(value.children[1], place, combiner);
}

/// For `place` becoming `candidate` where `test` is `outcome`.
std::optional<Update> extreme(const Node& test, bool outcome, const Node& place,
                              const Node& candidate) {
  if (test.kind != Kind::binary || !is_comparison(test.text) || test.text == "==" ||
      test.text == "!=" || has_effects(test))
    return std::nullopt;
  for (const size_t side : {0, 1}) {
    if (!same_tree(test.children[side], candidate) || !same_tree(test.children[1 - side], place))
      continue;
    const bool takes_less = (test.text.starts_with('<') == (side == 0)) == outcome;
    return Update{takes_less ? Combiner::least : Combiner::greatest,
                  {&place, &test.children[1 - side]}};
  }
  return std::nullopt;
}

std::optional<Update> plain_assignment(const Node& place, const Node& value) {
  const std::vector<Node>& parts = value.children;
  if (value.kind == Kind::select) {
    const size_t kept = same_tree(parts[1], place) ? 1 : 2;
    if (!same_tree(parts[kept], place)) return std::nullopt;
    std::optional<Update> update = extreme(parts[0], kept == 2, place, parts[3 - kept]);
    if (update) update->accesses.push_back(&parts[kept]);
    return update;
  }
  if (value.kind == Kind::call && (value.text == "fmin" || value.text == "fmax")) {
    const auto own =
        std::ranges::find_if(parts, [&](const Node& p) { return same_tree(p, place); });
    if (own == parts.end()) return std::nullopt;
    return Update{value.text == "fmin" ? Combiner::least : Combiner::greatest, {&place, &*own}};
  }
  std::optional<Combiner> combiner;
  const Node* term = find_term(value, place, combiner);
  if (term == nullptr || !combiner) return std::nullopt;
  return Update{*combiner, {&place, term}};
}

const Node& only_statement(const Node& node) {
  return node.kind == Kind::block && node.children.size() == 1 ? only_statement(node.children[0])
                                                               : node;
}

std::optional<Update> as_update(const Node& node) {
  const std::vector<Node>& parts = node.children;
  if (node.kind == Kind::increment) return Update{Combiner::sum, {parts.data()}};
  if (node.kind == Kind::if_ && !has_effects(parts[2]) && !leaves_loop(parts[2])) {
    const Node& then = only_statement(parts[1]);
    if (then.kind != Kind::assign || !then.text.empty()) return std::nullopt;
    return extreme(parts[0], true, then.children[0], then.children[1]);
  }
  if (node.kind != Kind::assign) return std::nullopt;
  if (node.text.empty()) return plain_assignment(parts[0], parts[1]);
  const std::optional<Combiner> combiner = combiner_of(node.text);
  if (!combiner || is_real(parts[0].type.scalar) != is_real(parts[1].type.scalar))
    return std::nullopt;
  return Update{*combiner, {parts.data()}};
}

/// Looks only where the value of an assignment is not used.
void collect(const Node& node, std::vector<Update>& found) {
  if (const std::optional<Update> update = as_update(node)) {
    const Node& place = update->place();
    if (place.kind == Kind::access && place.type.record == none &&
        place.type.scalar >= Scalar::i32 && !has_effects(place))
      found.push_back(*update);
    return;
  }
  if (node.kind < Kind::block) return;
  for (const Node& child : node.children) {
    if (node.kind == Kind::block || child.kind == Kind::block) collect(child, found);
  }
}

}  // namespace

bool Update::has(const Node* access) const { return std::ranges::count(accesses, access) > 0; }

std::vector<Update> updates_in(const Node& code, size_t statement) {
  std::vector<Update> found;
  collect(code, found);
  for (Update& update : found) update.statement = statement;
  return found;
}

Node identity_of(const Update& update) {
  const Scalar type = update.place().type.scalar;
  const auto number = [&](const char* real, int64_t integer) {
    return is_real(type) ? Node{Kind::real, {type}, {}, real} : make_integer(integer, type);
  };
  const bool wide = size_of(type) == 8;
  const int64_t ones = type == Scalar::u32 ? int64_t{UINT32_MAX} : -1;
  const int64_t highest = wide ? INT64_MAX : INT32_MAX;
  switch (update.combiner) {
    case Combiner::product: return number("1", 1);
    case Combiner::least: return number("inf", is_unsigned(type) ? ones : highest);
    case Combiner::greatest: return number("-inf", is_unsigned(type) ? 0 : -highest - 1);
    case Combiner::bit_and: return make_integer(ones, type);
    default: return number("-0", 0);
  }
}

Node combined(const Update& update, const Node& a, const Node& b) {
  const Scalar type = update.place().type.scalar;
  for (const auto& [op, combiner] : operators()) {
    if (combiner == update.combiner) return make_binary(op, a, b, type);
  }
  if (is_real(type))
    return {Kind::call, {type}, {a, b}, update.combiner == Combiner::least ? "fmin" : "fmax"};
  const Node test = make_binary(update.combiner == Combiner::least ? "<" : ">", a, b, Scalar::i32);
  return {Kind::select, {type}, {test, a, b}};
}

}  // namespace warptune::codegen::polyhedral
