#include "workflows/exec/program_identity.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "base/core/strings.hpp"
#include "base/os/files.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

using Words = std::span<const std::string>;

// Programs that run the command at the end of their arguments.
constexpr auto kLaunchers = std::to_array<std::string_view>(
    {"bwrap", "chrt",        "env",     "firejail", "gamemoderun", "gdb",     "ionice",   "mangohud",  "mpirun",
     "nice",  "nohup",       "numactl", "perf",     "prime-run",   "setsid",  "stdbuf",   "steam-run", "strace",
     "sudo",  "systemd-run", "taskset", "time",     "timeout",     "unshare", "valgrind", "xvfb-run"});

// Globs for programs that run the script, module or text that an argument names.
constexpr std::array<std::string_view, 16> kInterpreters{"bash",  "bun",   "dash", "deno",     "dotnet",  "java",
                                                         "julia", "node",  "perl", "pypy*",    "python*", "ruby",
                                                         "sh",    "wine*", "zsh",  "ld-linux*"};

// Tools that run a project which their arguments or the working folder name.
constexpr std::array<std::string_view, 11> kProjectRunners{"cargo", "conda", "flatpak", "go",     "make", "micromamba",
                                                           "npm",   "npx",   "pixi",    "poetry", "uv"};

bool is_among(std::span<const std::string_view> globs, const fs::path& program) {
  const std::string name = program.filename().string();
  return std::ranges::any_of(globs, [&](std::string_view glob) { return matches_glob(glob, name); });
}

// A link to the file itself is not followed: one program may act as several, by the name that it is called by.
std::string full_path(const fs::path& file) {
  std::error_code ignored;
  return (fs::weakly_canonical(fs::absolute(file).parent_path(), ignored) / file.filename()).string();
}

bool names_file(const std::string& word) {
  std::error_code ignored;
  return fs::is_regular_file(word, ignored);
}

// What follows -c, -e or -m, or else the first file. With neither, all of the arguments.
std::string script_among(Words arguments) {
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& word = arguments[index];
    const bool introduces_script = word == "-c" || word == "-e" || word == "-m" || word == "-lc";
    if (introduces_script && index + 1 < arguments.size() && !names_file(arguments[index + 1])) {
      return arguments[index + 1];
    }
    if (names_file(word)) {
      return full_path(word);
    }
  }
  return join(arguments, " ");
}

Words without_launchers(Words command) {
  while (is_among(kLaunchers, command.front())) {
    const Words arguments = command.subspan(1);
    const auto launched =
        std::ranges::find_if(arguments, [](const std::string& word) { return find_program(word).has_value(); });
    if (launched == arguments.end()) {
      break;
    }
    command = {launched, arguments.end()};
  }
  return command;
}

}  // namespace

std::string program_identity(const std::vector<std::string>& command) {
  if (command.empty()) {
    return "";
  }
  const Words words = without_launchers(command);
  std::string program = full_path(find_program(words.front()).value_or(words.front()));
  const Words arguments = words.subspan(1);
  if (is_among(kInterpreters, program)) {
    return concat(program, " ", script_among(arguments));
  }
  if (is_among(kProjectRunners, program)) {
    const Words own_arguments(arguments.begin(), std::ranges::find(arguments, "--"));
    return concat(program, " ", script_among(own_arguments), " in ", fs::current_path().string());
  }
  // A wrapper that is in none of the lists must not make all that it runs one program.
  const auto wrapped = std::ranges::find_if(arguments, [](const std::string& word) { return is_program(word); });
  return wrapped != arguments.end() ? concat(program, " ", full_path(*wrapped)) : program;
}

}  // namespace vkvet
