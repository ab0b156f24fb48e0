find_package(CLI11 REQUIRED)

add_executable(server_bench EXCLUDE_FROM_ALL fleet.cpp latency.cpp main.cpp)
target_link_libraries(server_bench PRIVATE CLI11::CLI11 vkvet_server vkvet_test_support)
add_dependencies(server_bench vkvet)
