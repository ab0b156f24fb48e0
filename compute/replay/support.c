/* Errors and files. */
#include "replay.h"

void require(int holds, const char* what) {
  if (!holds) {
    fprintf(stderr, "cannot run: %s\n", what);
    exit(kExitCannotRun);
  }
}

void require_success(VkResult result, const char* call) {
  if (result < VK_SUCCESS) {
    fprintf(stderr, "VkResult %d from %s\n", result, call);
    exit(result == VK_ERROR_DEVICE_LOST ? kExitDeviceLost : kExitCannotRun);
  }
}

static const char* folder = ".";

void use_folder(const char* name) { folder = name; }

FILE* open_file(const char* name, const char* mode) {
  char path[FILENAME_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE* file = fopen(path, mode);
  if (file == NULL) {
    perror(path);
    exit(kExitCannotRun);
  }
  return file;
}

void* read_file(const char* name, size_t* bytes) {
  FILE* file = open_file(name, "rb");
  require(fseek(file, 0, SEEK_END) == 0, name);
  *bytes = (size_t)ftell(file);
  void* contents = malloc(*bytes + 1);
  require(contents != NULL && fseek(file, 0, SEEK_SET) == 0 && fread(contents, 1, *bytes, file) == *bytes, name);
  fclose(file);
  return contents;
}

const char* buffer_file(uint32_t index, const char* kind) {
  static char name[kLongestName];
  snprintf(name, sizeof name, "buffer-%u%s.bin", index, kind);
  return name;
}
