cmake_minimum_required(VERSION 3.25)
project(vkvet VERSION 0.2.0 LANGUAGES C CXX)

# Another project that fetches this one gets the lookup library alone.
if(NOT PROJECT_IS_TOP_LEVEL)
  add_subdirectory(quirks/lookup)
  return()
endif()

include(cmake/project.cmake)

find_package(nlohmann_json 3.12 REQUIRED)
find_package(Threads REQUIRED)
find_package(VulkanHeaders REQUIRED)

add_subdirectory(base)
add_subdirectory(quirks)
add_subdirectory(engines)
add_subdirectory(compute)
add_subdirectory(db/import)
add_subdirectory(probe)
add_subdirectory(db)
add_subdirectory(web)
add_subdirectory(server)
add_subdirectory(workflows)
add_subdirectory(cli)

option(BUILD_TESTING "Build the tests, and offer the benchmarks" ON)
if(BUILD_TESTING)
  vkvet_add_folders(bench EXCLUDE_FROM_ALL)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/install.cmake)
include(cmake/dependencies.cmake)
include(cmake/precompile.cmake)
