#include "kernels/user/scope.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace warptune::kernels::user {
namespace {

constexpr std::string_view device_prefix = "device.";
constexpr int most_depth = 50;

const Text* find_in(const Named& named, const std::string& name) {
  const auto found = std::ranges::find(named, name, &Named::value_type::first);
  return found == named.end() ? nullptr : &found->second;
}

/// The position of the brace that closes the one at `open`.
size_t closing_brace(const std::string& text, size_t open) {
  int level = 0;
  for (size_t at = open; at < text.size(); ++at) {
    level += text[at] == '{' ? 1 : text[at] == '}' ? -1 : 0;
    if (level == 0) return at;
  }
  throw InputError("a '{{' is never closed; write '{{{{' for the brace itself");
}

}  // namespace

Scope::Scope(const Spec& spec, const Problem& problem, const Properties& device, Config config)
    : spec_(spec), problem_(problem), device_(device), config_(std::move(config)) {}

Scope Scope::with_open_sizes() const {
  Scope open = with(config_);
  open.open_sizes_ = true;
  return open;
}

std::vector<std::string> Scope::names() const {
  std::vector<std::string> all = map_to_vector(spec_.parameters, std::mem_fn(&ParameterSpec::name));
  for (const auto& more :
       {keys_of(problem_.sizes), keys_of(spec_.cases), keys_of(spec_.lets), keys_of(spec_.defines)})
    append(all, more);
  for (const auto& [name, value] : device_) all.push_back(std::string(device_prefix) + name);
  return all;
}

bool Scope::knows(const std::string& name) const { return std::ranges::count(names(), name) > 0; }

Term Scope::work_out(const std::string& key, const Text& text) const {
  const auto [entry, added] = known_.try_emplace(key);
  if (!added && !entry->second) throw InputError("'{}' is defined by itself", key);
  if (!added) return *entry->second;
  if (++depth_ > most_depth)
    throw InputError("names are defined by each other over {} deep", most_depth);
  try {
    entry->second = term(text);
  } catch (const InputError&) {
    known_.erase(entry);
    --depth_;
    throw;
  }
  --depth_;
  return *entry->second;
}

Term Scope::look_up(const std::string& name, bool all_values) const {
  const auto parameter = std::ranges::find(spec_.parameters, name, &ParameterSpec::name);
  if (parameter != spec_.parameters.end()) {
    if (all_values) return list_of(values_of(*parameter));
    return {config_.contains(name) ? Expr::literal(config_.at(name)) : Expr::name(name)};
  }
  if (problem_.sizes.contains(name))
    return {open_sizes_ ? Expr::name(name) : Expr(problem_.sizes.at(name))};
  if (spec_.cases.contains(name)) return {Expr::literal(parse_value(problem_.cases.at(name)))};
  for (const Named* named : {&spec_.lets, &spec_.defines}) {
    if (const Text* text = find_in(*named, name)) return work_out(name, *text);
  }
  if (name.starts_with(device_prefix)) {
    const auto found = device_.find(name.substr(device_prefix.size()));
    if (found != device_.end()) return {found->second};
    throw InputError("unknown name '{}'; this device tells {}", name, join(keys_of(device_)));
  }
  throw InputError("unknown name '{}'{}", name, suggestion(name, names()));
}

Term Scope::term(const Text& text, const std::set<std::string>& free) const {
  return at_place(text.place, [&] {
    return parse_term(text.text, [&](const std::string& name, bool all_values) {
      return free.contains(name) ? Term{Expr::name(name)} : look_up(name, all_values);
    });
  });
}

std::vector<Value> Scope::values_of(const ParameterSpec& parameter) const {
  const Term list = work_out("the list of " + parameter.name, parameter.values);
  return at_place(parameter.values.place, [&] {
    std::vector<Value> values;
    std::set<Value> seen;
    for (const Term& item : list.expr ? std::vector{list} : list.items) {
      const Value value = item.constant();
      if (to_text(value).find_first_of(std::string("\n\r\0", 3)) != std::string::npos)
        throw InputError("a value of '{}' has a line break", parameter.name);
      if (seen.insert(value).second) values.push_back(value);
    }
    if (values.empty()) throw InputError("parameter '{}' has no values", parameter.name);
    return values;
  });
}

Value Scope::value(const Text& text) const {
  const Term parsed = term(text);
  return at_place(text.place, [&] { return parsed.constant(); });
}

double Scope::real(const Text& text) const {
  const Value result = value(text);
  return at_place(text.place, [&] { return real_of(result); });
}

int64_t Scope::count(const Text& text, int64_t least) const {
  const Value result = value(text);
  return at_place(text.place, [&] { return whole_number(result, least); });
}

std::vector<Expr> Scope::items(const Text& text) const {
  const Term parsed = term(text);
  return at_place(text.place, [&] {
    if (!parsed.expr && parsed.items.empty()) throw InputError("the list is empty");
    return parsed.expr ? std::vector{*parsed.expr}
                       : map_to_vector(parsed.items, std::mem_fn(&Term::scalar));
  });
}

Pieces Scope::pieces(const Text& text, const std::map<std::string, std::string>& words) const {
  const std::string& pattern = text.text;
  Pieces result;
  std::string plain;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    const bool doubled = (c == '{' || c == '}') && pattern[at + 1] == c;
    if (c != '{' || doubled) {
      plain += c;
      at += doubled ? 1 : 0;
      continue;
    }
    const size_t end = at_place(text.place, [&] { return closing_brace(pattern, at); });
    const std::string inside = pattern.substr(at + 1, end - at - 1);
    append(result, {Expr::literal(std::exchange(plain, "")),
                    words.contains(inside) ? Expr::literal(words.at(inside))
                                           : items({inside, text.place}).at(0)});
    at = end;
  }
  result.push_back(Expr::literal(plain));
  return result;
}

std::string Scope::expand(const Text& text, const std::map<std::string, std::string>& words) const {
  const Pieces parts = pieces(text, words);
  return at_place(text.place, [&] { return text_of(parts); });
}

std::string text_of(const Pieces& pieces) {
  return join(
      map_to_vector(pieces, [](const Expr& piece) { return spelling(Term{piece}.constant()); }),
      "");
}

}  // namespace warptune::kernels::user
