include(shaders.cmake)

vkvet_library(vkvet_kernels vkvet_quirks Threads::Threads)

# Each folder NAME but common/ is a kernel: its sources define NAME_kernels(), and its shaders are embedded.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(FILTER sources EXCLUDE REGEX "^common/")
file(GLOB_RECURSE shaders CONFIGURE_DEPENDS *.comp)
vkvet_shaders(vkvet_kernels ${shaders})

list(TRANSFORM sources REPLACE "/.*$" "_kernels()" OUTPUT_VARIABLE calls)
list(REMOVE_DUPLICATES calls)
list(JOIN calls ", " calls)
configure_file(registry.cpp.in registry.cpp @ONLY)
target_sources(vkvet_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/registry.cpp)

# The host's side of a kernel handles billions of elements. Clang vectorises such loops unasked.
target_compile_options(vkvet_kernels PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-O3;-fno-trapping-math>")
