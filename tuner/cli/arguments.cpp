#include "tuner/cli/arguments.hpp"

#include <algorithm>
#include <boost/program_options.hpp>
#include <sstream>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/value.hpp"

namespace warptune::cli {
namespace {

namespace po = boost::program_options;

constexpr unsigned help_columns = 100;

po::options_description describe(const Command& command) {
  po::options_description description("Options", help_columns);
  std::vector<Option> options = command.options;
  append(options, standard_options());
  for (const Option& option : options) {
    if (option.value.empty()) {
      description.add_options()(option.name.c_str(), option.help.c_str());
    } else {
      auto* value = po::value<std::string>()->value_name(option.value);
      if (option.repeatable && option.value.ends_with("...") && !contains(option.value, ","))
        value->multitoken();
      description.add_options()(option.name.c_str(), value, option.help.c_str());
    }
  }
  return description;
}

bool is_repeatable(const Command& command, const std::string& name) {
  return std::ranges::any_of(command.options, [&](const Option& option) {
    return option.repeatable && split(option.name, ',').front() == name;
  });
}

}  // namespace

Arguments::Arguments(const Command& command, std::vector<std::string> words)
    : words_(std::move(words)) {
  const po::options_description description = describe(command);
  try {
    // With abbreviations, --size would also be a short form of --sizes.
    const po::parsed_options parsed =
        po::command_line_parser(std::vector(words_.begin() + 2, words_.end()))
            .options(description)
            .style(po::command_line_style::default_style & ~po::command_line_style::allow_guessing)
            .run();
    for (const po::option& option : parsed.options) {
      std::string name = option.position_key >= 0 ? "operand" : option.string_key;
      if (name.starts_with('-')) name.erase(0, 1);
      std::vector<std::string>& values = values_[name];
      append(values, option.value);
      if (name == "operand" && contains(command.operand, "...")) continue;
      if (name == "operand" && (values.size() > 1 || command.operand.empty())) {
        throw po::error("unexpected argument '" + values.back() + "'");
      }
      if (values.size() > 1 && !is_repeatable(command, name)) {
        throw po::error("--" + name + " is given more than once");
      }
    }
    const bool required = !command.operand.empty() && !command.operand.starts_with('[');
    if (required && !has("operand") && !has("help"))
      throw po::error(command.operand + " is missing");
  } catch (const po::error& error) {
    throw InputError("{}; see `warptune {} --help`", error.what(), command.name);
  }
}

std::string Arguments::text(const std::string& name, const std::string& otherwise) const {
  return has(name) ? values_.at(name).at(0) : otherwise;
}

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>{};
}

std::string Arguments::choice(const std::string& name,
                              const std::vector<std::string>& choices) const {
  std::string chosen = text(name, choices.front());
  if (std::ranges::count(choices, chosen) == 0) {
    throw InputError("--{}: '{}' is not one of {}", name, chosen, join(choices));
  }
  return chosen;
}

std::optional<int64_t> Arguments::integer(const std::string& name, int64_t least,
                                          int64_t most) const {
  if (!has(name)) return std::nullopt;
  const Value value = parse_value(text(name));
  const auto* number = std::get_if<int64_t>(&value);
  if (number == nullptr || *number < least || *number > most) {
    throw InputError("--{}: '{}' is not a whole number {}", name, text(name),
                     most == INT64_MAX ? fmt::format("of at least {}", least)
                                       : fmt::format("from {} to {}", least, most));
  }
  return *number;
}

std::optional<Seconds> Arguments::duration(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  return at_place("--" + name, [&] { return parse_duration(text(name)); });
}

std::vector<Option> standard_options() {
  return {{"json", "", "print one JSON document on standard output"},
          {"help,h", "", "show this help"}};
}

std::string help_text(const Command& command) {
  std::ostringstream options;
  options << describe(command);
  return fmt::format("Usage: warptune {}{}{} [options]\n\n{}.\n\n{}\nExample:\n  {}\n",
                     command.name, command.operand.empty() ? "" : " ", command.operand,
                     command.summary, options.str(), command.example);
}

}  // namespace warptune::cli
