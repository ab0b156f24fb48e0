// Memory holds only bits. A value goes in and out in pieces of at most a word, with its doubt in bit form.

#include "compute/reference/instructions/arithmetic/float_math.hpp"
#include "compute/reference/instructions/instruction_set.hpp"
#include "compute/reference/instructions/memory/local_variables.hpp"
#include "compute/reference/instructions/memory/location.hpp"

namespace vkvet::reference {
namespace {

struct Piece {
  std::uint64_t offset = 0;
  std::uint32_t bytes = 0;
};

// One for each register.
std::vector<Piece> pieces_of(const std::vector<Field>& fields) {
  std::vector<Piece> pieces;
  for (const Field& field : fields) {
    for (std::uint32_t done = 0; done < bytes_in(field.type); done += 4) {
      pieces.push_back({field.offset + done, std::min(bytes_in(field.type), 4U)});
    }
  }
  return pieces;
}

std::uint32_t narrowest(const std::vector<Piece>& pieces) {
  return pieces.empty() ? 4 : std::ranges::min(pieces, {}, &Piece::bytes).bytes;
}

bool is_local(const Value& pointer) { return pointer.variable != nullptr && pointer.variable->slots; }

// The program is made for one dispatch, so its push constants are constants.
std::optional<Regs> push_constants_at(Translator& translator, const Value& pointer, const std::vector<Piece>& pieces) {
  const std::optional<std::uint32_t> offset = translator.builder().constant_value(pointer.regs[0]);
  if (!offset || pointer.variable == nullptr ||
      translator.program().regions[pointer.variable->regions[0]].kind != Region::Kind::kPushConstants) {
    return std::nullopt;
  }
  const std::vector<std::byte>& bytes = translator.dispatch().push_constants;
  Regs regs;
  for (const Piece& piece : pieces) {
    if (*offset + piece.offset + piece.bytes > bytes.size()) {
      return std::nullopt;
    }
    std::uint32_t bits = 0;
    std::memcpy(&bits, &bytes[*offset + piece.offset], piece.bytes);
    regs.push_back(translator.builder().constant(bits));
  }
  return regs;
}

Regs load_pieces(Translator& translator, const Instruction& site, const Value& pointer,
                 const std::vector<Piece>& pieces) {
  if (const std::optional<Regs> constants = push_constants_at(translator, pointer, pieces)) {
    return *constants;
  }
  const Location location(translator, site, pointer, Access::Kind::kRead, narrowest(pieces));
  const Effect load = [location, pieces](Workgroup& workgroup, const Step& step) {
    location.for_each_region(workgroup, step, [&](Access& access) {
      for (std::size_t i = 0; i < pieces.size(); ++i) {
        access.displacement = pieces[i].offset;
        access.bytes = pieces[i].bytes;
        workgroup.load(access, step.out[i]);
      }
    });
    location.doubt_results(workgroup, step);
  };
  return translator.builder().effect(load, pointer.regs, pieces.size());
}

Regs load(Translator& translator, const Instruction& site, const Value& pointer) {
  if (is_local(pointer)) {
    return load_local(translator, site, pointer);
  }
  const std::vector<Field> fields = fields_of(translator.pointee(pointer));
  const Regs loaded = load_pieces(translator, site, pointer, pieces_of(fields));
  Regs regs;
  for (const Field& field : fields) {
    const Scalar bits{field.type, loaded[regs.size()], loaded[regs.size() + registers_in(field.type) - 1]};
    from_bits(translator.builder(), bits, field.type).append_to(regs);
  }
  return regs;
}

void store(Translator& translator, const Instruction& site, const Value& pointer, const Regs& values) {
  if (is_local(pointer)) {
    store_local(translator, site, pointer, values);
    return;
  }
  const std::vector<Field> fields = fields_of(translator.pointee(pointer));
  const std::vector<Piece> pieces = pieces_of(fields);
  Regs operands = pointer.regs;
  for (const Field& field : fields) {
    const std::size_t next = operands.size() - pointer.regs.size();
    const Scalar value{field.type, values.at(next), values.at(next + registers_in(field.type) - 1)};
    as_bits(translator.builder(), value).append_to(operands);
  }
  const Location location(translator, site, pointer, Access::Kind::kWrite, narrowest(pieces));
  const Effect store_pieces = [location, pieces](Workgroup& workgroup, const Step& step) {
    location.for_each_region(workgroup, step, [&](Access& access) {
      for (std::size_t i = 0; i < pieces.size(); ++i) {
        access.displacement = pieces[i].offset;
        access.bytes = pieces[i].bytes;
        workgroup.store(access, step.in[location.pointer_registers() + i]);
      }
    });
  };
  translator.builder().effect(store_pieces, operands, 0);
}

}  // namespace

void add_loads_and_stores(InstructionSet& set) {
  set.add(Op::OpLoad, [](Translator& translator, const Instruction& instruction) {
    translator.define(instruction, load(translator, instruction, translator.value(instruction[0])));
  });
  set.add(Op::OpStore, [](Translator& translator, const Instruction& instruction) {
    store(translator, instruction, translator.value(instruction[0]), translator.value(instruction[1]).regs);
  });
  set.add(Op::OpCopyMemory, [](Translator& translator, const Instruction& instruction) {
    const Regs values = load(translator, instruction, translator.value(instruction[1]));
    store(translator, instruction, translator.value(instruction[0]), values);
  });
}

}  // namespace vkvet::reference
