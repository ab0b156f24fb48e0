// The bytes of a word, with 32-bit arithmetic alone.

ivec4 signed_bytes(uint word) { return ivec4(uvec4(word) << uvec4(24, 16, 8, 0)) >> 24; }

ivec4 unsigned_bytes(uint word) { return signed_bytes(word) & 0xff; }

int sum_of(ivec4 values) { return values.x + values.y + values.z + values.w; }
