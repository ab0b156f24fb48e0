find_package(benchmark REQUIRED)

add_executable(lookup_bench EXCLUDE_FROM_ALL lookup_bench.cpp ../kernels/shapes.cpp)
# The shared library comes first, so that it is the one whose functions are timed.
target_link_libraries(lookup_bench PRIVATE vkvet::lookup vkvet_snapshot vkvet_kernels benchmark::benchmark)
