#pragma once

// What a shell may put at the cursor, derived from the options that the verbs declare. The scripts in completions/ get
// it from `vkvet --complete WORD...`.

#include <span>
#include <string>

namespace CLI {
class App;
}

namespace vkvet {

inline constexpr std::string_view kCompleteOption = "--complete";

// `words` follow the program's name, and the last, which may be empty, is the one at the cursor.
//
// The first line of the answer is "words", or "files" if the shell should offer files as well. Each further line is a
// candidate, with a tab before its description. Or the only line is "command N": the words after the first N are
// another program's command line.
std::string completions_of(const CLI::App& program, std::span<const std::string> words);

}  // namespace vkvet
