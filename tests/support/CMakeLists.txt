vkvet_library(vkvet_test_support vkvet_quirks reproc++)

# The validation layer's own manifest leaves its library to the search path, which the worker keeps empty.
find_library(VALIDATION_LIBRARY VkLayer_khronos_validation REQUIRED)
find_file(VALIDATION_MANIFEST VkLayer_khronos_validation.json PATH_SUFFIXES share/vulkan/explicit_layer.d REQUIRED)
file(READ ${VALIDATION_MANIFEST} manifest)
string(JSON manifest SET "${manifest}" layer library_path "\"${VALIDATION_LIBRARY}\"")
file(WRITE ${PROJECT_BINARY_DIR}/validation/layer.json "${manifest}")
