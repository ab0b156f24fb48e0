// Votes and ballots.

#include <bitset>

#include "compute/reference/instructions/arithmetic/integer_math.hpp"
#include "compute/reference/instructions/instruction_set.hpp"
#include "compute/reference/instructions/subgroups/subgroup.hpp"

namespace vkvet::reference {
namespace {

constexpr std::uint32_t kBallotWords = 4;
using Ballot = std::bitset<kBallotWords * 32>;

void elect(Translator& translator, const Instruction& instruction) {
  translator.define(instruction, for_each_subgroup(translator, {}, ScalarType::kBool, [](const Subgroup& subgroup) {
                      subgroup.set_all_results({0});
                      subgroup.set_result(subgroup.active().front(), {1});
                    }));
}

// One lane that certainly has the `deciding` value settles the vote.
InstructionSet::Handler vote(std::uint64_t deciding) {
  return [deciding](Translator& translator, const Instruction& instruction) {
    const auto count = [deciding](const Subgroup& subgroup) {
      LaneValue result{1 - deciding};
      for (const std::uint32_t lane : subgroup.active()) {
        const LaneValue value = subgroup.operand(0, lane);
        result = {value.bits == deciding ? deciding : result.bits, worse(result.doubt, value.doubt)};
        if (value.bits == deciding && value.doubt == kExact) {
          result = value;
          break;
        }
      }
      subgroup.set_all_results(result);
    };
    translator.define(instruction,
                      for_each_subgroup(translator, translator.scalars(instruction[1]), ScalarType::kBool, count));
  };
}

void all_equal(Translator& translator, const Instruction& instruction) {
  const Scalars components = translator.scalars(instruction[1]);
  const auto compare = [type = components[0].type, count = components.size()](const Subgroup& subgroup) {
    LaneValue result{1};
    for (std::size_t component = 0; component < count; ++component) {
      const LaneValue first = subgroup.operand(component, subgroup.active().front());
      for (const std::uint32_t lane : subgroup.active()) {
        const LaneValue value = subgroup.operand(component, lane);
        const bool is_equal =
            is_float(type) ? float_value(value.bits, type) == float_value(first.bits, type) : value.bits == first.bits;
        result.bits &= is_equal ? 1 : 0;
        result.doubt = value.doubt == kExact ? result.doubt : std::max({result.doubt, value.doubt, kOpen});
      }
    }
    subgroup.set_all_results(result);
  };
  translator.define(instruction, for_each_subgroup(translator, components, ScalarType::kBool, compare));
}

void ballot(Translator& translator, const Instruction& instruction) {
  Scalars words;
  for (std::uint32_t word = 0; word < kBallotWords; ++word) {
    const auto collect = [word](const Subgroup& subgroup) {
      LaneValue result;
      for (const std::uint32_t lane : subgroup.active()) {
        if (const std::uint32_t bit = lane - subgroup.first_lane(); bit / 32 == word) {
          const LaneValue value = subgroup.operand(0, lane);
          result = {result.bits | value.bits << bit % 32, worse(result.doubt, value.doubt)};
        }
      }
      subgroup.set_all_results(result);
    };
    words.push_back(word * 32 < translator.program().subgroup_size
                        ? for_each_subgroup(translator, translator.scalars(instruction[1]), ScalarType::kInt32, collect)
                        : integer_constant(translator.builder(), ScalarType::kInt32, 0));
  }
  translator.define(instruction, words);
}

// The lane counts within the subgroup, and the index is the instruction's, if it has one.
using BallotQuery = std::function<std::uint64_t(const Ballot&, std::uint32_t lane, std::uint64_t index)>;

void query_ballot(Translator& translator, const Instruction& instruction, BallotQuery query) {
  Scalars operands = translator.scalars(instruction.uses.at(1));
  operands.push_back(instruction.uses.size() > 2 ? translator.scalar(instruction.uses[2])
                                                 : integer_constant(translator.builder(), ScalarType::kInt32, 0));
  const auto answer = [query = std::move(query)](const Subgroup& subgroup) {
    for (const std::uint32_t lane : subgroup.active()) {
      const LaneValue index = subgroup.operand(kBallotWords, lane);
      Doubt doubt = index.doubt;
      Ballot bits;
      for (std::uint32_t word = 0; word * 32 < subgroup.size(); ++word) {
        bits |= Ballot(subgroup.operand(word, lane).bits) << (word * 32);
        doubt = worse(doubt, subgroup.operand(word, lane).doubt);
      }
      bits &= ~(~Ballot() << subgroup.size());
      subgroup.set_result(lane, {query(bits, lane - subgroup.first_lane(), index.bits), doubt});
    }
  };
  translator.define(instruction,
                    for_each_subgroup(translator, operands, translator.type(instruction.type).scalar, answer));
}

InstructionSet::Handler translation_of(const BallotQuery& query) {
  return
      [query](Translator& translator, const Instruction& instruction) { query_ballot(translator, instruction, query); };
}

void count_bits(Translator& translator, const Instruction& instruction) {
  query_ballot(
      translator, instruction,
      [operation = spv::GroupOperation{instruction[1]}](const Ballot& bits, std::uint32_t lane, std::uint64_t) {
        const std::size_t end = operation == spv::GroupOperation::InclusiveScan ? lane + 1 : lane;
        return (operation == spv::GroupOperation::Reduce ? bits : bits & ~(~Ballot() << end)).count();
      });
}

std::uint64_t find_bit(const Ballot& bits, bool lowest) {
  std::uint64_t found = ~std::uint64_t{0};
  for (std::size_t i = 0; i < bits.size(); ++i) {
    const std::size_t bit = lowest ? bits.size() - 1 - i : i;
    found = bits[bit] ? bit : found;
  }
  return found;
}

}  // namespace

void add_subgroup_votes(InstructionSet& set) {
  set.add(Op::OpGroupNonUniformElect, elect);
  set.add(Op::OpGroupNonUniformAll, vote(0));
  set.add(Op::OpGroupNonUniformAny, vote(1));
  set.add(Op::OpGroupNonUniformAllEqual, all_equal);
  set.add(Op::OpGroupNonUniformBallot, ballot);
  set.add(Op::OpGroupNonUniformBallotBitCount, count_bits);
  set.add(Op::OpGroupNonUniformInverseBallot,
          translation_of([](const Ballot& bits, std::uint32_t lane, std::uint64_t) { return bits[lane] ? 1 : 0; }));
  set.add(Op::OpGroupNonUniformBallotBitExtract,
          translation_of([](const Ballot& bits, std::uint32_t, std::uint64_t index) {
            return index < bits.size() && bits[index] ? 1 : 0;
          }));
  set.add(Op::OpGroupNonUniformBallotFindLSB, translation_of([](const Ballot& bits, std::uint32_t, std::uint64_t) {
            return find_bit(bits, /*lowest=*/true);
          }));
  set.add(Op::OpGroupNonUniformBallotFindMSB, translation_of([](const Ballot& bits, std::uint32_t, std::uint64_t) {
            return find_bit(bits, /*lowest=*/false);
          }));
}

}  // namespace vkvet::reference
