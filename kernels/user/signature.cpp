#include "kernels/user/signature.hpp"

#include <algorithm>
#include <span>

#include "core/text.hpp"

namespace warptune::kernels::user {
namespace {

using Tokens = std::span<const std::string>;

bool among(const std::string& token, std::string_view words) {
  return contains(words, " " + token + " ");
}

/// The position of the bracket that closes the one at `open`, or the last position.
size_t closing(Tokens tokens, size_t open) {
  const std::string shut = tokens[open] == "("   ? ")"
                           : tokens[open] == "<" ? ">"
                           : tokens[open] == "[" ? "]"
                                                 : "}";
  int level = 0;
  for (size_t at = open; at < tokens.size(); ++at) {
    level += tokens[at] == tokens[open] ? 1 : tokens[at] == shut ? -1 : 0;
    if (level == 0) return at;
  }
  return tokens.size() - 1;
}

/// What stands between the commas inside the bracket at `open`.
std::vector<Tokens> items_in(Tokens tokens, size_t open) {
  std::vector<Tokens> items;
  const size_t end = closing(tokens, open);
  for (size_t begin = open + 1, at = begin; at <= end && end > open + 1; ++at) {
    if (at < end && among(tokens[at], " ( < [ { ")) at = std::min(closing(tokens, at), end - 1);
    if (at < end && tokens[at] != ",") continue;
    items.push_back(tokens.subspan(begin, at - begin));
    begin = at + 1;
  }
  return items;
}

std::string spelled(Tokens tokens) {
  std::string text;
  for (size_t i = 0; i < tokens.size(); ++i)
    text += (i > 0 && is_word(tokens[i]) && is_word(tokens[i - 1]) ? " " : "") + tokens[i];
  return text;
}

Declaration declaration_in(Tokens tokens) {
  Declaration declaration;
  std::vector<std::string> words;
  for (size_t at = 0; at < tokens.size() && tokens[at] != "="; ++at) {
    const std::string& token = tokens[at];
    if (token == "[" || token == "__attribute__") {
      declaration.pointer = declaration.pointer || token == "[";
      at = closing(tokens, std::min(at + (token == "[" ? 0 : 1), tokens.size() - 1));
    } else if (token == "*") {
      declaration.pointer = true;
    } else if (among(token, " const constant __constant ")) {
      declaration.read_only = declaration.read_only || !declaration.pointer;
    } else if (among(token, " local __local ") && at + 1 < tokens.size()) {
      declaration.local = true;
    } else if (!among(token,
                      " global __global volatile restrict __restrict __restrict__ RESTRICT "
                      "__grid_constant__ struct ( ) ")) {
      words.push_back(token == "class" ? "typename" : token);
    }
  }
  if (words.size() > 1 && is_word(words.back()) && words[words.size() - 2] != "::" &&
      !among(words.back(), " int long char short ")) {
    declaration.name = words.back();
    words.pop_back();
  }
  declaration.type = spelled(words);
  declaration.spelled_type =
      (std::ranges::count(tokens, "struct") > 0 ? "struct " : "") + declaration.type;
  return declaration;
}

/// `head` is what stands before a function's body.
std::optional<Signature> signature_in(Tokens head, const std::string& namespaces) {
  Signature signature;
  std::optional<size_t> list;
  for (size_t at = 0; at < head.size(); ++at) {
    signature.kernel = signature.kernel || among(head[at], " __global__ __kernel kernel ");
    if (head[at] == "<" && at > 0 && head[at - 1] == "template") {
      signature.template_parameters = map_to_vector(items_in(head, at), declaration_in);
      at = closing(head, at);
    } else if (head[at] == "(") {
      if (at > 0 && is_word(head[at - 1]) &&
          !among(head[at - 1], " __attribute__ __launch_bounds__ noexcept "))
        list = at;
      at = closing(head, at);
    }
  }
  if (!list) return std::nullopt;
  signature.name = namespaces + head[*list - 1];
  const std::vector<Tokens> items = items_in(head, *list);
  if (items.size() != 1 || spelled(items[0]) != "void")
    signature.parameters = map_to_vector(items, declaration_in);
  // A directive in the list, or a macro that stands for parameters, leaves it unknown.
  const bool doubtful =
      std::ranges::any_of(head.subspan(*list),
                          [](const std::string& token) { return token[0] == '#'; }) ||
      std::ranges::any_of(signature.parameters,
                          [](const Declaration& d) { return d.name.empty() && !d.pointer; });
  return doubtful ? std::nullopt : std::optional(signature);
}

}  // namespace

Declarations::Declarations(const std::vector<File>& files) {
  for (const File& file : files) scan(tokens_of(file.text));
}

void Declarations::add_alias(const std::vector<std::string>& statement) {
  const Tokens tokens = statement;
  if (tokens.size() < 3) return;
  if (tokens[0] == "define") aliases_.emplace(tokens[1], spelled(tokens.subspan(2)));
  if (tokens[0] == "typedef")
    aliases_.emplace(tokens.back(), spelled(tokens.subspan(1, tokens.size() - 2)));
  if (tokens[0] == "using" && tokens[2] == "=")
    aliases_.emplace(tokens[1], spelled(tokens.subspan(3)));
}

void Declarations::scan(const std::vector<std::string>& tokens) {
  std::vector<std::string> namespaces;
  std::vector<std::string> head;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const std::string& token = tokens[at];
    if (token[0] == '#') {
      add_alias(tokens_of(token.substr(1)));
      if (std::ranges::count(head, "(") > std::ranges::count(head, ")")) head.push_back(token);
      continue;
    }
    if (!among(token, " ; { } ")) {
      head.push_back(token);
      continue;
    }
    const bool space = !head.empty() && head[0] == "namespace";
    if (token == ";") add_alias(head);
    if (token == "}" && !namespaces.empty()) namespaces.pop_back();
    if (token == "{" && (space || (head.size() == 1 && head[0] == "extern"))) {
      namespaces.push_back(space && head.size() > 1 ? spelled(Tokens(head).subspan(1)) + "::" : "");
    } else if (token == "{") {
      if (std::optional<Signature> found = signature_in(head, join(namespaces, "")))
        functions_.push_back(*found);
      at = closing(tokens, at);
    }
    head.clear();
  }
}

const Signature* Declarations::find(const std::string& expression) const {
  const std::string name(trim(expression.substr(0, expression.find('<'))));
  return std::ranges::count(functions_, name, &Signature::name) == 1
             ? &*std::ranges::find(functions_, name, &Signature::name)
             : nullptr;
}

std::optional<std::string> Declarations::alias(const std::string& name) const {
  return aliases_.count(name) == 1 ? std::optional(aliases_.find(name)->second) : std::nullopt;
}

std::vector<std::string> template_arguments(const std::string& expression) {
  const std::vector<std::string> tokens = tokens_of(expression);
  const auto open = std::ranges::find(tokens, "<");
  return open == tokens.end() ? std::vector<std::string>{}
                              : map_to_vector(items_in(tokens, open - tokens.begin()), spelled);
}

}  // namespace warptune::kernels::user
