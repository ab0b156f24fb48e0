/* Preloaded into ggml's test-backend-ops, which sends every token of a test file's expert product to the same few
 * experts, and so would read a fraction of the weights. This gives each token a random choice instead.
 *
 * The benchmark describes the choices as llama.cpp has them: as the start of rows that are as long as there are
 * experts. They are the only tensor that the program writes in parts. */

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct ggml_tensor;

size_t ggml_nbytes(const struct ggml_tensor* tensor) __attribute__((weak));
int64_t ggml_nrows(const struct ggml_tensor* tensor) __attribute__((weak));

enum { kMostExperts = 1024 };

/* The first `used` of `choices` become distinct experts. */
static void choose_experts(int32_t* choices, size_t used, size_t experts) {
  for (size_t expert = 0; expert < experts; ++expert) {
    choices[expert] = (int32_t)expert;
  }
  for (size_t place = 0; place < used && place < experts; ++place) {
    const size_t drawn = place + (size_t)random() % (experts - place);
    const int32_t expert = choices[drawn];
    choices[drawn] = choices[place];
    choices[place] = expert;
  }
}

/* NOLINTNEXTLINE(misc-use-internal-linkage): it takes the place of ggml's own. */
__attribute__((visibility("default"))) void ggml_backend_tensor_set(struct ggml_tensor* tensor, const void* data,
                                                                    size_t offset, size_t size) {
  void (*original)(struct ggml_tensor*, const void*, size_t, size_t) = NULL;
  *(void**)&original = dlsym(RTLD_NEXT, "ggml_backend_tensor_set");
  const size_t tokens = (size_t)ggml_nrows(tensor);
  const size_t experts = tokens > 1 ? (ggml_nbytes(tensor) - size) / (tokens - 1) / sizeof(int32_t) : 0;
  int32_t choices[kMostExperts];
  if (experts > 0 && experts <= kMostExperts) {
    choose_experts(choices, size / sizeof(int32_t), experts);
    data = choices;
    if (offset == 0) {
      (void)fputs(VKVET_SPREAD_MESSAGE, stdout); /* It lands on the line that gives the case's time. */
    }
  }
  original(tensor, data, offset, size);
}
