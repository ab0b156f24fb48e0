# Settings and helpers that every folder shares.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# The build tree has the layout of an installed one.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
include_directories(${PROJECT_SOURCE_DIR})

# vkvet_library(NAME LINKS...): a static library of the .cpp files in the current folder.
function(vkvet_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# vkvet_embed(TARGET FUNCTION BASE FILES...): defines `vkvet::EmbeddedFiles vkvet::FUNCTION()` in the target, with
# each file named by its path below BASE. See quirks/embedded.hpp.
function(vkvet_embed target function base)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  set(files ${ARGN})
  list(SORT files)
  set(index 0)
  foreach(file IN LISTS files)
    file(RELATIVE_PATH name ${base} ${file})
    set(symbol vkvet_${function}_${index})
    string(APPEND blobs "VKVET_EMBED(${symbol}, \"${file}\")\n")
    string(APPEND entries "      {\"${name}\", {${symbol}, ${symbol}_end}},\n")
    math(EXPR index "${index} + 1")
  endforeach()
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${files}")
  target_sources(${target} PRIVATE ${source})
endfunction()

# vkvet_add_folders(PARENT OPTIONS...): adds each folder of PARENT that has a CMakeLists.txt.
function(vkvet_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder} ${ARGN})
  endforeach()
endfunction()
