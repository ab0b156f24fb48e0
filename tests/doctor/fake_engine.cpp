// Stands in for ggml's test-backend-ops: its options, its output and its switches, with faults on request. It touches
// no GPU. The file that $FAKE_CASES names has a case a line:
//
//   ADD(n=1) BEHAVIOUR [VARIABLE...]
//
// The case behaves so unless every variable is set; "!A" must be unset, and of "A|B" one is enough. Each case that runs
// is appended to the file of that name with ".log".

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

namespace {

bool is_set(const std::string& variable) { return std::getenv(variable.c_str()) != nullptr; }

std::string option(const std::vector<std::string>& arguments, const std::string& name) {
  const auto found = std::ranges::find(arguments, name);
  return found != arguments.end() ? *std::next(found) : "";
}

bool holds(const std::string& term) {
  const std::size_t bar = term.find('|');
  if (bar != std::string::npos) {
    return is_set(term.substr(0, bar)) || is_set(term.substr(bar + 1));
  }
  return term[0] == '!' ? !is_set(term.substr(1)) : is_set(term);
}

std::string behaviour_of(std::istream& line) {
  std::string behaviour;
  line >> behaviour;
  const std::vector<std::string> cure{std::istream_iterator<std::string>(line), {}};
  return !cure.empty() && std::ranges::all_of(cure, holds) ? "pass" : behaviour;
}

// Returns how often the case ran before.
std::ptrdiff_t note_run(const std::string& log, const std::string& name) {
  std::ifstream earlier(log);
  const std::ptrdiff_t runs = std::count(std::istream_iterator<std::string>(earlier), {}, name);
  std::ofstream(log, std::ios::app) << name << '\n';
  return runs;
}

// Like ggml, it flushes after the name and not after the verdict, which a crash in the next case then takes along.
void report(const std::string& name, const char* verdict) {
  std::cout << "  " << name << ": " << std::flush << verdict << '\n';
}

// Returns whether it did not fail.
bool run_case(const std::string& name, const std::string& behaviour, std::ptrdiff_t runs_before) {
  if (behaviour == "crash") {
    std::raise(SIGSEGV);
  } else if (behaviour == "lost") {
    std::clog << "terminate called after throwing an instance of 'vk::DeviceLostError'\n" << std::flush;
    std::abort();
  } else if (behaviour == "hang") {
    pause();
  } else if (behaviour == "no_memory") {
    std::cout << "failed to allocate tensors [Vulkan0] ";
  } else if (behaviour == "wrong" || (behaviour == "wrong_once" && runs_before == 0)) {
    std::cout << "[OP] ERR = 1.900000000 > 0.000500000 ";
    report(name, "\033[1;31mFAIL\033[0m");
  } else {
    report(name, behaviour == "unsupported" ? "not supported [Vulkan0] " : "\033[1;32mOK\033[0m");
    return true;
  }
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  const std::vector<std::string> arguments(argv, argv + argc);
  const std::string cases = std::getenv("FAKE_CASES");
  std::cout << "Backend 1/2: Vulkan0\n  Device description: " << std::getenv("FAKE_DEVICE") << "\n\n";
  std::ifstream file(cases);
  bool passed = true;
  for (std::string text; std::getline(file, text);) {
    std::istringstream line(text);
    std::string name;
    line >> name;
    const std::string chosen = "," + option(arguments, "-o");
    if (name.find(option(arguments, "-p")) == std::string::npos ||
        (chosen != "," && chosen.find("," + name) == std::string::npos)) {
      continue;
    }
    if (is_set("GGML_VK_FORCE_MAX_BUFFER_SIZE") && !is_set("FAKE_IGNORES_BUFFER_SIZE")) {
      report(name, "not supported [Vulkan0] ");
    } else {
      passed = run_case(name, behaviour_of(line), note_run(cases + ".log", name)) && passed;
    }
  }
  std::cout << (passed ? "2/2" : "1/2") << " backends passed\n";
  return passed ? 0 : 1;
}
