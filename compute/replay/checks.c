/* Compares the values that checks.bin lists with those in buffer-N.expected.bin. */
#include "replay.h"

/* checks.bin is an array of these. */
typedef struct {
  uint64_t offset;
  uint16_t buffer;
  uint8_t bytes;
  uint8_t fraction_bits; /* Of a float. With 0, the bits must be equal. */
  float bound;           /* How far from the expected float a right one may be. */
} Check;

static double power_of_two(int exponent) {
  double power = 1;
  for (; exponent > 0; --exponent) {
    power *= 2;
  }
  for (; exponent < 0; ++exponent) {
    power /= 2;
  }
  return power;
}

/* A float of any width, or else an integer. */
static double number_in(uint64_t bits, const Check* check) {
  if (check->fraction_bits == 0) {
    return (double)bits;
  }
  const int sign_bit = check->bytes * 8 - 1;
  const int all_ones = (1 << (sign_bit - check->fraction_bits)) - 1;
  const int exponent = (int)(bits >> check->fraction_bits) & all_ones;
  const uint64_t one = 1ULL << check->fraction_bits;
  const double fraction = (double)(bits & (one - 1)) / (double)one;
  const double sign = bits >> sign_bit ? -1 : 1;
  if (exponent == all_ones) {
    return sign * strtod(fraction == 0 ? "inf" : "nan", NULL);
  }
  const int bias = all_ones / 2;
  return sign * (exponent == 0 ? fraction * power_of_two(1 - bias) : (1 + fraction) * power_of_two(exponent - bias));
}

static uint64_t bits_in(const unsigned char* contents, size_t bytes, const Check* check) {
  require(check->bytes <= sizeof(uint64_t) && check->offset < bytes && check->bytes <= bytes - check->offset,
          "a checked value lies outside its buffer");
  uint64_t bits = 0;
  memcpy(&bits, contents + check->offset, check->bytes);
  return bits;
}

static uint64_t expected_bits(const Check* check) {
  static unsigned char* contents[kMostItems];
  static size_t bytes[kMostItems];
  if (contents[check->buffer] == NULL) {
    contents[check->buffer] = read_file(buffer_file(check->buffer, ".expected"), &bytes[check->buffer]);
  }
  return bits_in(contents[check->buffer], bytes[check->buffer], check);
}

static int is_right(uint64_t actual, uint64_t expected, const Check* check) {
  if (actual == expected) {
    return 1;
  }
  const double error = number_in(actual, check) - number_in(expected, check);
  return check->fraction_bits != 0 && error <= check->bound && error >= -check->bound;
}

int are_values_right(const Buffer* buffers, uint32_t buffer_count) {
  enum { kMostShown = 8 };
  size_t bytes = 0;
  Check* checks = read_file("checks.bin", &bytes);
  const size_t count = bytes / sizeof(Check);
  size_t wrong = 0;
  for (const Check* check = checks; check < checks + count; ++check) {
    require(check->buffer < buffer_count, "a checked value has no buffer");
    const uint64_t actual = bits_in(buffers[check->buffer].contents, buffers[check->buffer].bytes, check);
    const uint64_t expected = expected_bits(check);
    if (is_right(actual, expected, check)) {
      continue;
    }
    if (++wrong <= kMostShown) {
      printf("byte %llu of buffer %u has %.10g, and should have %.10g within %.2g\n", (unsigned long long)check->offset,
             check->buffer, number_in(actual, check), number_in(expected, check), check->bound);
    }
  }
  printf("%zu of %zu checked values are wrong\n", wrong, count);
  free(checks);
  return wrong == 0;
}
