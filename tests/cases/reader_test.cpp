// The reader of case.json, and the template.

#include "base/core/error.hpp"
#include "compute/cases/case_folder.hpp"
#include "tests/cases/case_fixture.hpp"

namespace vkvet {
namespace {
namespace fs = std::filesystem;

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;
using testing::StartsWith;

class CaseReading : public CaseTest {
 protected:
  CaseReading() { compile_scale(); }

  // The usual case, with a JSON merge patch.
  CaseFolder read(std::string_view patch = "{}") const {
    Json manifest = scale_case();
    manifest.merge_patch(Json::parse(patch));
    write_case(manifest);
    return read_case_folder(sandbox.path("mine"));
  }

  std::string error_of(std::string_view patch) const {
    try {
      read(patch);
    } catch (const InputError& error) {
      return error.what();
    }
    return "no error";
  }
};

template <class Element>
std::vector<Element> elements_in(const SharedBytes& contents) {
  std::vector<Element> elements(contents.bytes.size() / sizeof(Element));
  std::ranges::copy(contents.bytes, std::as_writable_bytes(std::span(elements)).begin());
  return elements;
}

TEST(Formula, FollowsPrecedenceAndDividesExactly) {
  const SizeParameters parameters{{"n", 100}, {"m_2", 3}};
  for (const auto& [text, value] : std::map<std::string, double>{{"2 + 3 * n", 302},
                                                                 {"(2+3)*-n", -500},
                                                                 {"n - 1 - 1", 98},
                                                                 {"n / 8", 12.5},
                                                                 {"ceil(n / 8) + floor(n / 8)", 25},
                                                                 {" max(min(n, 7), m_2) % 4 ", 3}}) {
    EXPECT_EQ(evaluate(text, parameters).number, value) << text;
    EXPECT_FALSE(evaluate(text, parameters).is_float) << text;
  }
  EXPECT_TRUE(evaluate("1.0 / n", parameters).is_float);
}

TEST_F(CaseReading, MakesEveryCombinationOfEachGroupOfSizes) {
  const CaseFolder folder = read(R"({"sizes": [{"n": [1, 2], "k": [3, 4]}, {"n": 200}, {"n": 200}]})");
  Words ids;
  for (const CaseSize& size : folder.sizes) {
    ids.emplace_back(size.case_id.substr(0, size.case_id.rfind('/')));
  }
  EXPECT_THAT(ids, ElementsAre("shader/mine/k=3/n=1", "shader/mine/k=3/n=2", "shader/mine/k=4/n=1",
                               "shader/mine/k=4/n=2", "shader/mine/n=200"));
  EXPECT_EQ(folder.sizes.back().size.bytes, 800);
  EXPECT_EQ(folder.sizes.back().dispatches.front().grid, (reference::Extent{4, 1, 1}));
}

TEST_F(CaseReading, GivesANamedConstantItsTypeAndANumberedOneItsBits) {
  const auto factor = [&](std::string_view patch) { return read(patch).sizes[0].dispatches[0].specialisation.at(3); };
  EXPECT_EQ(factor(R"({"constants": {"FACTOR": 2}})"), std::bit_cast<std::uint32_t>(2.0F));
  EXPECT_EQ(factor(R"({"constants": {"3": 2}})"), 2);
  EXPECT_EQ(factor(R"({"constants": {"3": "50.0 / n"}})"), std::bit_cast<std::uint32_t>(0.5F));
}

TEST_F(CaseReading, FillsBuffersByTypeAndRange) {
  const CaseFolder folder = read(R"({"buffers": [{"bytes": 4000, "seed": 1, "type": "i8", "range": [-2, 1]},
                                                 {"values": [1, "n"], "type": "f16"}, {"bytes": 4000, "seed": 1}]})");
  const std::vector<SharedBytes> contents = contents_of(folder.sizes[0]);
  const std::vector<std::int8_t> small = elements_in<std::int8_t>(contents[0]);
  EXPECT_THAT(std::set(small.begin(), small.end()), ElementsAre(-2, -1, 0, 1));
  EXPECT_THAT(elements_in<std::uint16_t>(contents[1]), ElementsAre(0x3c00, 0x5640));
  EXPECT_THAT(elements_in<float>(contents[2]), AllOf(Each(AllOf(Ge(-1), Le(1))), testing::Contains(Le(-0.9))));
}

TEST_F(CaseReading, HashesWhatIsComputedAndNotHowItIsWritten) {
  const CaseFolder first = read();
  sandbox.write("mine/case.json", dump_json(scale_case(), 4));
  EXPECT_EQ(read_case_folder(sandbox.path("mine")).sizes[0].case_id, first.sizes[0].case_id);
  const CaseFolder more_sizes = read(R"({"sizes": {"n": [100, 200]}})");
  EXPECT_NE(more_sizes.sizes[0].case_id, first.sizes[0].case_id);
  EXPECT_EQ(more_sizes.variants[0].hash, first.variants[0].hash);

  sandbox.write("mine/data", "four");
  const std::string from_file = read(R"({"buffers": [{"file": "data"}]})").variants[0].hash;
  sandbox.write("mine/data", "five");
  EXPECT_NE(read(R"({"buffers": [{"file": "data"}]})").variants[0].hash, from_file);
  compile_scale(kReordered);
  EXPECT_NE(read().variants[0].hash, first.variants[0].hash);
}

TEST_F(CaseReading, NamesTheFieldThatIsWrong) {
  const std::map<std::string, std::string> errors{
      {R"({"gird": [1]})", "/gird is no field"},
      {R"({"grid": null})", "/grid must have 1 to 3 numbers"},
      {R"({"grid": [1, 1, 1, 1]})", "/grid has 4 items"},
      {R"({"grid": [-1]})", "/grid/0 must be a whole number"},
      {R"({"grid": ["n / 64"]})", "/grid/0 comes to 1.5625: round it with ceil() or floor(), at the size n=100"},
      {R"({"grid": ["m"]})", "/sizes has no m; it has n"},
      {R"({"grid": ["n / 0"]})", "/grid/0 divides by zero"},
      {R"({"grid": ["(n "]})", "lacks ')' at its end"},
      {R"({"shader": null})", "/shader must be a string"},
      {R"({"shader": "scale.comp"})", "/shader must be a binary SPIR-V file"},
      {R"({"entry_point": "main "})", "/entry_point must be ASCII"},
      {R"({"entry_point": "other"})", "/entry_point must be a compute entry point of the shader, which has main"},
      {R"({"constants": {"FACTR": 1}})",
       "/constants/FACTR is no constant_id, and no name of one; the shader has FACTOR"},
      {R"({"push_constants": {"count": null, "cuont": 1}})", "/push_constants/count is missing"},
      {R"({"push_constants": {"count": 1.5}})", "/push_constants/count is 1.5, which does not fit u32"},
      {R"({"push_constants": [4294967296]})", "/push_constants/0 is 4294967296, which does not fit"},
      {R"({"subgroup_size": 24})", "/subgroup_size must be a power of two"},
      {R"({"buffers": [{"bytes": 4, "values": [1]}]})", "/buffers/0 must have one of"},
      {R"({"buffers": [{"bytes": 4, "type": "float"}]})", "/buffers/0/type must be one of f32"},
      {R"({"buffers": [{"bytes": 2e9}, {"bytes": 2e9}]})", "/buffers/1/bytes takes the case past 2 GiB"},
      {R"({"bindings": [{"binding": 0, "buffer": 2}]})", "/bindings/0/buffer must be an index"},
      {R"({"bindings": [{"binding": 0, "buffer": 0}, {"binding": 0, "buffer": 1}]})", "/bindings/1 repeats"},
      {R"({"variants": [{}, {"grid": "4"}]})", "/variants/1/name must differ"},
      {R"({"variants": [{}, {"name": "b", "grid": "4"}]})", "/variants/1/grid must be an array"},
      {R"({"variants": [{"name": "a@b"}]})", "/variants/0/name must have up to 80 letters"},
      {R"({"sizes": {"a": [1,2,3,4,5,6,7], "b": [1,2,3,4,5,6,7], "n": [1,2,3,4,5,6,7]}})",
       "/sizes/n takes the case past 256"},
      {R"({"version": 2, "news": 1})", "/version is newer"}};
  for (const auto& [patch, error] : errors) {
    EXPECT_THAT(error_of(patch), AllOf(StartsWith(sandbox.path("mine/case.json").string()), HasSubstr(error)));
  }
}

TEST_F(CaseReading, FollowsNoNameAndNoLinkOutOfItsFolder) {
  const fs::path secret = sandbox.write("mine-secret", dump_json(scale_case()));
  fs::create_symlink(secret, sandbox.path("mine/link"));
  fs::create_directory_symlink("..", sandbox.path("mine/up"));
  for (const std::string& name : Words{"../mine-secret", "../absent", secret, "link", "up/mine-secret"}) {
    for (const Json& patch : {Json{{"shader", name}}, Json{{"buffers", {{{"file", name}}}}},
                              Json{{"buffers", {{{"bytes", 4}, {"recorded_output", name}}}}}}) {
      EXPECT_THAT(error_of(dump_json(patch)), HasSubstr("names a file outside the case's folder")) << patch;
    }
  }
  fs::create_symlink("scale.spv", sandbox.path("mine/inner"));
  EXPECT_EQ(error_of(R"({"shader": "inner"})"), "no error");
  fs::remove(sandbox.path("mine/case.json"));
  fs::create_symlink(secret, sandbox.path("mine/case.json"));
  EXPECT_THAT(sandbox.vkvet({"cases", "mine"}).err, HasSubstr("case.json names a file outside"));
}

TEST_F(CaseReading, ReadsWhatWasWritten) {
  ShaderCase written =
      (read(R"({"constants": {"FACTOR": 2}, "full_subgroups": true})"), read_shader_case(sandbox.path("mine")));
  written.recorded_output = {{{}, written.dispatch.buffers[0].bytes}};
  const fs::path folder = sandbox.path(shader_case_id(written));
  write_shader_case(folder, written);
  EXPECT_EQ(shader_case_id(read_shader_case(folder)), shader_case_id(written));
  // Other dispatches of the pipeline have the same name.
  EXPECT_EQ(read_case_folder(folder).family, "shader/" + shader_case_id(written));
}

TEST_F(CaseReading, ATemplateHasTheShadersInterfaceAndPasses) {
  const Finished printed = sandbox.vkvet({"cases", "--template", "mine/scale.spv"});
  EXPECT_LE(std::ranges::count(printed.out, '\n'), 11);
  EXPECT_EQ(printed.json().at("constants"), Json({{"FACTOR", 0.1}}));
  EXPECT_EQ(printed.json().at("push_constants"), Json({{"count", "n"}}));
  EXPECT_EQ(printed.json().at("buffers").at(1), Json({{"name", "target"}, {"bytes", "4 * n"}}));

  compile_scale(kReordered, "other");
  const Words write{"cases", "--template", "mine/scale.spv", "mine/other.spv", "--output", "made"};
  ASSERT_EQ(sandbox.vkvet(write).exit_code, 0);
  EXPECT_THAT(outcomes(probe({"--case", "made"})), ElementsAre("pass", "pass", "pass", "pass"));
  sandbox.write("made/case.json", "edited");
  EXPECT_THAT(sandbox.vkvet(write).err, HasSubstr("case.json exists already"));
}

}  // namespace
}  // namespace vkvet
