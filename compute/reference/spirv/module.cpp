#include "compute/reference/spirv/module.hpp"

#include <cstring>
#include <spirv-tools/libspirv.hpp>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "compute/reference/shader.hpp"
#include "compute/reference/spirv/control_flow.hpp"

namespace vkvet::reference {
namespace {

constexpr spv_target_env kEnvironment = SPV_ENV_VULKAN_1_4;
constexpr std::uint32_t kNoMember = ~0U;

// Allows what any device may enable. The reference executes a layout as it is declared.
void validate(std::span<const std::uint32_t> spirv) {
  std::string message;
  spvtools::SpirvTools tools(kEnvironment);
  tools.SetMessageConsumer([&](spv_message_level_t level, const char*, const spv_position_t&, const char* text) {
    if (level <= SPV_MSG_ERROR && message.empty()) {
      message = text;
    }
  });
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(true);
  options.SetWorkgroupScalarBlockLayout(true);
  options.SetAllowLocalSizeId(true);
  options.SetAllowVulkan32BitBitwise(true);
  if (!tools.Validate(spirv.data(), spirv.size(), options)) {
    throw InputError("invalid SPIR-V: " + printable(trimmed(message)));
  }
}

bool is_id(spv_operand_type_t type) {
  return type == SPV_OPERAND_TYPE_ID || type == SPV_OPERAND_TYPE_SCOPE_ID ||
         type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID;
}

Instruction instruction_from(const spv_parsed_instruction_t& parsed) {
  Instruction instruction{.opcode = static_cast<Op>(parsed.opcode), .type = parsed.type_id, .result = parsed.result_id};
  const int first_operand = 1 + (parsed.type_id != 0 ? 1 : 0) + (parsed.result_id != 0 ? 1 : 0);
  instruction.operands.assign(parsed.words + first_operand, parsed.words + parsed.num_words);
  for (const spv_parsed_operand_t& operand : std::span(parsed.operands, parsed.num_operands)) {
    if (is_id(operand.type)) {
      instruction.uses.push_back(parsed.words[operand.offset]);
    }
  }
  return instruction;
}

std::string text_or_empty(const std::unordered_map<Id, std::string>& texts, Id id) {
  const auto found = texts.find(id);
  return found != texts.end() ? found->second : "";
}

}  // namespace

std::string Instruction::text(std::size_t first_operand) const {
  const auto words = std::span(operands).subspan(first_operand);
  const auto* characters = reinterpret_cast<const char*>(words.data());
  return printable(text_before({characters, words.size_bytes()}, '\0'));
}

std::string opcode_name(Op opcode) { return concat("Op", spvOpcodeString(static_cast<std::uint32_t>(opcode))); }

std::string disassembly(std::span<const std::uint32_t> spirv) {
  std::string text;
  const bool is_readable = spvtools::SpirvTools(kEnvironment).Disassemble(spirv.data(), spirv.size(), &text);
  return is_readable ? text : "; The module is too damaged to be disassembled.\n";
}

Module::Module(std::span<const std::uint32_t> spirv) {
  if (spirv.size() > kMostWords) {
    throw InputError(formatted("the SPIR-V has {}, and the reference takes at most {}",
                               format_bytes(spirv.size_bytes()), format_bytes(kMostWords * sizeof(std::uint32_t))));
  }
  if (spirv.empty() || spirv.front() != spv::MagicNumber) {
    throw InputError("invalid SPIR-V: it does not start with the magic number");
  }
  validate(spirv);
  parse(spirv);
  const auto first_function = std::ranges::find(instructions_, Op::OpFunction, &Instruction::opcode);
  declaration_count_ = static_cast<std::size_t>(first_function - instructions_.begin());
  for (const Instruction& declaration : declarations()) {
    index_annotation(declaration);
  }
  index_functions();
}

void Module::parse(std::span<const std::uint32_t> spirv) {
  Id function = 0;
  Id file = 0;
  std::uint32_t line = 0;
  const auto on_header = [&](spv_endianness_t, const spv_parsed_header_t& header) {
    version_ = header.version;
    return SPV_SUCCESS;
  };
  const auto on_instruction = [&](const spv_parsed_instruction_t& parsed) {
    Instruction instruction = instruction_from(parsed);
    if (instruction.opcode == Op::OpLine || instruction.opcode == Op::OpNoLine) {
      file = instruction.operands.empty() ? 0 : instruction[0];
      line = instruction.operands.empty() ? 0 : instruction[1];
      return SPV_SUCCESS;
    }
    if (instruction.opcode == Op::OpFunction) {
      function = instruction.result;
    }
    instruction.index = static_cast<std::uint32_t>(instructions_.size());
    instruction.function = function;
    instruction.file = file;
    instruction.line = line;
    instructions_.push_back(std::move(instruction));
    return SPV_SUCCESS;
  };
  spvtools::SpirvTools(kEnvironment).Parse({spirv.begin(), spirv.end()}, on_header, on_instruction);
}

void Module::index_annotation(const Instruction& instruction) {
  const auto literal_or_zero = [&](std::size_t operand) {
    return operand < instruction.operands.size() ? instruction[operand] : 0;
  };
  if (instruction.opcode == Op::OpName) {
    names_[instruction[0]] = instruction.text(1);
  } else if (instruction.opcode == Op::OpString || instruction.opcode == Op::OpExtInstImport) {
    names_[instruction.result] = instruction.text(0);
  } else if (instruction.opcode == Op::OpMemberName && instruction[1] == 0) {
    first_member_names_[instruction[0]] = instruction.text(2);
  } else if (instruction.opcode == Op::OpDecorate) {
    decorations_[{instruction[0], kNoMember, spv::Decoration{instruction[1]}}] = literal_or_zero(2);
  } else if (instruction.opcode == Op::OpMemberDecorate) {
    decorations_[{instruction[0], instruction[1], spv::Decoration{instruction[2]}}] = literal_or_zero(3);
  }
}

void Module::index_functions() {
  std::size_t start = 0;
  for (const Instruction& instruction : instructions_) {
    if (instruction.opcode == Op::OpFunction) {
      start = instruction.index;
    } else if (instruction.opcode == Op::OpFunctionEnd) {
      functions_[instruction.function] =
          analyse_function(std::span(instructions_).subspan(start, instruction.index - start));
    }
  }
}

bool Module::is_at_least_1_6() const {
  constexpr std::uint32_t kVersion16 = 0x10600;
  return version_ >= kVersion16;
}

std::optional<std::uint32_t> Module::decoration(Id id, spv::Decoration decoration) const {
  return member_decoration(id, kNoMember, decoration);
}

std::optional<std::uint32_t> Module::member_decoration(Id id, std::uint32_t member, spv::Decoration decoration) const {
  const auto found = decorations_.find({id, member, decoration});
  return found != decorations_.end() ? std::optional(found->second) : std::nullopt;
}

std::string Module::name(Id id) const { return text_or_empty(names_, id); }

std::string Module::first_member_name(Id structure) const { return text_or_empty(first_member_names_, structure); }

std::string Module::describe(const Instruction& instruction) const {
  std::string text = opcode_name(instruction.opcode);
  if (instruction.result != 0) {
    text += formatted(" %{}", instruction.result);
  } else if (instruction.opcode == Op::OpControlBarrier) {
    text += formatted(" (instruction {})", instruction.index);
  } else if (!instruction.uses.empty()) {
    text += formatted(" of %{}", instruction.uses.front());
  }
  // glslang appends the parameters' types to a function's name.
  if (const std::string function = name(instruction.function); !function.empty()) {
    text += concat(" in ", text_before(function, '('));
  }
  if (instruction.line != 0) {
    text += formatted(" at {}:{}", name(instruction.file), instruction.line);
  }
  return text;
}

}  // namespace vkvet::reference
