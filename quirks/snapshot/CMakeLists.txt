file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/write_rules.cpp$")
add_library(vkvet_snapshot STATIC ${sources})
target_link_libraries(vkvet_snapshot PUBLIC vkvet_quirks)

# The policy file with the shipped rules alone, for machines that were never probed.
add_executable(vkvet_write_rules write_rules.cpp)
target_link_libraries(vkvet_write_rules PRIVATE vkvet_snapshot)
set_target_properties(vkvet_write_rules PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(installed_policy ${PROJECT_BINARY_DIR}/share/vkvet/policy.db)
add_custom_command(OUTPUT ${installed_policy} DEPENDS vkvet_write_rules
                   COMMAND vkvet_write_rules ${CMAKE_CURRENT_BINARY_DIR}/policy.db
                   COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_BINARY_DIR}/policy.db ${installed_policy})
add_custom_target(vkvet_installed_policy ALL DEPENDS ${installed_policy})
install(FILES ${installed_policy} DESTINATION share/vkvet COMPONENT lookup)
