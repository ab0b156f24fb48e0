// The arguments of a shader that copies rows of k elements. For an expert-indexed product it also reorders them.
#include "common/prelude.glsl"

layout(push_constant) uniform Arguments {
  uint first_group;
  uint k;
  uint pieces;      // In all rows together. A lane copies one.
  uint pairs;       // How many pairs of a token and an expert there are, or 0 if the rows keep their order.
  uint repeats;     // How many pairs share a row of b.
  uint batch_rows;  // For blocks: the rows that a batch has before it is padded.
};

// The pair in each sorted row: see route.comp.
layout(binding = 2) readonly buffer Order { uint order[]; };

// Where a piece of the sorted rows lies in the unsorted ones. False if there is nothing to copy.
bool find_piece(uint piece, uint pieces_in_row, out uint unsorted) {
  unsorted = piece;
  if (pairs == 0 || piece >= pieces) {
    return piece < pieces;
  }
  const uint pair = order[piece / pieces_in_row];
  unsorted = pair / repeats * pieces_in_row + piece % pieces_in_row;
  return pair < pairs;
}
