// The functions that a user's program calls.

#include "codegen/sortnet/interface.hpp"

#include <algorithm>
#include <span>

#include "codegen/dialect.hpp"
#include "codegen/host/launcher.hpp"
#include "codegen/sortnet/sort.hpp"
#include "codegen/writer.hpp"
#include "core/text.hpp"

namespace warptune::codegen::sortnet {
namespace {

constexpr int64_t scratch_alignment = 256;

std::vector<Buffer> with_role(std::vector<Buffer> buffers, bool scratch) {
  std::erase_if(buffers,
                [&](const Buffer& buffer) { return (buffer.role == Role::scratch) != scratch; });
  return buffers;
}

std::vector<std::string> names_of(const std::vector<Buffer>& buffers) {
  return map_to_vector(buffers, std::mem_fn(&Buffer::name));
}

/// One generated variant, with the parts of a call of it.
class Variant {
 public:
  Variant(const SortKind& kind, const Config& config, Language language,
          const LengthRange& lengths = {})
      : kind_(kind), module_(generate_sort(kind, config, language, lengths)) {}

  const Module& module() const { return module_; }
  std::vector<Buffer> scratch() const { return with_role(module_.buffers, true); }

  std::string source() const {
    return host_source(module_, {{"wt_sort",
                                  names_of(module_.buffers),
                                  {},
                                  size_names(kind_),
                                  module_.plan,
                                  module_.narrow}});
  }

  /// The user's buffers, each declared by `declare`, and then the sizes.
  std::string parameters(const std::function<std::string(const Buffer&)>& declare) const {
    return join(map_to_vector(with_role(module_.buffers, false), declare)) + ",\n    " +
           size_parameters();
  }

  std::string size_parameters() const {
    return kind_.extent == Extent::array ? "long long n"
                                         : "long long rows, long long " + size_names(kind_)[1];
  }

  /// Declares `rows` if the caller does not give it, and returns `error` for impossible sizes.
  void check_sizes(Writer& out, const std::string& error) const {
    if (kind_.extent == Extent::array) out.text("const long long rows = 1;");
    const std::string length = size_names(kind_)[1];
    out.line("if (rows < 0 || {0} < 0 || rows > {1} || {0} > {1}{2}) return {3};", length, max_keys,
             kind_.extent == Extent::rows ? fmt::format(" || rows * n > {}", max_keys) : "", error);
  }

  std::string call(const std::string& first, const std::string& cast = "") const {
    const auto buffers =
        map_to_vector(module_.buffers, [&](const Buffer& buffer) { return cast + buffer.name; });
    return fmt::format("wt_sort({}, {}, {})", first, join(buffers), join(size_names(kind_)));
  }

  /// Names where each scratch buffer starts, and `needed` for the end of the last.
  void lay_out_scratch(Writer& out) const {
    out.text("size_t needed = 0;");
    for (const Buffer& buffer : scratch()) {
      out.line("const size_t {}_at = (needed + {}) / {} * {};", buffer.name, scratch_alignment - 1,
               scratch_alignment, scratch_alignment);
      out.line("needed = {0}_at + (size_t)({1});", buffer.name, c_text(buffer.bytes));
    }
  }

 private:
  const SortKind& kind_;
  Module module_;
};

std::string offsets_check(const SortKind& kind, const std::string& name) {
  if (kind.extent != Extent::ragged) return "";
  return replace_all(runtime_text("check_offsets.inc"), "NAME", name);
}

std::string typed_pointer(const SortKind& kind, const Buffer& buffer) {
  const Scalar type = buffer.name == "offsets"          ? Scalar::i32
                      : buffer.name.starts_with("keys") ? kind.key
                                                        : kind.value;
  const std::string element =
      is_real(type) ? c_type(type)
                    : fmt::format("{}int{}_t", is_unsigned(type) ? "u" : "", 8 * size_of(type));
  return fmt::format("{}{} *{}", buffer.role == Role::input ? "const " : "", element, buffer.name);
}

void print_cuda_call(Writer& out, const Variant& variant, const std::string& space) {
  variant.lay_out_scratch(out);
  out.block("if (temporary == nullptr)",
            [&] { out.text("temporary_bytes = needed > 0 ? needed : 1;\nreturn cudaSuccess;"); });
  out.text("if (temporary_bytes < needed) return cudaErrorInvalidValue;");
  for (const Buffer& buffer : variant.scratch())
    out.line("char *const {0} = (char *)temporary + {0}_at;", buffer.name);
  out.line("return {}::{};", space, variant.call("stream", "(void *)"));
}

std::vector<File> cuda_files(const SortKind& kind, const std::vector<RangeConfig>& ranges,
                             const std::string& name) {
  std::vector<Variant> variants;
  for (const RangeConfig& range : ranges) {
    int64_t least = 0;
    for (const RangeConfig& earlier : std::span(ranges).first(variants.size())) {
      if (earlier.max_total >= range.max_total) least = std::max(least, earlier.longest + 1);
    }
    variants.emplace_back(kind, range.config, Language::cuda, LengthRange{least, range.longest});
  }
  const auto space = [&](size_t i) { return fmt::format("{}_variant{}", name, i); };
  Writer out;
  out.text("#pragma once\n\n#include <stddef.h>\n#include <stdint.h>");
  for (size_t i = 0; i < variants.size(); ++i)
    out.line("\nnamespace {0} {{\n\n{1}\n}}  // namespace {0}", space(i), variants[i].source());
  out.blank();
  out.text(offsets_check(kind, name));
  out.text(
      comment("With a null `temporary`, only sets `temporary_bytes`. Otherwise enqueues the sort "
              "on `stream`. It never waits "
              "for the device, and can be captured in a graph. All pointers are the device's."));
  const std::string head = fmt::format(
      "cudaError_t {}(void *temporary, size_t &temporary_bytes,\n    {}, cudaStream_t stream", name,
      variants[0].parameters([&](const Buffer& buffer) { return typed_pointer(kind, buffer); }));
  out.block("static inline " + head + " = 0)", [&] {
    variants[0].check_sizes(out, "cudaErrorInvalidValue");
    const std::string length =
        kind.extent == Extent::ragged ? "total / (rows > 0 ? rows : 1)" : "n";
    for (size_t i = 0; i + 1 < variants.size(); ++i) {
      const std::string few = ranges[i].max_total < max_keys
                                  ? fmt::format(" && rows * n <= {}", ranges[i].max_total)
                                  : "";
      out.block(fmt::format("if ({} <= {}{})", length, ranges[i].longest, few),
                [&] { print_cuda_call(out, variants[i], space(i)); });
    }
    print_cuda_call(out, variants.back(), space(variants.size() - 1));
  });
  const std::string instance = fmt::format(
      "{}#include \"{}.cuh\"\n\nextern \"C\" {{\nextern const decltype(&{}) {}_entry;\n"
      "const decltype(&{}) {}_entry = &{};\n}}\n",
      comment(
          "Instantiates the sort's kernels, and lets other files reach them through a pointer."),
      name, name, name, name, name, name);
  return {{name + ".cuh", out.str()}, {name + ".cu", instance}};
}

void print_opencl_body(Writer& out, const Variant& variant) {
  variant.check_sizes(out, "CL_INVALID_VALUE");
  out.text(
      "cl_context context;\ncl_int error = clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof "
      "context, &context, NULL);");
  for (const Buffer& buffer : variant.scratch()) {
    out.line(
        "cl_mem {0} = error ? NULL : clCreateBuffer(context, CL_MEM_READ_WRITE, "
        "(size_t)index_max({1}, 1), NULL, &error);",
        buffer.name, c_text(buffer.bytes));
  }
  out.line("if (error == CL_SUCCESS) error = {};", variant.call("queue, programs"));
  for (const Buffer& buffer : variant.scratch())
    out.line("if ({0}) clReleaseMemObject({0});", buffer.name);
  out.text("return error;");
}

void print_vulkan_body(Writer& out, const Variant& variant) {
  variant.check_sizes(out, "VK_ERROR_UNKNOWN");
  variant.lay_out_scratch(out);
  out.block("if (temporary == 0)",
            [&] { out.text("*temporary_bytes = needed > 0 ? needed : 1;\nreturn VK_SUCCESS;"); });
  out.text("if (*temporary_bytes < needed) return VK_ERROR_UNKNOWN;");
  for (const Buffer& buffer : variant.scratch())
    out.line("const VkDeviceAddress {0} = temporary + {0}_at;", buffer.name);
  out.line("return {};", variant.call("commands, pipelines"));
}

std::vector<File> embedded_files(const SortKind& kind, const Config& config,
                                 const std::string& name, Language language) {
  const Variant variant(kind, config, language);
  const bool opencl = language == Language::opencl;
  const std::string buffers = variant.parameters([&](const Buffer& buffer) {
    return (opencl ? "cl_mem " : "VkDeviceAddress ") + buffer.name;
  });
  const std::string head =
      opencl ? fmt::format("cl_int {}(cl_command_queue queue, cl_program programs[2],\n    {})",
                           name, buffers)
             : fmt::format(
                   "VkResult {}(VkCommandBuffer commands, wt_pipelines *pipelines,\n    "
                   "VkDeviceAddress temporary, "
                   "size_t *temporary_bytes,\n    {})",
                   name, buffers);
  Writer source;
  source.text(variant.source());
  source.blank();
  source.block(head, [&] { (opencl ? print_opencl_body : print_vulkan_body)(source, variant); });

  Writer header;
  header.text("#pragma once\n");
  header.text(opencl ? "#include <CL/cl.h>" : runtime_text("vulkan_pipelines.inc"));
  header.text("\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n" + offsets_check(kind, name));
  header.text(comment(opencl ? "Enqueues the sort on an in-order queue. `programs` starts as two "
                               "nulls, and keeps what has been built "
                               "for the queue's context."
                             : "With a `temporary` of zero, only sets `temporary_bytes`. Otherwise "
                               "records the sort."));
  header.text(head + ";\n\n#ifdef __cplusplus\n}\n#endif");
  return {{name + ".h", header.str()},
          {name + ".c", source.str()},
          {name + (opencl ? ".cl" : ".comp"), device_source(variant.module(), IndexWidth::open)}};
}

}  // namespace

std::vector<File> sort_files(const SortKind& kind, const std::vector<RangeConfig>& variants,
                             const std::string& name, Language language) {
  if (language != Language::cuda) return embedded_files(kind, variants[0].config, name, language);
  return cuda_files(kind, variants, name);
}

}  // namespace warptune::codegen::sortnet
