# Parsing the standard library and nlohmann_json is most of what compiling or linting a file costs, so it is done once
# for the product and once for the tests. Only Clang lets targets with different definitions share the result.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  return()
endif()

foreach(kind IN ITEMS product tests)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
  add_library(vkvet_precompiled_${kind} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/precompiled.cpp)
  target_link_libraries(vkvet_precompiled_${kind} PRIVATE nlohmann_json::nlohmann_json)
  target_precompile_headers(vkvet_precompiled_${kind} PRIVATE ${CMAKE_CURRENT_LIST_DIR}/precompiled.hpp)
endforeach()
target_precompile_headers(vkvet_precompiled_tests PRIVATE <gmock/gmock.h>)
target_compile_options(vkvet_precompiled_tests PRIVATE -O0)

vkvet_compiled_targets(targets ${PROJECT_SOURCE_DIR})
foreach(target IN LISTS targets)
  get_target_property(folder ${target} SOURCE_DIR)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder}/.)
  get_target_property(sources ${target} SOURCES)
  # The lookup library must keep building without nlohmann_json.
  if(folder MATCHES "^[a-z]" AND NOT folder MATCHES "^quirks/lookup" AND sources MATCHES "[.]cpp")
    set(kind product)
    if(folder MATCHES "^tests")
      set(kind tests)
    endif()
    target_precompile_headers(${target} REUSE_FROM vkvet_precompiled_${kind})
  endif()
endforeach()
