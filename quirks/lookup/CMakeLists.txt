# The lookup library. This folder also builds alone, and then needs only SQLite.
cmake_minimum_required(VERSION 3.25)
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../../)
if(NOT PROJECT_NAME STREQUAL vkvet)
  file(STRINGS ${root}/CMakeLists.txt declaration REGEX "^project")
  string(REGEX MATCH "[0-9]+[.][0-9.]+" version "${declaration}")
  project(vkvet VERSION ${version} LANGUAGES C CXX)
endif()

find_package(SQLite3 3.31 REQUIRED)

# The library is all of these folders and nothing else. They use neither nlohmann_json nor std::format.
set(folders base/core base/os/host quirks/model quirks/matching quirks/evidence quirks/policy quirks/lookup)
list(TRANSFORM folders REPLACE ".+" "${root}\\0/*.cpp" OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
add_library(vkvet_lookup_objects OBJECT ${sources})
target_include_directories(vkvet_lookup_objects PRIVATE ${root})
target_include_directories(vkvet_lookup_objects SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
target_compile_features(vkvet_lookup_objects PRIVATE cxx_std_20)
target_compile_definitions(vkvet_lookup_objects PRIVATE VKVET_BUILDING_DLL)
# Without this GCC does not vectorise the cost model, and a pick takes twice as long.
target_compile_options(vkvet_lookup_objects PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-trapping-math>)
set_target_properties(vkvet_lookup_objects PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                      VISIBILITY_INLINES_HIDDEN ON CXX_SCAN_FOR_MODULES OFF)

# The static one is for vkvet's own programs and layer.
add_library(vkvet_lookup_static STATIC $<TARGET_OBJECTS:vkvet_lookup_objects>)
target_link_libraries(vkvet_lookup_static PUBLIC ${SQLite3_LIBRARIES} ${CMAKE_DL_LIBS})
set_target_properties(vkvet_lookup_static PROPERTIES EXCLUDE_FROM_ALL ON)

add_library(vkvet_lookup SHARED $<TARGET_OBJECTS:vkvet_lookup_objects>)
add_library(vkvet::lookup ALIAS vkvet_lookup)
target_link_libraries(vkvet_lookup PRIVATE ${SQLite3_LIBRARIES} ${CMAKE_DL_LIBS})
target_sources(vkvet_lookup INTERFACE FILE_SET HEADERS FILES vkvet.h vkvet_vulkan.h)
set_target_properties(vkvet_lookup PROPERTIES OUTPUT_NAME vkvet EXPORT_NAME lookup VERSION ${PROJECT_VERSION} SOVERSION 0)

# It is loaded into other people's programs, so it brings its own C++ runtime and shows them only its C functions.
if(MINGW)
  target_link_options(vkvet_lookup PRIVATE -static)
elseif(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
  target_link_options(vkvet_lookup PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()

include(CMakePackageConfigHelpers)
configure_file(vkvet.pc.in vkvet.pc @ONLY)
write_basic_package_version_file(vkvetConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS vkvet_lookup EXPORT vkvet
        LIBRARY DESTINATION lib COMPONENT lookup
        ARCHIVE DESTINATION lib COMPONENT lookup
        RUNTIME DESTINATION bin COMPONENT lookup
        FILE_SET HEADERS DESTINATION include COMPONENT lookup)
install(EXPORT vkvet FILE vkvetConfig.cmake NAMESPACE vkvet:: DESTINATION lib/cmake/vkvet COMPONENT lookup)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/vkvetConfigVersion.cmake DESTINATION lib/cmake/vkvet COMPONENT lookup)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/vkvet.pc DESTINATION lib/pkgconfig COMPONENT lookup)
install(FILES example.c DESTINATION share/vkvet COMPONENT lookup)
install(DIRECTORY ../../examples/own_kernels DESTINATION share/vkvet COMPONENT lookup OPTIONAL)
