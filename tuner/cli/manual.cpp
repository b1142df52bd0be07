// `manual`: the man page and the shells' completions, made from the commands' own definitions.

#include <fmt/core.h>

#include "core/text.hpp"
#include "tuner/cli/common.hpp"

namespace warptune::cli {
namespace {

Options options_of(const Command& command) {
  return combine({command.options, standard_options()});
}

/// Such as `--jobs` and `-j`.
std::vector<std::string> spellings(const Option& option) {
  return map_to_vector(split(option.name, ','), [](const std::string& name) {
    return (name.size() == 1 ? "-" : "--") + name;
  });
}

std::string roff(const std::string& text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

std::string man_page() {
  std::string text = ".TH WARPTUNE 1 \"\" \"warptune " WARPTUNE_VERSION
                     "\"\n.SH NAME\nwarptune \\- find the fastest correct variant of a GPU kernel\n"
                     ".SH SYNOPSIS\n.B warptune\n.I COMMAND\n[options]\n.SH COMMANDS\n";
  for (const Command& command : all_commands()) {
    text += fmt::format(".SS \"{}\"\n{}.\n", roff(command.name + " " + command.operand),
                        roff(command.summary));
    for (const Option& option : options_of(command))
      text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(join(spellings(option))),
                          roff(option.value), roff(option.help));
    text += fmt::format(".PP\nExample:\n.EX\n{}\n.EE\n", roff(command.example));
  }
  return text +
         ".SH EXIT STATUS\n0 fine; 1 a finding; 2 bad usage or input; 3 the machine; 130 "
         "interrupted.\n"
         ".SH ENVIRONMENT\n.TP\n.B WARPTUNE_DB\nThe database, unless \\-\\-db names one.\n.SH SEE "
         "ALSO\nThe manual in share/doc/warptune.\n";
}

std::string bash_completion() {
  std::string cases;
  for (const Command& command : all_commands()) {
    std::vector<std::string> words;
    for (const Option& option : options_of(command)) append(words, spellings(option));
    cases += fmt::format("    {}) words='{}' ;;\n", command.name, join(words, " "));
  }
  return fmt::format(R"(_warptune() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  case ${{COMP_WORDS[1]}} in
{}  esac
  [[ $word == -* ]] || words=
  ((COMP_CWORD > 1)) || words='{}'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _warptune warptune
)",
                     cases, join(map_to_vector(all_commands(), std::mem_fn(&Command::name)), " "));
}

std::string zsh_completion() {
  std::string cases;
  for (const Command& command : all_commands()) {
    cases += "  " + command.name + ") _arguments '*:file:_files'";
    for (const Option& option : options_of(command)) {
      const std::string help = replace_all(replace_all(option.help, "[", "\\["), "]", "\\]");
      for (const std::string& flag : spellings(option))
        cases += " \\\n    " +
                 shell_word(fmt::format("{}{}[{}]{}", option.repeatable ? "*" : "", flag, help,
                                        option.value.empty() ? "" : ":value:_files"));
    }
    cases += " ;;\n";
  }
  return fmt::format(
      "#compdef warptune\nif ((CURRENT == 2)); then\n  compadd {}\n  return\nfi\nshift "
      "words\n((CURRENT--))\ncase $words[1] in\n{}esac\n",
      join(map_to_vector(all_commands(), std::mem_fn(&Command::name)), " "), cases);
}

std::string fish_completion() {
  std::string text;
  for (const Command& command : all_commands()) {
    text += fmt::format("complete -c warptune -f -n __fish_use_subcommand -a {} -d {}\n",
                        command.name, shell_word(command.summary));
    for (const Option& option : options_of(command)) {
      text += fmt::format("complete -c warptune -n '__fish_seen_subcommand_from {}'", command.name);
      for (const std::string& name : split(option.name, ','))
        text += (name.size() == 1 ? " -s " : " -l ") + name;
      text += (option.value.empty() ? " -d " : " -r -d ") + shell_word(option.help) + "\n";
    }
  }
  return text;
}

int run_manual(const Arguments& arguments) {
  const std::string format = arguments.choice("format", {"man", "bash", "zsh", "fish"});
  const std::string text = format == "man"    ? man_page()
                           : format == "bash" ? bash_completion()
                           : format == "zsh"  ? zsh_completion()
                                              : fish_completion();
  print_result(arguments, Json::Object{{"text", text}}, text);
  return exit_fine;
}

}  // namespace

Command manual_command() {
  return {"manual",
          "",
          "Print the man page, or a shell's completions",
          "warptune manual --format bash > ~/.local/share/bash-completion/completions/warptune",
          {{"format", "NAME", "man (default), bash, zsh or fish"}},
          run_manual};
}

}  // namespace warptune::cli
