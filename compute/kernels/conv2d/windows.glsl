// Lets a product's shader take the windows of a convolution as the rows of a. Rows count on through the images.

layout(constant_id = 16) const uint SIZE_X = 1;
layout(constant_id = 17) const uint WINDOW_X = 1;
layout(constant_id = 18) const uint OUTPUTS_X = 1;
layout(constant_id = 19) const uint STRIDE_X = 1;
layout(constant_id = 20) const uint PADDING_X = 0;
layout(constant_id = 21) const uint DILATION_X = 1;
layout(constant_id = 22) const uint SIZE_Y = 1;
layout(constant_id = 23) const uint WINDOW_Y = 1;
layout(constant_id = 24) const uint OUTPUTS_Y = 1;
layout(constant_id = 25) const uint STRIDE_Y = 1;
layout(constant_id = 26) const uint PADDING_Y = 0;
layout(constant_id = 27) const uint DILATION_Y = 1;
layout(constant_id = 28) const uint CHANNELS = 1;

layout(binding = 0) readonly buffer ImageElements { float image_elements[]; };

// Where a window starts in the padded image, and which image that is.
uvec3 origin_of(uint row) {
  return uvec3(row % OUTPUTS_X * STRIDE_X, row / OUTPUTS_X % OUTPUTS_Y * STRIDE_Y, row / (OUTPUTS_X * OUTPUTS_Y));
}

uvec2 offset_of(uint tap) { return uvec2(tap % WINDOW_X * DILATION_X, tap / WINDOW_X * DILATION_Y); }

// In the images as they are given. A row goes channel by channel, as the weights do.
float window_element(uint row, uint column) {
  const uint TAPS = WINDOW_X * WINDOW_Y;
  const uvec3 origin = origin_of(row);
  const uvec2 at = origin.xy + offset_of(column % TAPS) - uvec2(PADDING_X, PADDING_Y);
  const uint plane = origin.z * CHANNELS + column / TAPS;
  return at.x < SIZE_X && at.y < SIZE_Y ? image_elements[(plane * SIZE_Y + at.y) * SIZE_X + at.x] : 0;
}

// The index of a vector in the images as interleave.comp leaves them. A row goes tap by tap. The padding is stored, so
// the index is a sum of one term for the row and one for the column.
uint window_vector(uint row, uint column) {
  const uint VECTORS = (CHANNELS + 7) / 8;
  const uint WIDTH = SIZE_X + 2 * PADDING_X;
  const uvec3 origin = origin_of(row);
  const uvec2 offset = offset_of(column / VECTORS);
  const uint of_row = ((origin.z * (SIZE_Y + 2 * PADDING_Y) + origin.y) * WIDTH + origin.x) * VECTORS;
  const uint of_column = (offset.y * WIDTH + offset.x) * VECTORS + column % VECTORS;
  return of_row + of_column;
}
