#include "compute/kernels/numbers/table.hpp"

#include <array>
#include <cmath>

namespace vkvet {
namespace {

constexpr std::uint64_t kDraws = 512;  // Of each operation.

// What one invocation is given. The drawn items come first, and then the observations.
struct Item {
  Operands operands;
  std::uint32_t operation = 0;
};

std::uint64_t drawn_items(const OperationTable& table) { return table.operations.size() * kDraws; }

std::uint64_t all_items(const OperationTable& table) { return drawn_items(table) + table.observations.size(); }

Item item_at(const OperationTable& table, std::uint32_t seed, std::uint64_t index) {
  if (index >= drawn_items(table)) {
    const Observation& observation = table.observations.at(index - drawn_items(table));
    const auto operation = std::ranges::find(table.operations, observation.operation, &Operation::name);
    return {observation.operands, static_cast<std::uint32_t>(operation - table.operations.begin())};
  }
  Item item{.operation = static_cast<std::uint32_t>(index / kDraws)};
  const Operation& operation = table.operations[item.operation];
  Dice dice(stream_key(seed, 0, index));
  do {
    item.operands = operation.draw(dice);
  } while (!operation.allowed(item.operands));
  return item;
}

std::string describe(const Allowed& allowed) {
  return (allowed.least == allowed.most ? formatted("{:.10g}", allowed.least)
                                        : formatted("from {:.10g} to {:.10g}", allowed.least, allowed.most)) +
         (allowed.or_zero ? " or 0" : "");
}

std::string describe(const Observation& observation, double value) {
  if (std::isnan(value)) {
    return "NaN";
  }
  const auto name = observation.names.find(value);
  return name != observation.names.end() ? std::string(name->second) : formatted("{:.6g}", value + 0.0);
}

class TableCheck : public Check {
 public:
  TableCheck(const OperationTable& table, std::uint32_t seed, bool reports_traits)
      : table_(&table), seed_(seed), reports_traits_(reports_traits), observed_(table.observations.size()) {}

  std::optional<Mismatch> inspect(std::uint64_t first, std::span<const std::byte> elements) override {
    for (std::uint64_t index = first; const auto& element : elements_of<std::array<std::uint32_t, 2>>(elements)) {
      if (auto broken = broken_seal(index, element)) {
        return broken;
      }
      if (auto wrong = judge(index++, element[0])) {
        return wrong;
      }
    }
    return std::nullopt;
  }

  void annotate(Result& result) const override {
    for (std::size_t i = 0; reports_traits_ && i < observed_.size(); ++i) {
      const Observation& observation = table_->observations[i];
      result.traits[std::string(observation.trait)] = describe(observation, observed_[i]);
    }
  }

 private:
  std::optional<Mismatch> judge(std::uint64_t index, std::uint32_t answer) {
    const auto [operands, number] = item_at(*table_, seed_, index);
    const Operation& operation = table_->operations.at(number);
    const double value = operation.value_of(answer);
    if (index >= drawn_items(*table_)) {
      observed_[index - drawn_items(*table_)] = value;
      return std::nullopt;
    }
    const Allowed allowed = *operation.allowed(operands);
    if ((value >= allowed.least && value <= allowed.most) || (allowed.or_zero && value == 0)) {
      return std::nullopt;
    }
    return Mismatch{"wrong", static_cast<std::int64_t>(index),
                    formatted("{} ({} of the words {:#x}, {:#x}, {:#x})", describe(allowed), operation.name, operands.a,
                              operands.b, operands.c),
                    formatted("{:.10g}", value)};
  }

  const OperationTable* table_;
  std::uint32_t seed_;
  bool reports_traits_;
  std::vector<double> observed_;
};

class TableProblem : public KnownAnswers {
 public:
  explicit TableProblem(const OperationTable& table)
      : KnownAnswers(table.name, 4 * all_items(table), {all_items(table), 8}), table_(table) {
    decides = table.feature;
  }

  std::unique_ptr<Check> check(Data data, const Variant& variant) const override {
    // How we make do without a feature is no trait of the driver.
    return std::make_unique<TableCheck>(table_, data.seed, decides.empty() || variant.name == decides);
  }

  std::vector<Variant> variants(const Capabilities& capabilities) const override {
    Dispatch dispatch{.program = {"numbers/" + family + (decides.empty() ? "" : ".portable"), kSmallLanes},
                      .arguments = words(output.elements),
                      .groups = ceil_div(output.elements, kSmallLanes)};
    std::vector<Variant> all{dispatching("portable", {}, dispatch)};
    if (!decides.empty()) {
      dispatch.program.shader = "numbers/" + family + ".feature";
      dispatch.program.by_address = decides == "buffer_address";
      all.push_back(dispatching(decides, {decides}, dispatch));
    }
    for (const std::string& needed : table_.also_needs) {
      if (!capabilities.features.empty() && !capabilities.has(needed)) {
        all.back().unsupported = "the driver does not advertise " + needed;
      }
    }
    return all;
  }

 private:
  std::uint32_t input_word(std::uint32_t seed, std::uint64_t index) const override {
    const auto [operands, operation] = item_at(table_, seed, index / 4);
    return std::array{operands.a, operands.b, operands.c, operation}.at(index % 4);
  }

  OperationTable table_;
};

}  // namespace

std::vector<Kernel> numbers_kernels() {
  std::vector<Kernel> kernels;
  for (const auto& tables : {float_tables(), integer_tables()}) {
    for (const OperationTable& table : tables) {
      kernels.push_back({table.name, [table](Parameters&) { return std::make_unique<TableProblem>(table); }, {""}});
    }
  }
  return kernels;
}

}  // namespace vkvet
