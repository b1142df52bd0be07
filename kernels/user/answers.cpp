#include "kernels/user/answers.hpp"

#include <algorithm>
#include <cstring>

#include "core/text.hpp"
#include "kernels/user/contents.hpp"

namespace warptune::kernels::user {
namespace {

using Bytes = std::shared_ptr<Mapping>;

/// As a number of any type this is far from what a buffer usually starts with.
constexpr char other_start = 0x55;

double usual_tolerance(Scalar type) {
  static const std::map<Scalar, double> tolerances = {{Scalar::f64, 1e-10},  {Scalar::f32, 1e-4},
                                                      {Scalar::f16, 1e-2},   {Scalar::bf16, 4e-2},
                                                      {Scalar::e4m3, 0.125}, {Scalar::e5m2, 0.25}};
  return is_real(type) ? tolerances.at(type) : 0;
}

/// Reads `first:last` as Python would.
Slice slice_of(const Text& text, int64_t length, const Scope& scope) {
  const size_t colon = text.text.find(':');
  const auto bound = [&](const std::string& part, int64_t otherwise) {
    const int64_t value = trim(part).empty() ? otherwise : scope.count({part, text.place}, -length);
    return std::min(length, value < 0 ? value + length : value);
  };
  const int64_t first = bound(text.text.substr(0, colon), 0);
  const int64_t last = colon == std::string::npos ? std::min(length, first + 1)
                                                  : bound(text.text.substr(colon + 1), length);
  if (first >= last)
    throw InputError("{}: the region '{}' is empty, so nothing would be checked", text.place,
                     text.text);
  return {length, first, last};
}

std::vector<Slice> region_of(const Operand& operand, const Scope& scope) {
  const std::vector<Text>& region = operand.spec->region;
  if (!region.empty() && region.size() != operand.shape.size())
    throw InputError("{}: the region has {} axes, but the shape has {}", region[0].place,
                     region.size(), operand.shape.size());
  std::vector<Slice> slices;
  for (size_t axis = 0; axis < region.size(); ++axis)
    slices.push_back(slice_of(region[axis], operand.shape[axis], scope));
  return slices;
}

[[noreturn]] void throw_lacks_region(const Operand& operand) {
  throw InputError(
      "{}: the length of '{}' depends on the config, so say in `region` what to compare, or make "
      "it scratch",
      operand.spec->place, operand.name());
}

std::optional<double> tolerance_in(const Text& text, const Scope& scope) {
  if (text.empty()) return std::nullopt;
  const double value = scope.real(text);
  if (value < 0) throw InputError("{}: a tolerance cannot be negative", text.place);
  return value;
}

/// One buffer on its way into the dataset.
struct Draft {
  const Operand& operand;
  Role role;
  Bytes initial;
  Bytes expected;

  const ArgumentSpec& spec() const { return *operand.spec; }
  Bytes fresh() const { return std::make_shared<Mapping>(initial->bytes().size()); }
  bool unchanged() const { return std::ranges::equal(initial->bytes(), expected->bytes()); }
};

BufferData describe(const Draft& draft, const Scope& scope) {
  const Operand& operand = draft.operand;
  BufferData data{draft.initial->path(), "", operand.element.bytes};
  if (!draft.expected || !draft.spec().checked) return data;
  data.expected = draft.expected->path();
  data.fields = operand.element.fields();
  const bool own = !draft.spec().tolerance.empty();
  const Tolerance& tolerance = own ? draft.spec().tolerance : scope.spec().tolerance;
  const auto given = [&](const Text& text) { return tolerance_in(text, scope); };
  // What is said of all outputs is not meant for integers.
  if (own || std::ranges::any_of(data.fields, is_real, &Field::type))
    std::tie(data.norm, data.total) = std::pair(given(tolerance.norm), given(tolerance.total));
  for (Field& field : data.fields) {
    if (tolerance.empty() || (!own && !is_real(field.type))) {
      field.tolerance = usual_tolerance(field.type);
      if (is_real(field.type))
        field.floor = typical_magnitude(field, operand.element.bytes, draft.expected->bytes());
      continue;
    }
    field.tolerance = given(tolerance.relative).value_or(0);
    field.absolute = given(tolerance.absolute).value_or(tolerance.relative.empty() ? 1e300 : 0);
  }
  if (draft.spec().region.empty() && operand.shape_varies) throw_lacks_region(operand);
  data.region = region_of(operand, scope);
  return data;
}

/// Scratch and local memory have no contents to start from, and no answer.
bool has_data(const Operand& operand) {
  return operand.buffer && operand.role != Role::scratch && operand.spec->memory != Memory::local;
}

class Maker {
 public:
  Maker(const Scope& scope, const std::vector<Operand>& operands, std::string id,
        const Notify& notify)
      : scope_(scope), id_(std::move(id)), notify_(notify) {
    double bytes = 0;
    for (const Operand& operand : operands) {
      if (operand.buffer && operand.role != Role::scratch)
        bytes += static_cast<double>(operand.bytes()) * (operand.role == Role::input ? 1 : 4);
    }
    require_host_memory(bytes, "the arguments and their answers");
    for (const Operand& operand : operands) {
      if (!has_data(operand)) continue;
      Draft& draft = drafts_.emplace_back(
          Draft{operand, operand.role.value_or(Role::inout),
                std::make_shared<Mapping>(static_cast<size_t>(operand.bytes()))});
      if (draft.role != Role::output || !draft.spec().contents.empty())
        fill(draft.initial->bytes(), operand.element, draft.spec().contents, operand.name(), scope);
    }
  }

  void ask(const Oracle& oracle) {
    for (Draft& draft : drafts_) {
      if (draft.role != Role::input) draft.expected = draft.fresh();
    }
    run(oracle, drafts_, "first");
    std::vector<Draft> again;
    bool doubts = false;
    for (Draft& draft : drafts_) {
      if (!draft.operand.role && draft.unchanged() && draft.spec().checked) {
        draft.role = Role::input;
        draft.expected.reset();
      }
      Draft& other = again.emplace_back(draft);
      if (draft.expected) other.expected = draft.fresh();
      if (!may_be_output(draft)) continue;
      std::ranges::fill((other.initial = draft.fresh())->bytes(), other_start);
      doubts = true;
    }
    if (doubts && !ran(oracle, again)) again.clear();
    for (size_t i = 0; i < drafts_.size(); ++i) {
      if (may_be_output(drafts_[i]))
        settle_output(drafts_[i], again.empty() ? nullptr : again[i].expected.get());
    }
  }

  void read_answers() {
    for (Draft& draft : drafts_) {
      if (draft.spec().answer.empty()) continue;
      fill((draft.expected = draft.fresh())->bytes(), draft.operand.element, draft.spec().answer,
           draft.operand.name(), scope_);
      poisoned_.erase(draft.operand.name());
    }
  }

  Answers finish() {
    Answers answers{{id_}};
    bool telling = false;
    for (const Draft& draft : drafts_) {
      const std::string& name = draft.operand.name();
      BufferData& data = answers.dataset.buffers[name] = describe(draft, scope_);
      data.poisoned = poisoned_.contains(name);
      answers.roles[name] = draft.role;
      append(answers.dataset.storage, {draft.initial, draft.expected});
      if (!data.expected.empty()) telling = is_telling(draft, data) || telling;
    }
    const Spec& spec = scope_.spec();
    if (!telling && !spec.unchecked && spec.checker.empty()) {
      throw InputError(
          "{}: no buffer that is checked changes to numbers, so a kernel that does nothing would "
          "pass. "
          "Look at the inputs and the roles, or set check = false",
          spec.path.string());
    }
    return answers;
  }

 private:
  static bool may_be_output(const Draft& draft) {
    return draft.expected && draft.operand.role != Role::inout;
  }

  static void run(const Oracle& oracle, const std::vector<Draft>& drafts, const std::string& id) {
    Dataset dataset{id};
    Roles roles;
    for (const Draft& draft : drafts) {
      dataset.buffers[draft.operand.name()] = {
          .initial = draft.initial->path(),
          .expected = draft.expected ? draft.expected->path() : "",
          .poisoned = true};
      roles[draft.operand.name()] = draft.role == Role::input ? Role::input : Role::output;
    }
    oracle(dataset, roles);
  }

  /// A reference that reads indices from such a buffer may fail on its other contents.
  static bool ran(const Oracle& oracle, const std::vector<Draft>& drafts) {
    try {
      run(oracle, drafts, "second");
      return true;
    } catch (const InputError&) {
      return false;
    }
  }

  /// Compares the results from two starts. What the reference writes is poisoned for each variant,
  /// and what it leaves must be left. If its results follow the start, it reads the buffer.
  void settle_output(Draft& draft, const Mapping* second) {
    const std::span<char> start = draft.initial->bytes();
    const std::span<char> answer = draft.expected->bytes();
    const Bytes poison = draft.fresh();
    const std::span<char> image = poison->bytes();
    const std::vector<Field> fields = draft.operand.element.fields();
    for (size_t base = 0; second != nullptr && base < answer.size();
         base += draft.operand.element.bytes) {
      for (const Field& field : fields) {
        const auto [at, width] =
            std::pair(base + field.offset, static_cast<size_t>(size_of(field.type)));
        const std::span<char> other = second->bytes().subspan(at, width);
        const bool left = std::ranges::count(other, other_start) == std::ssize(other) &&
                          std::memcmp(&answer[at], &start[at], width) == 0;
        for (size_t i = at; i < at + width; ++i)
          image[i] = left ? answer[i] : static_cast<char>(~answer[i]);
        if (left) std::memcpy(other.data(), &answer[at], width);
      }
    }
    BufferData layout = describe(draft, scope_);
    if (second != nullptr && find_mismatch(layout, answer, second->bytes()).empty() &&
        (!layout.fields.empty() || draft.operand.role)) {
      draft.role = Role::output;
      draft.initial = poison;
      poisoned_.insert(draft.operand.name());
      return;
    }
    if (draft.role == Role::output)
      notify_(fmt::format(
          "the results depend on what '{}' holds at the start, so it is restored before each run",
          draft.operand.name()));
    draft.role = Role::inout;
  }

  bool is_telling(const Draft& draft, const BufferData& data) const {
    const std::span<char> answer = draft.expected->bytes();
    size_t numbers = 0;
    size_t nans = 0;
    for (const Field& field : data.fields) {
      for (size_t at = 0; at < answer.size(); at += data.element_bytes, ++numbers)
        nans += std::isnan(read_number(field, &answer[at])) ? 1 : 0;
    }
    if (nans > 0)
      notify_(fmt::format(
          "{} of the {} numbers in the answer for '{}' are NaN, and a variant must match them",
          nans, numbers, draft.operand.name()));
    const bool starts_as_complement = draft.role == Role::output && !data.poisoned;
    return nans < numbers &&
           (starts_as_complement || !find_mismatch(data, answer, draft.initial->bytes()).empty());
  }

  const Scope& scope_;
  std::string id_;
  const Notify& notify_;
  std::vector<Draft> drafts_;
  std::set<std::string> poisoned_;
};

}  // namespace

Answers make_answers(const Scope& scope, const std::vector<Operand>& operands, const Oracle& oracle,
                     const std::string& id, const Notify& notify) {
  Maker maker(scope, operands, id, notify);
  if (oracle) maker.ask(oracle);
  if (!scope.spec().unchecked) maker.read_answers();
  return maker.finish();
}

void validate_answers(const Scope& scope, const std::vector<Operand>& operands) {
  const auto validate_tolerance = [&](const Tolerance& given) {
    for (const Text& text : {given.absolute, given.relative, given.norm, given.total})
      tolerance_in(text, scope);
  };
  const Spec& spec = scope.spec();
  if (!spec.unchecked) validate_tolerance(spec.tolerance);
  for (const Operand& operand : operands) {
    if (!has_data(operand)) continue;
    const ArgumentSpec& argument = *operand.spec;
    validate_contents(operand.bytes(), operand.element, argument.contents, scope);
    if (spec.unchecked || !argument.checked || operand.role == Role::input) continue;
    validate_contents(operand.bytes(), operand.element, argument.answer, scope);
    validate_tolerance(argument.tolerance);
    if (region_of(operand, scope).empty() && operand.shape_varies && !argument.answer.empty())
      throw_lacks_region(operand);
  }
}

}  // namespace warptune::kernels::user
