// Liveness of scalars, and their privatisation. This is what frees loops from the false
// dependences of a reused temporary.

#include <algorithm>
#include <map>
#include <ranges>

#include "codegen/polyhedral/normalise.hpp"
#include "codegen/polyhedral/tree.hpp"

namespace warptune::codegen::polyhedral {
namespace {

/// What is live where each jump lands. A `break` has the key `none`.
using Targets = std::map<int64_t, VariableSet>;

VariableSet united(VariableSet a, const VariableSet& b) {
  a.insert(b.begin(), b.end());
  return a;
}

Targets with_target(Targets targets, int64_t label, const VariableSet& live) {
  targets[label] = live;
  return targets;
}

bool overwrites_scalar(const Node& node) {
  return node.kind == Kind::assign && node.text.empty() && is_scalar_access(node.children[0]);
}

VariableSet live_before(const Node& node, VariableSet live, const Targets& targets);

/// One pass is enough: a second round through a loop reads nothing that the first does not.
VariableSet live_at_test(const Node& loop, const VariableSet& after, const Targets& targets) {
  const bool counted = loop.kind == Kind::for_;
  const VariableSet leaving = united(after, variables_in(loop.children[counted ? 1 : 0]));
  const VariableSet stepping = counted ? live_before(loop.children[2], leaving, targets) : leaving;
  return united(leaving,
                live_before(loop.children.back(), stepping, with_target(targets, none, after)));
}

VariableSet live_before(const Node& node, VariableSet live, const Targets& targets) {
  const std::vector<Node>& parts = node.children;
  switch (node.kind) {
    case Kind::declare: live.erase(node.value); return live;
    case Kind::break_: return targets.at(none);
    case Kind::leave: return targets.at(node.value);
    case Kind::label: return live_before(parts[0], live, with_target(targets, node.value, live));
    case Kind::for_: return live_before(parts[0], live_at_test(node, live, targets), targets);
    case Kind::while_:
    case Kind::do_: return live_at_test(node, live, targets);
    case Kind::switch_: {
      for (const auto& target : targets) live = united(live, target.second);
      return united(live, variables_in(node));
    }
    case Kind::if_:
      return united(
          united(live_before(parts[1], live, targets), live_before(parts[2], live, targets)),
          variables_in(parts[0]));
    case Kind::block:
      for (const Node& part : parts | std::views::reverse) live = live_before(part, live, targets);
      return live;
    default:
      if (!overwrites_scalar(node)) return united(live, variables_in(node));
      live.erase(parts[0].value);
      return live_before(parts[1], live, targets);
  }
}

class Localiser {
 public:
  explicit Localiser(Region& region) : region_(region) {}

  void run() {
    VariableSet needed_later;
    for (size_t i = 0; i < region_.variables.size(); ++i) {
      if (region_.variables[i].read_later) needed_later.insert(static_cast<int64_t>(i));
    }
    visit(region_.body, needed_later, {});
    localise_in(region_.body, needed_later, {});
  }

 private:
  void visit(Node& node, VariableSet live, const Targets& targets) {
    std::vector<Node>& parts = node.children;
    if (node.kind == Kind::block) {
      for (Node& part : parts | std::views::reverse) {
        const VariableSet after = std::exchange(live, live_before(part, live, targets));
        visit(part, after, targets);
      }
    } else if (node.kind == Kind::if_) {
      visit(parts[1], live, targets);
      visit(parts[2], live, targets);
    } else if (node.kind == Kind::label) {
      visit(parts[0], live, with_target(targets, node.value, live));
    } else if (is_loop(node)) {
      visit_loop(node, live, targets);
    }
  }

  void visit_loop(Node& loop, const VariableSet& after, const Targets& targets) {
    VariableSet at_end = live_at_test(loop, after, targets);
    if (loop.kind == Kind::for_) at_end = live_before(loop.children[2], at_end, targets);
    const Targets inner = with_target(targets, none, after);
    visit(loop.children.back(), at_end, inner);
    localise_in(loop.children.back(), at_end, inner);

    Node& first = loop.children[0];
    if (loop.kind != Kind::for_ || !overwrites_scalar(first)) return;
    const int64_t counter = first.children[0].value;
    if (leaving(loop, after, targets).contains(counter)) return keep_counter_aside(loop, counter);
    // The first value may be computed from the variable's old one.
    const Node start = first.children[1];
    loop.value = split_off(loop, counter);
    first.children[1] = start;
  }

  /// Gives a loop its own iterator although its counter is read afterwards.
  void keep_counter_aside(Node& loop, int64_t counter) {
    Node original = loop;
    original.value = counter;
    const VariableSet changed = variables_written(loop.children[3]);
    const Node& start = loop.children[0].children[1];
    if (!constant_step(original) || changed.contains(counter) || has_effects(start) ||
        variables_in(start).contains(counter) || has_effects(loop.children[1])) {
      return;
    }
    original.value = none;
    loop.value = split_off(loop, counter);
    VariableSet header = variables_in(original.children[1]);
    header.merge(variables_in(original.children[0]));
    if (!leaves_loop(loop.children[3]) && !intersects(header, changed)) {
      // The count does not depend on the body, so an empty loop can take it.
      original.children[3].children.clear();
      loop = make_block({loop, original}, loop.line);
      return;
    }
    std::vector<Node>& body = loop.children[3].children;
    body.push_back(original.children[2]);
    body.back().line = loop.line;
    loop = make_block({original.children[0], loop}, loop.line);
  }

  /// What is live at any exit of `node`.
  static VariableSet leaving(const Node& node, VariableSet after, const Targets& targets) {
    if (!leaves_loop(node)) return after;
    for (const auto& target : targets) after = united(after, target.second);
    return after;
  }

  void localise_in(Node& body, const VariableSet& after, const Targets& targets) {
    VariableSet excluded = united(live_before(body, after, targets), leaving(body, after, targets));
    walk(body, [&](const Node& part) {
      if (part.kind == Kind::declare || part.kind == Kind::for_) excluded.insert(part.value);
    });
    for (const int64_t variable : variables_written(body)) {
      if (excluded.contains(variable) || !region_.variables[variable].extents.empty()) continue;
      const Node declaration{Kind::declare, {}, {}, "", split_off(body, variable), body.line};
      body.children.insert(body.children.begin(), declaration);
    }
  }

  /// Makes the uses of `variable` in `scope` those of a new local.
  int64_t split_off(Node& scope, int64_t variable) {
    const int64_t fresh = std::ssize(region_.variables);
    const Variable original = region_.variables[variable];
    region_.variables.push_back({original.name, original.type});
    const auto rename = [&](Node& part) {
      if (part.kind == Kind::access && part.value == variable) part.value = fresh;
    };
    walk(scope, [&](Node& part) {
      rename(part);
      if (part.kind != Kind::declare) return;
      for (Node& extent : region_.variables[part.value].extents) walk(extent, rename);
    });
    return fresh;
  }

  Region& region_;
};

}  // namespace

void localise_scalars(Region& region) { Localiser(region).run(); }

}  // namespace warptune::codegen::polyhedral
