add_executable(vkvet-bench-reference main.cpp)
target_link_libraries(vkvet-bench-reference PRIVATE vkvet_reference vkvet_executor)
