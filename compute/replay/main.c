#include "replay.h"

static void save_buffer(const Buffer* buffer, const char* name) {
  FILE* file = open_file(name, "wb");
  const size_t written = fwrite(buffer->contents, 1, buffer->bytes, file);
  require(fclose(file) == 0 && written == buffer->bytes, name);
}

int main(int count, char** arguments) {
  int saves = 0;
  for (int index = 1; index < count; ++index) {
    if (strcmp(arguments[index], "--save") == 0) {
      saves = 1;
    } else {
      use_folder(arguments[index]);
    }
  }
  const Description* description = read_description();
  const Gpu gpu = open_gpu(description);
  const Pipeline pipeline = create_pipeline(&gpu, description);
  if (description->grid[0] == 0) {
    printf("it compiles\n");
    return kExitRight;
  }

  static Buffer buffers[kMostItems];
  for (uint32_t index = 0; index < description->buffer_count; ++index) {
    buffers[index] = load_buffer(&gpu, buffer_file(index, ""), description->old_addresses[index] != 0);
  }
  run_dispatch(&gpu, description, &pipeline, buffers);
  for (uint32_t index = 0; saves && index < description->buffer_count; ++index) {
    save_buffer(&buffers[index], buffer_file(index, ".actual"));
  }
  return are_values_right(buffers, description->buffer_count) ? kExitRight : kExitWrong;
}
