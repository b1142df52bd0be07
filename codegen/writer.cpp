#include "codegen/writer.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"

namespace warptune::codegen {

void Writer::text(std::string_view text) {
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    if (end > 0) text_.append(2 * depth_, ' ');
    text_.append(text.substr(0, end)) += '\n';
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

void Writer::open(std::string_view head) {
  line("{}{}{{", head, head.empty() ? "" : " ");
  ++depth_;
}

void Writer::otherwise() {
  --depth_;
  open("} else");
}

void Writer::close(std::string_view tail) {
  --depth_;
  line("}}{}", tail);
}

std::string comment(std::string_view text) {
  constexpr size_t width = 100;
  std::string result;
  for (std::string paragraph : split(text, '\n')) {
    std::ranges::replace_if(
        paragraph, [](unsigned char c) { return c < ' ' || c == '\\' || c == '?'; }, '_');
    std::string line = "//";
    for (const std::string& word : split(paragraph, ' ')) {
      if (line.size() + 1 + word.size() > width) result += std::exchange(line, "//") + "\n";
      line += " " + word;
    }
    result += line + "\n";
  }
  return result;
}

std::string string_literal(std::string_view text) {
  std::string result = "\"";
  for (size_t i = 0; i < text.size(); ++i) {
    const auto c = static_cast<unsigned char>(text[i]);
    if (c == '\n') {
      result += i + 1 < text.size() ? "\\n\"\n\"" : "\\n";
    } else if (c < ' ') {
      result += fmt::format("\\{:03o}", c);
    } else {
      if (c == '"' || c == '\\' || (c == '?' && result.back() == '?')) result += '\\';
      result += text[i];
    }
  }
  return result + "\"";
}

}  // namespace warptune::codegen
