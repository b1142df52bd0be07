// Slices a region down to what decides the subscripts of one pointer.

#include <algorithm>

#include "codegen/polyhedral/model.hpp"

namespace warptune::codegen::polyhedral {
namespace {

class Slicer {
 public:
  explicit Slicer(int64_t target) : target_(target) {}

  /// What a slice reads must be computed in it too, so it grows until it stays the same.
  Node slice(const Node& body) {
    while (true) {
      Node result = statement(body);
      VariableSet read = variables_in(result);
      read.erase(target_);
      if (read == needed_) return result;
      needed_ = read;
    }
  }

  bool reads_target() const { return reads_target_; }

 private:
  static bool is_nothing(const Node& node) {
    return !contains(node, [](const Node& part) {
      return part.kind != Kind::block && part.kind != Kind::empty && part.kind != Kind::declare &&
             part.kind != Kind::case_ && part.kind != Kind::default_ && part.kind != Kind::integer;
    });
  }

  /// A jump matters only if something else does.
  bool matters(const Node& node) const {
    return variables_in(node).contains(target_) || intersects(variables_written(node), needed_);
  }

  Node whole(const Node& expression) {
    reads_target_ = reads_target_ || variables_in(expression).contains(target_);
    return expression;
  }

  /// Statements that note the subscripts in an expression whose value is not needed.
  Node probes(const Node& node) {
    const std::vector<Node>& parts = node.children;
    if (!matters(node)) return make_block({});
    if ((node.kind == Kind::assign || node.kind == Kind::increment) &&
        needed_.contains(root_of(parts[0]).value)) {
      return make_block({whole(node)});
    }
    const bool short_circuit =
        node.kind == Kind::binary && (node.text == "&&" || node.text == "||");
    if ((node.kind == Kind::select || short_circuit) &&
        std::any_of(parts.begin() + 1, parts.end(),
                    [&](const Node& arm) { return matters(arm); })) {
      std::array<Node, 2> arms = {probes(parts[1]),
                                  short_circuit ? make_block({}) : probes(parts[2])};
      if (node.text == "||") std::swap(arms[0], arms[1]);
      return make_block({make_if(whole(parts[0]), arms[0], arms[1], node.line)});
    }
    const bool probed = node.kind == Kind::access && node.value == target_;
    Node all = make_block({});
    if (probed) all.children.push_back({Kind::access, node.type, {whole(parts[0])}, "", target_});
    for (size_t i = probed ? 1 : 0; i < parts.size(); ++i) {
      Node inner = probes(parts[i]);
      for (Node& step : inner.children) all.children.push_back(std::move(step));
    }
    return all;
  }

  Node statement(const Node& node) {
    if (node.kind < Kind::block) return probes(node);
    if (node.kind == Kind::declare) return needed_.contains(node.value) ? node : Node{};
    if (node.kind == Kind::assume) return {};
    const bool is_jump = node.children.empty() || node.kind == Kind::case_;
    if (is_jump) return node;
    if (node.kind != Kind::block && !matters(node) && !leaves_loop(node)) return {};
    Node result = node;
    for (Node& part : result.children) {
      if (node.kind == Kind::block || part.kind == Kind::block) part = statement(part);
    }
    if (node.kind == Kind::if_ && is_nothing(result.children[1]) &&
        is_nothing(result.children[2])) {
      return probes(node.children[0]);
    }
    for (const Node& part : node.children) {
      if (node.kind != Kind::block && part.kind != Kind::block) whole(part);
    }
    std::erase_if(result.children, [&](const Node& part) {
      return node.kind == Kind::block &&
             (part.kind == Kind::empty || (part.kind == Kind::block && part.children.empty()));
    });
    return result;
  }

  int64_t target_;
  VariableSet needed_;
  bool reads_target_ = false;
};

}  // namespace

Node slice_for(const Model& model, const Node& body, int64_t variable, const std::string& remedy) {
  Slicer slicer(variable);
  Node slice = slicer.slice(body);
  const VariableSet changed = variables_written(body);
  const bool possible = !(slicer.reads_target() && changed.contains(variable)) &&
                        std::ranges::none_of(variables_written(slice), [&](int64_t written) {
                          const Variable& other = model.nest.variable(written);
                          return other.storage != Storage::local && !other.extents.empty();
                        });
  const std::string& name = model.nest.variable(variable).name;
  if (!possible) {
    model.refuse(model.nest.region->line,
                 "the pointer '" + name +
                     "', since how much of it is used depends on what the region writes",
                 remedy);
  }
  return slice;
}

}  // namespace warptune::codegen::polyhedral
