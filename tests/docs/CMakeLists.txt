add_test(NAME Docs.Commands COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/commands.sh $<TARGET_FILE:vkvet>)
set_tests_properties(Docs.Commands PROPERTIES TIMEOUT 600
  ENVIRONMENT VK_DRIVER_FILES=${PROJECT_BINARY_DIR}/share/vkvet/lavapipe.json)
