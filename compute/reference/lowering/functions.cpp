#include "compute/reference/lowering/functions.hpp"

#include <algorithm>
#include <set>

#include "compute/reference/machine/workgroup.hpp"
#include "compute/reference/spirv/control_flow.hpp"

namespace vkvet::reference {
namespace {

// Unrolling makes the indices of arrays constant, which is most of the speed. Past these it stops paying.
constexpr int kMostUnrolledIterations = 128;
constexpr std::size_t kMostStepsToUnroll = 100'000;

// Calls and loops are translated by recursion, which this bounds.
class NestingLevel {
 public:
  NestingLevel() {
    constexpr int kDeepest = 200;
    if (depth == kDeepest) {
      throw Undecided("the shader's calls and loops are nested too deeply");
    }
    ++depth;
  }
  ~NestingLevel() { --depth; }
  NestingLevel(const NestingLevel&) = delete;
  NestingLevel& operator=(const NestingLevel&) = delete;

 private:
  static inline thread_local int depth = 0;
};

// The first operand, but as doubtful as the second, a condition, where that is not exact.
void pass_on_doubt(Registers& registers, const Step& step) {
  registers.copy(step.out[0], step.in[0]);
  for (std::uint32_t lane = 0; registers.is_doubtful(step.in[1]) && lane < registers.width(); ++lane) {
    if (const Doubt doubt = spread(registers.doubts(step.in[1])[lane]); doubt != kExact) {
      registers.edit_doubts(step.out[0])[lane] = doubt;
    }
  }
}

// One call of a function.
class Inliner {
 public:
  Inliner(Translator& translator, Id id)
      : translator_(&translator),
        builder_(&translator.builder()),
        function_(&translator.module().function(id)),
        labels_(function_->blocks.size()),
        after_return_(builder_->add_label()),
        result_(translator.slots_of(id, translator.type(function_->result_type))) {}

  Regs call(const std::vector<Value>& arguments) {
    const NestingLevel level;
    for (const Id id : function_->used_after_their_loop) {
      translator_->keep_in_slots(id);
    }
    for (std::size_t i = 0; i < function_->parameters.size(); ++i) {
      translator_->define(function_->parameters[i]->result, arguments.at(i));
    }
    renew_labels(0, labels_.size());
    builder_->jump(labels_.at(0));
    translate_blocks(0, labels_.size());
    if (!builder_->begin(after_return_)) {
      throw Undecided("a function of the shader never returns");
    }
    const Regs result = builder_->read(result_);
    builder_->discard(result_);
    for (const Instruction& instruction : function_->blocks.front().instructions) {
      if (instruction.opcode == Op::OpVariable) {
        builder_->discard(*translator_->value(instruction.result).variable->slots);
      }
    }
    return result;
  }

 private:
  void renew_labels(std::size_t first, std::size_t end) {
    for (std::size_t index = first; index < end; ++index) {
      labels_[index] = builder_->add_label();
    }
  }

  void translate_blocks(std::size_t first, std::size_t end) {
    for (std::size_t index = first; index < end;) {
      const Block& block = function_->blocks[index];
      if (block.loop_end > index) {
        translate_loop(index);
        index = block.loop_end;
        continue;
      }
      if (builder_->begin(labels_[index])) {
        end_local_choice(index);
        translate_block(block);
      }
      ++index;
    }
  }

  // Iterations are written out one by one while the exit is constant. What remains becomes a real loop.
  void translate_loop(std::size_t header) {
    const NestingLevel level;
    const Block& block = function_->blocks[header];
    for (int iteration = 0; builder_->begin(labels_[header]); ++iteration) {
      const bool unrolls = block.asks_to_unroll && iteration <= kMostUnrolledIterations &&
                           builder_->step_count() < kMostStepsToUnroll &&
                           !builder_->is_reached(labels_[block.loop_end]);
      renew_labels(header, block.loop_end);
      if (!unrolls) {
        labels_[header] = builder_->begin_loop();
      }
      translate_block(block);
      translate_blocks(header + 1, block.loop_end);
      if (!unrolls) {
        builder_->end_loop();
        return;
      }
    }
  }

  // An open or undefined condition of a local choice spoils only what either arm sets, which may never matter.
  void end_local_choice(std::size_t merge) {
    const auto choice = local_choices_.extract(merge);
    if (!choice) {
      return;
    }
    const auto written = builder_->write_log().subspan(choice.mapped().first_write);
    for (const Reg slot : std::set<Reg>(written.begin(), written.end())) {
      const Regs operands{builder_->read(slot), choice.mapped().condition};
      builder_->write(slot, builder_->compute(pass_on_doubt, operands, 1).front());
    }
  }

  // A phi is a variable that each predecessor writes.
  Slots slots_of_phi(const Instruction& phi) { return translator_->slots_of(phi.result, translator_->type(phi.type)); }

  void translate_block(const Block& block) {
    for (const Instruction& instruction : block.instructions.first(block.instructions.size() - 1)) {
      if (instruction.opcode == Op::OpPhi) {
        translator_->define(instruction, builder_->read(slots_of_phi(instruction)));
        builder_->discard(slots_of_phi(instruction));
      } else {
        translator_->translate(instruction);
      }
    }
    if (block.local_choice_end != 0) {
      const Reg condition = translator_->scalar(block.instructions.back()[0]).low;
      if (!builder_->constant_value(condition)) {
        local_choices_[block.local_choice_end] = {condition, builder_->write_log().size()};
      }
    }
    for (const Id successor : successors(block)) {
      write_phis(block.label, function_->blocks[function_->index_of_label.at(successor)]);
    }
    translate_terminator(block);
  }

  void write_phis(Id from, const Block& successor) {
    for (const Instruction& phi : successor.instructions) {
      if (phi.opcode != Op::OpPhi) {
        return;
      }
      for (std::size_t i = 0; i + 1 < phi.operands.size(); i += 2) {
        if (phi[i + 1] == from) {
          builder_->write(slots_of_phi(phi), translator_->value(phi[i]).regs);
        }
      }
    }
  }

  Label label_of(Id id) const { return labels_[function_->index_of_label.at(id)]; }

  void translate_switch(const Instruction& terminator) {
    const Scalar selector = translator_->scalar(terminator[0]);
    if (is_64_bit(selector.type)) {
      throw Undecided("the reference lacks OpSwitch on 64 bits");
    }
    Jump jump{.otherwise = label_of(terminator[1]), .site = &terminator};
    for (std::size_t i = 2; i + 1 < terminator.operands.size(); i += 2) {
      const auto value = static_cast<std::uint32_t>(terminator[i] & mask_of(selector.type));
      jump.cases.push_back({value, label_of(terminator[i + 1])});
    }
    builder_->jump(selector.low, std::move(jump));
  }

  void translate_unreachable(const Instruction& terminator) {
    const Effect refuse = [site = &terminator](Workgroup& workgroup, const Step&) {
      // The way here may have been this machine's choice among open ones, so nobody is blamed.
      throw Undecided(workgroup.program().module->describe(*site) + " is reached in workgroup " +
                      describe(workgroup.id()));
    };
    builder_->effect(refuse, {}, 0);
    builder_->jump(after_return_);
  }

  void translate_terminator(const Block& block) {
    const Instruction& terminator = block.instructions.back();
    switch (terminator.opcode) {
      case Op::OpBranch:
        builder_->jump(label_of(terminator[0]));
        break;
      case Op::OpBranchConditional:
        builder_->jump(translator_->scalar(terminator[0]).low,
                       {.cases = {{0, label_of(terminator[2])}},
                        .otherwise = label_of(terminator[1]),
                        .site = block.local_choice_end != 0 ? nullptr : &terminator});
        break;
      case Op::OpSwitch:
        translate_switch(terminator);
        break;
      case Op::OpReturnValue:
        builder_->write(result_, translator_->value(terminator[0]).regs);
        builder_->jump(after_return_);
        break;
      case Op::OpReturn:
        builder_->jump(after_return_);
        break;
      case Op::OpUnreachable:
        translate_unreachable(terminator);
        break;
      default:
        throw Undecided("the reference lacks " + opcode_name(terminator.opcode));
    }
  }

  struct LocalChoice {
    Reg condition = 0;
    std::size_t first_write = 0;  // In the builder's log.
  };

  Translator* translator_;
  Builder* builder_;
  const Function* function_;
  std::vector<Label> labels_;  // By block. Those of a loop are new in each iteration that is written out.
  Label after_return_;
  Slots result_;
  std::map<std::size_t, LocalChoice> local_choices_;  // Those that are open, by merge block.
};

}  // namespace

Regs inline_function(Translator& translator, Id function, const std::vector<Value>& arguments) {
  return Inliner(translator, function).call(arguments);
}

const Callback& callback_for(Translator& translator, Id function) {
  if (!translator.callbacks().contains(function)) {
    Builder& builder = translator.builder();
    const Function& code = translator.module().function(function);
    Callback callback{.result = builder.add_slots(translator.type(code.result_type).registers)};
    callback.routine = builder.add_routine([&] {
      std::vector<Value> arguments;
      for (const Instruction* parameter : code.parameters) {
        const Type& type = translator.type(parameter->type);
        callback.parameters.push_back(builder.add_slots(type.registers));
        arguments.push_back({.type = &type, .regs = builder.read(callback.parameters.back())});
      }
      builder.write(callback.result, inline_function(translator, function, arguments));
    });
    translator.callbacks()[function] = callback;
  }
  return translator.callbacks()[function];
}

}  // namespace vkvet::reference
