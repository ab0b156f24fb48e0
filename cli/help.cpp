#include "cli/help.hpp"

#include <CLI/CLI.hpp>

#include "base/os/files.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

struct Reader {
  std::string_view task;
  std::string_view guide;  // In docs/guides/.
  std::string_view verbs;  // In the order of use, with spaces between.
};

// A test holds every verb to be in one of these.
constexpr Reader kReaders[]{
    {"Your program crashes, prints garbage or is slow", "program.md", "status doctor check tune exec settings"},
    {"You maintain a program, and have somebody's report", "report.md", "explain import search rules"},
    {"You write a runtime, and choose its features and kernels", "runtime.md", "devices probe policy run cases pull"},
    {"You test a driver, or a fleet of GPUs", "driver.md", "ci diff repro serve token push retract purge backup"},
};

}  // namespace

std::string overview_of_verbs(const CLI::App& program) {
  std::string text = concat(program.get_description(), "\n\nUsage: vkvet [VERB] [OPTIONS]\n");
  for (const Reader& reader : kReaders) {
    text += formatted("\n{} (guide: {})\n", reader.task, reader.guide);
    for (const std::string_view verb : split(reader.verbs, ' ')) {
      text += formatted("  {:10}{}\n", verb, program.get_subcommand(std::string(verb))->get_description());
    }
  }
  const std::filesystem::path installed = install_folder() / "share/doc/vkvet/docs/guides";
  return text + formatted(
                    "\nWith no verb, vkvet does `status`. `vkvet VERB --help` has a verb's options and examples, and\n"
                    "`vkvet --version` the version. The guides are in {}.\n",
                    std::filesystem::exists(installed) ? installed.string() : "docs/guides");
}

}  // namespace vkvet
