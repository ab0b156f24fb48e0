# Dependencies point one way. This stops the build at an include that points the other.
set(may_use_quirks "quirks")
set(may_use_compute/kernels "compute/kernels|quirks")
set(may_use_compute/vulkan "compute/vulkan|compute/kernels|quirks")
set(may_use_compute/worker "compute|quirks")
set(may_use_probe "probe|compute/kernels/catalog|compute/worker/protocol|db/import|quirks")
set(may_use_db "db|quirks")
set(may_use_server "server|db|quirks")
set(may_use_cli "cli|probe|server|db|compute/kernels/catalog|compute/worker/protocol|quirks")

foreach(folder IN ITEMS quirks compute/kernels compute/vulkan compute/worker probe db server cli)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*pp)
  string(REPLACE / - name ${folder})
  set(stamp ${PROJECT_BINARY_DIR}/dependencies/${name})
  add_custom_command(
    OUTPUT ${stamp}
    COMMAND ${CMAKE_COMMAND} "-Dfiles=${files}" -Dallowed=${may_use_${folder}} -Dstamp=${stamp}
            -P ${CMAKE_CURRENT_LIST_DIR}/check_includes.cmake
    DEPENDS ${files} ${CMAKE_CURRENT_LIST_FILE}
    COMMENT "Checking what ${folder} includes"
    VERBATIM)
  list(APPEND stamps ${stamp})
endforeach()
add_custom_target(vkvet_dependencies ALL DEPENDS ${stamps})
