#include <gmock/gmock.h>

#include "base/core/strings.hpp"
#include "base/os/files.hpp"
#include "tests/support/sandbox.hpp"

namespace vkvet {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using Words = std::vector<std::string>;

// Of each line, what comes before a tab.
Words first_columns(std::string_view text) {
  Words words;
  for (const std::string_view line : split(trimmed(text), '\n')) {
    words.emplace_back(text_before(line, '\t'));
  }
  return words;
}

class Completion : public testing::Test {
 protected:
  Words complete(Words words) const {
    words.insert(words.begin(), "--complete");
    return first_columns(sandbox.vkvet(words).out);
  }

  // What bash puts in place of `last_word`, which is the line's end after a space or an equals sign.
  Words in_bash(const std::string& line, const std::string& last_word) const {
    constexpr const char* kScript = R"(source "$0"; COMP_LINE=$2 COMP_POINT=${#2}; _vkvet "$1" "$3"
                                       printf '%s\n' "${COMPREPLY[@]}")";
    const std::string completion = VKVET_SOURCE "/cli/completions/vkvet.bash";
    return first_columns(
        sandbox.run({"bash", "-c", kScript, completion, install_folder() / "bin/vkvet", line, last_word}).out);
  }

  Sandbox sandbox;
};

TEST_F(Completion, OffersVerbsOptionsAndTheirValues) {
  EXPECT_THAT(complete({"do"}), ElementsAre("words", "doctor"));
  EXPECT_THAT(complete({"probe", "--json", "--ris"}), ElementsAre("words", "--risky"));
  EXPECT_THAT(complete({"probe", "--suite", ""}), ElementsAre("words", "quick", "standard", "full"));
  EXPECT_THAT(complete({"probe", "--suite=q"}), ElementsAre("words", "--suite=quick"));
  EXPECT_THAT(complete({"exec", "--hide", "fp16,int_"}), ElementsAre("words", "fp16,int_dot"));
  EXPECT_THAT(complete({"token", "cr"}), ElementsAre("words", "create"));
  EXPECT_THAT(complete({"token", "create", "--ad"}), ElementsAre("words", "--admin"));
  EXPECT_THAT(complete({"rules", "dr"}), ElementsAre("words", "draft"));
  EXPECT_THAT(complete({"run", "can"}), ElementsAre("words", "canary"));
  EXPECT_THAT(complete({"probe", "--seed", ""}), ElementsAre("words"));
}

TEST_F(Completion, LeavesFilesAndOtherProgramsToTheShell) {
  EXPECT_THAT(complete({"ci", "--junit", ""}), ElementsAre("files"));
  EXPECT_THAT(complete({"explain", "first.log", ""}), ElementsAre("files"));
  EXPECT_THAT(complete({"doctor", "--timeout", "5", "--", "llama-cli", "--ris"}), ElementsAre("command 4"));
  EXPECT_THAT(complete({"exec", "llama-cli", ""}), ElementsAre("command 1"));
}

TEST_F(Completion, BashCompletesCaseIdsAndPrograms) {
  const Words rests = in_bash("vkvet run matmul/a=q4_", "q4_");
  EXPECT_THAT(rests, Contains(StartsWith("q4_K/b=f32/")));
  EXPECT_THAT(rests, Each(StartsWith("q4_")));
  EXPECT_THAT(in_bash("vkvet probe --suite ", ""), ElementsAre("quick", "standard", "full"));
  EXPECT_THAT(in_bash("vkvet tune -- mkdi", "mkdi"), Contains("mkdir"));
}

TEST_F(Completion, TheHelpListsEveryVerbUnderSomeReader) {
  const std::string help = sandbox.vkvet({"help"}).out;
  const Words answer = complete({""});
  ASSERT_THAT(answer, Contains("probe"));
  for (const std::string& verb : std::span(answer).subspan(1)) {
    EXPECT_THAT(help, HasSubstr(concat("\n  ", verb, " "))) << "list it in cli/help.cpp";
  }
}

}  // namespace
}  // namespace vkvet
