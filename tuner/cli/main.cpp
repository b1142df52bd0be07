#include <algorithm>
#include <fstream>
#include <iostream>

#include "core/error.hpp"
#include "core/text.hpp"
#include "tuner/cli/common.hpp"

namespace warptune::cli {
namespace {

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "warptune finds the fastest correct variant of a GPU kernel, and remembers it.\n\n"
      "Usage: warptune COMMAND [options]\n\nCommands:\n";
  for (const Command& command : commands) {
    text += fmt::format("  {:10}{}\n", command.name, command.summary);
  }
  return text +
         "\nA TARGET is a C file with `#pragma scop`, a .scop file, a built-in loop nest such as "
         "gemm,\n"
         "a sort such as sort:u32 or segsort:f32,index, your own kernel's TOML or T1 file, or a\n"
         "recording to replay. `warptune COMMAND --help` has more.\n\n"
         "Example:\n  warptune tune gemm --evals 50 && warptune emit gemm --best -o tuned\n";
}

/// No command's output may replace a database, whichever one that is.
void protect_databases(const Arguments& arguments) {
  const std::string output = arguments.text("output");
  if (std::error_code missing; !std::filesystem::is_regular_file(output, missing)) return;
  constexpr std::string_view signature = "SQLite format 3";
  std::string start(signature.size(), ' ');
  std::ifstream(output, std::ios::binary).read(start.data(), std::ssize(start));
  if (start == signature)
    throw InputError("-o {}: that would overwrite the database itself; name another file", output);
}

int dispatch(const std::vector<std::string>& words) {
  const std::vector<Command> commands = all_commands();
  if (words.size() < 2) {
    fmt::print(stderr, "{}", overview(commands));
    return exit_usage;
  }
  if (words[1] == "--help" || words[1] == "-h" || words[1] == "help" || words[1] == "--version") {
    fmt::print("{}",
               words[1] == "--version" ? "warptune " WARPTUNE_VERSION "\n" : overview(commands));
    return exit_fine;
  }
  const auto command = std::ranges::find(commands, words[1], &Command::name);
  if (command == commands.end()) {
    throw InputError("unknown command '{}'; the commands are {}", words[1],
                     join(map_to_vector(commands, std::mem_fn(&Command::name))));
  }
  const Arguments arguments(*command, words);
  if (arguments.has("help")) {
    fmt::print("{}", help_text(*command));
    return exit_fine;
  }
  if (arguments.has("output")) protect_databases(arguments);
  catch_interrupts();
  const int status = command->run(arguments);
  if (!std::cout.flush() || std::fflush(stdout) != 0) throw_system_error("writing the output");
  return status;
}

int fail(const std::exception& error, int status) {
  std::cerr << "warptune: " << error.what() << '\n';
  return status;
}

}  // namespace

std::vector<Command> all_commands() {
  return {devices_command(), init_command(),     space_command(),   check_command(),
          tune_command(),    campaign_command(), status_command(),  best_command(),
          emit_command(),    extract_command(),  list_command(),    show_command(),
          prune_command(),   import_command(),   export_command(),  merge_command(),
          bench_command(),   compare_command(),  history_command(), profile_command(),
          report_command(),  manual_command()};
}

}  // namespace warptune::cli

int main(int argc, char** argv) {
  using namespace warptune;
  try {
    return cli::dispatch({argv, argv + argc});
  } catch (const db::NoMatch& error) {
    return cli::fail(error, cli::exit_finding);
  } catch (const InputError& error) {
    return cli::fail(error, cli::exit_usage);
  } catch (const Interrupted& error) {
    return cli::fail(error, cli::exit_interrupted);
  } catch (const std::exception& error) {
    return cli::fail(error, cli::exit_environment);
  }
}
