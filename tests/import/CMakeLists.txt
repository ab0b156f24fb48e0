vkvet_tests(import vkvet_explain vkvet_kernels)
add_dependencies(import_test vkvet)
file(GLOB reports CONFIGURE_DEPENDS reports/*)
vkvet_embed(import_test report_fixtures ${CMAKE_CURRENT_SOURCE_DIR}/reports ${reports})
