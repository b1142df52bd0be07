#include "codegen/polyhedral/scop.hpp"

#include <algorithm>

#include "core/serialize.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

constexpr const char* format_name = "warptune-scop";

}  // namespace

bool Scop::is_program() const {
  return std::ranges::any_of(
      files, [](const SourceFile& file) { return std::ranges::count(file.symbols, "main") > 0; });
}

int64_t Scop::bytes_of(const Type& type) const {
  return type.record == none ? size_of(type.scalar) : records.at(type.record).bytes;
}

std::vector<File> Scop::folder(const std::vector<Edit>& edits) const {
  return map_to_vector(files, [&](const SourceFile& file) {
    std::vector<Edit> all = file.edits;
    if (&file == files.data()) append(all, edits);
    return File{file.name,
                (file.name.ends_with(".c") ? defines : "") + apply_edits(file.text, all)};
  });
}

std::string apply_edits(std::string_view text, std::vector<Edit> edits) {
  std::ranges::stable_sort(edits, {}, &Edit::begin);
  std::string result;
  size_t done = 0;
  for (const Edit& edit : edits) {
    if (edit.begin < done) continue;  // Within text that has been replaced.
    result.append(text.substr(done, edit.begin - done)) += edit.text;
    done = edit.end;
  }
  return result.append(text.substr(done));
}

std::string host_type(Scalar scalar) {
  return scalar == Scalar::boolean ? "_Bool" : c_type(scalar);
}

std::string write_scop(const Scop& scop) {
  const Json content = to_json(scop);
  return Json(Json::Object{{"format", format_name},
                           {"version", Scop::format_version},
                           {"checksum", hash_hex(content.compact())},
                           {"content", content}})
             .compact() +
         "\n";
}

Scop read_scop(std::string_view text, const std::string& path) {
  try {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    const Json json = Json::parse(text);
    if (json["format"].compact() != Json(format_name).compact())
      throw InputError("not a .scop file");
    if (json["version"].integer() > Scop::format_version) {
      throw InputError("it has format version {}, but this warptune reads up to {}",
                       json["version"].integer(), Scop::format_version);
    }
    if (json["checksum"].string() != hash_hex(json["content"].compact())) {
      throw InputError("it has been changed since it was written");
    }
    auto scop = from_json<Scop>(json["content"]);
    for (const SourceFile& file : scop.files) {
      if (file.name.find('/') == std::string::npos) continue;
      throw InputError("the source name '{}' has a folder in it", file.name);
    }
    return scop;
  } catch (const InputError& error) {
    throw InputError("{}: {}; make it again with `warptune extract`", path, error.what());
  }
}

}  // namespace warptune::codegen::polyhedral
