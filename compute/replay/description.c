/* Reads replay.txt, in which each line is a keyword and its values. */
#include "replay.h"

/* Moves `text` past the number. */
static uint64_t take_number(char** text) {
  const char* start = *text;
  const uint64_t number = strtoull(start, text, 0);
  require(*text != start, "a number is missing in replay.txt");
  return number;
}

static uint32_t next_index(uint32_t* count, uint32_t most) {
  require(*count < most, "replay.txt has too many lines of one kind");
  return (*count)++;
}

static void read_constant(Description* into, char* values) {
  const uint32_t index = next_index(&into->constant_count, kMostItems);
  into->constants[index].constantID = take_number(&values);
  into->constants[index].offset = index * sizeof(uint64_t);
  into->constants[index].size = take_number(&values);
  into->constant_bits[index] = take_number(&values);
}

static void read_binding(Description* into, VkDescriptorType type, char* values) {
  Binding* binding = &into->bindings[next_index(&into->binding_count, kMostItems)];
  binding->type = type;
  binding->set = take_number(&values);
  binding->binding = take_number(&values);
  binding->element = take_number(&values);
  binding->buffer = take_number(&values);
  binding->offset = take_number(&values);
  binding->bytes = take_number(&values);
  require(binding->set < kMostSets, "a set's number is too large");
}

static void read_line(Description* into, const char* keyword, char* values) {
  if (strcmp(keyword, "device") == 0) { /* VENDOR_ID DEVICE_ID DRIVER_VERSION: the one to prefer. */
    into->vendor_id = take_number(&values);
    into->device_id = take_number(&values);
    into->driver_version = take_number(&values);
  } else if (strcmp(keyword, "extension") == 0) { /* NAME: the device must have it. */
    snprintf(into->extensions[next_index(&into->extension_count, kMostItems)], kLongestName, "%s", values);
  } else if (strcmp(keyword, "robustness") == 0) { /* 0, 1 for robustBufferAccess, or 2 for robustBufferAccess2 */
    into->robustness = take_number(&values);
  } else if (strcmp(keyword, "entry_point") == 0) { /* NAME, in shader.spv */
    snprintf(into->entry_point, kLongestName, "%s", values);
  } else if (strcmp(keyword, "subgroup_size") == 0) { /* The SIZE that the pipeline requires, or 0. */
    into->subgroup_size = take_number(&values);
  } else if (strcmp(keyword, "varying_subgroup_size") == 0) {
    into->stage_flags |= VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT;
  } else if (strcmp(keyword, "full_subgroups") == 0) {
    into->stage_flags |= VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  } else if (strcmp(keyword, "constant") == 0) { /* ID BYTES BITS */
    read_constant(into, values);
  } else if (strcmp(keyword, "push") == 0) { /* The next WORD of the push constants. */
    into->push_words[next_index(&into->push_count, kMostPushWords)] = take_number(&values);
  } else if (strcmp(keyword, "buffer") == 0) { /* The ADDRESS that push constants give the next buffer-N.bin, or 0. */
    into->old_addresses[next_index(&into->buffer_count, kMostItems)] = take_number(&values);
  } else if (strcmp(keyword, "storage") == 0) { /* SET BINDING ELEMENT BUFFER OFFSET BYTES, in rising order. */
    read_binding(into, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, values);
  } else if (strcmp(keyword, "uniform") == 0) { /* The same. */
    read_binding(into, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, values);
  } else { /* X Y Z. With zeros the shader is only compiled. */
    require(strcmp(keyword, "grid") == 0, "replay.txt has an unknown keyword");
    for (int axis = 0; axis < 3; ++axis) {
      into->grid[axis] = take_number(&values);
    }
  }
}

const Description* read_description(void) {
  static Description description;
  size_t bytes = 0;
  char* text = read_file("replay.txt", &bytes);
  text[bytes] = '\0';
  for (char* line = strtok(text, "\r\n"); line != NULL; line = strtok(NULL, "\r\n")) {
    char* values = line + strcspn(line, " ");
    if (*values == ' ') {
      *values++ = '\0';
    }
    read_line(&description, line, values);
  }
  free(text);
  return &description;
}
