#include "codegen/polyhedral/frontend/directives.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/text.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

/// For each macro, the tokens of all its definitions.
using Macros = std::map<std::string, std::vector<Token>>;

std::vector<Span> skipped_spans(CXTranslationUnit unit, CXFile file) {
  CXSourceRangeList* list = clang_getSkippedRanges(unit, file);
  std::vector<Span> spans =
      map_to_vector(std::span(list->ranges, list->count), [](CXSourceRange range) {
        return Span{position_of(clang_getRangeStart(range)).offset,
                    position_of(clang_getRangeEnd(range)).offset};
      });
  clang_disposeSourceRangeList(list);
  return spans;
}

/// The index after the line that starts at token `first`, which backslashes may continue.
size_t end_of_line(const ScannedFile& file, size_t first) {
  size_t end = first + 1;
  for (; end < file.tokens.size(); ++end) {
    const size_t from = file.tokens[end - 1].span.end;
    const std::string gap =
        replace_all(file.text.substr(from, file.tokens[end].span.begin - from), "\r\n", "\n");
    if (replace_all(gap, "\\\n", "").find_first_of("\r\n") != std::string::npos) break;
  }
  return end;
}

/// The names and the punctuation within a string literal.
std::vector<Token> words_in(std::string_view literal) {
  std::vector<Token> words;
  bool in_name = false;
  for (const char c : literal) {
    const bool is_letter = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
    if (is_letter && in_name) {
      words.back().text += c;
    } else if (c != ' ' && c != '"') {
      words.push_back({std::string(1, c)});
    }
    in_name = is_letter;
  }
  return words;
}

/// A rough expansion: each macro is followed by its definitions, and arguments stay where they are.
void expand(std::span<const Token> tokens, const Macros& macros, std::set<std::string>& seen,
            std::vector<Token>& words) {
  for (const Token& token : tokens) {
    const auto macro = macros.find(token.text);
    if (token.text.starts_with('"')) {
      append(words, words_in(token.text));
    } else {
      words.push_back({token.text});
    }
    if (macro != macros.end() && seen.insert(token.text).second)
      expand(macro->second, macros, seen, words);
  }
}

/// The words of the pragma that `tokens` stand for, or none.
std::vector<Token> pragma_in(std::span<const Token> tokens, const Macros& macros) {
  std::set<std::string> seen;
  std::vector<Token> words;
  expand(tokens, macros, seen, words);
  if (std::ranges::count(words, "_Pragma", &Token::text) == 0) return {};
  const auto family = std::ranges::find_if(words, [](const Token& word) {
    return word.text == "omp" || word.text == "GCC" || word.text == "clang" || word.text == "acc";
  });
  words.erase(words.begin(), family);
  words.insert(words.begin(), {"pragma"});
  return words;
}

std::vector<Directive> directives_in(const ScannedFile& file, const Macros& macros) {
  const std::vector<Token>& tokens = file.tokens;
  std::vector<Directive> found;
  size_t settled = 0;
  for (size_t i = 0; i < tokens.size();) {
    const auto from = [&](size_t first, size_t end) {
      return std::span(tokens).subspan(first, end - first);
    };
    size_t end = i + 1;
    std::vector<Token> words;
    const bool is_line = tokens[i].text == "#";
    if (is_line) {
      end = end_of_line(file, i);
      std::ranges::copy(from(i + 1, end), std::back_inserter(words));
    } else if ((tokens[i].text == "_Pragma" || macros.contains(tokens[i].text)) &&
               !pragma_in(from(i, end), macros).empty()) {
      end = after_parentheses(tokens, end);
      words = pragma_in(from(i, end), macros);
    }
    if (is_line || !words.empty()) {
      found.push_back({words,
                       {tokens[i].span.begin, tokens[end - 1].span.end},
                       tokens[i].line,
                       file.text.size()});
    } else {
      for (; settled < found.size(); ++settled) found[settled].next = tokens[i].span.begin;
    }
    i = end;
  }
  return found;
}

std::vector<CXFile> own_files(CXTranslationUnit unit) {
  std::vector<CXFile> all;
  clang_getInclusions(
      unit,
      [](CXFile file, CXSourceLocation*, unsigned, CXClientData data) {
        static_cast<std::vector<CXFile>*>(data)->push_back(file);
      },
      &all);
  std::vector<CXFile> own;
  for (CXFile file : all) {
    const auto is_same = [&](CXFile other) { return clang_File_isEqual(file, other) != 0; };
    if (clang_Location_isInSystemHeader(clang_getLocationForOffset(unit, file, 0)) == 0 &&
        std::ranges::none_of(own, is_same))
      own.push_back(file);
  }
  return own;
}

}  // namespace

size_t after_parentheses(const std::vector<Token>& tokens, size_t open) {
  if (open >= tokens.size() || tokens[open].text != "(") return open;
  int64_t depth = 0;
  for (size_t i = open; i < tokens.size(); ++i) {
    if (tokens[i].text == "(") ++depth;
    if (tokens[i].text == ")" && --depth == 0) return i + 1;
  }
  return tokens.size();
}

bool ScannedFile::skips(size_t offset) const {
  return std::ranges::any_of(skipped, [&](const Span& span) { return span.holds(offset); });
}

bool ScannedFile::is_balanced(Span span) const {
  int64_t depth = 0;
  for (const Directive& directive : directives) {
    if (!span.holds(directive.span.begin)) continue;
    if (depth == 0 && (directive.continues_group() || directive.closes_group())) return false;
    if (directive.opens_group()) ++depth;
    if (directive.closes_group()) --depth;
  }
  return depth == 0;
}

std::vector<ScannedFile> scan_files(CXTranslationUnit unit) {
  std::vector<ScannedFile> files;
  Macros macros;
  for (CXFile file : own_files(unit)) {
    size_t size = 0;
    const char* text = clang_getFileContents(unit, file, &size);
    const CXSourceRange all =
        clang_getRange(clang_getLocationForOffset(unit, file, 0),
                       clang_getLocationForOffset(unit, file, static_cast<unsigned>(size)));
    files.push_back({file, {text, size}, tokens_of(unit, all), {}, skipped_spans(unit, file)});
    for (const Directive& directive : directives_in(files.back(), {})) {
      if (directive.word(0) != "define" || directive.words.size() < 2) continue;
      std::vector<Token>& body = macros[directive.word(1)];
      body.insert(body.end(), directive.words.begin() + 2, directive.words.end());
    }
  }
  for (ScannedFile& file : files) file.directives = directives_in(file, macros);
  return files;
}

}  // namespace warptune::codegen::polyhedral::frontend
