#include "server/pages/compiler.hpp"

#include <nlohmann/json.hpp>

#include "base/text/lines.hpp"
#include "quirks/compare/comparison.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostListed = 12;

struct Compiled {
  const Result* result = nullptr;
  ShaderStatistics total;

  auto pressure() const { return std::pair(total.spills.value_or(0), total.registers.value_or(0)); }
};

Json figures_json(const ShaderStatistics& statistics) {
  Json json;
  for (const ShaderFigure& figure : kShaderFigures) {
    const ShaderStatistics::Figure& value = statistics.*figure.member;
    json[figure.name] = value ? Json(*value) : Json();
  }
  return json;
}

}  // namespace

std::optional<std::uint64_t> spills_of(const Result& result) {
  return result.statistics.empty() ? std::nullopt : total_of(result.statistics).spills;
}

Json compiler_json(const Run& run) {
  std::map<std::pair<std::string_view, std::string_view>, Compiled> worst;  // By kernel and variant.
  std::size_t counted = 0;
  std::size_t spilling = 0;
  for (const Result& result : run.results) {
    const Compiled compiled{&result, result.statistics.empty() ? ShaderStatistics() : total_of(result.statistics)};
    if (!compiled.total.spills && !compiled.total.registers) {
      continue;
    }
    ++counted;
    spilling += compiled.total.spills > 0U ? 1 : 0;
    Compiled& known = worst.try_emplace({text_before(result.family, '/'), result.variant}, compiled).first->second;
    known = compiled.pressure() > known.pressure() ? compiled : known;
  }
  if (counted == 0) {
    return nullptr;
  }
  std::vector<Compiled> ranked;
  ranked.reserve(worst.size());
  for (auto& [kernel, compiled] : worst) {
    ranked.push_back(std::move(compiled));
  }
  std::ranges::stable_sort(ranked, std::greater(), &Compiled::pressure);
  Json rows = Json::array();
  for (const Compiled& compiled : std::span(ranked).first(std::min(ranked.size(), kMostListed))) {
    rows.push_back({{"id", subject_of(*compiled.result)}, {"figures", figures_json(compiled.total)}});
  }
  return {{"run", run.id}, {"results", counted}, {"spilling", spilling}, {"worst", rows}};
}

}  // namespace vkvet
