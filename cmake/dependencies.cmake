# Dependencies point one way. This stops the build at an include that points the other.

# vkvet_may_include(FOLDER OTHERS...): files in FOLDER and below may include their own, and those in OTHERS.
function(vkvet_may_include folder)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*pp)
  string(JOIN | allowed ${folder} ${ARGN})
  string(REPLACE / - name ${folder})
  set(stamp ${PROJECT_BINARY_DIR}/dependencies/${name})
  add_custom_command(
    OUTPUT ${stamp}
    COMMAND ${CMAKE_COMMAND} "-Dfiles=${files}" -Dallowed=${allowed} -Dstamp=${stamp}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_includes.cmake
    DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    COMMENT "Checking what ${folder} includes"
    VERBATIM)
  target_sources(vkvet_dependencies PRIVATE ${stamp})
endfunction()

add_custom_target(vkvet_dependencies ALL)

# The folders that the lookup library is built from.
vkvet_may_include(base/core)
vkvet_may_include(base/os/host base/core)
set(light base/core base/os/host)
vkvet_may_include(quirks/model ${light})
vkvet_may_include(quirks/matching ${light} quirks/model)
vkvet_may_include(quirks/evidence ${light} quirks/model quirks/matching)
vkvet_may_include(quirks/policy ${light} quirks/model quirks/matching quirks/evidence)
vkvet_may_include(quirks/lookup ${light} quirks/model quirks/matching quirks/evidence quirks/policy)

vkvet_may_include(base)
vkvet_may_include(quirks base)
set(shared base quirks)
vkvet_may_include(engines ${shared})

vkvet_may_include(compute/kernels ${shared})
vkvet_may_include(compute/reference ${shared} compute/kernels)
vkvet_may_include(compute/cases ${shared} compute/kernels compute/reference)
vkvet_may_include(compute/vulkan ${shared} compute/kernels)
vkvet_may_include(compute/worker ${shared} compute)

# All that the main program sees of compute/, so that it never loads a driver.
set(compute_interface compute/cases compute/kernels/catalog compute/reference/cases compute/worker/protocol)
vkvet_may_include(probe ${shared} ${compute_interface})
vkvet_may_include(db ${shared})
vkvet_may_include(server/client ${shared})
vkvet_may_include(server ${shared} db workflows/explain)
vkvet_may_include(workflows ${shared} ${compute_interface} compute/reference engines probe db server/client)
vkvet_may_include(cli ${shared} ${compute_interface} engines probe db server workflows)
