find_program(NODE node REQUIRED)
find_program(NPM npm REQUIRED)

set(playwright playwright-core@1.66.1)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/node_modules)
add_custom_command(OUTPUT ${modules}/playwright-core/package.json
  COMMAND ${NPM} install ${playwright} --prefix ${CMAKE_CURRENT_BINARY_DIR} --no-save --no-package-lock --ignore-scripts
          --no-audit --no-fund --prefer-offline --loglevel=error)
add_custom_target(browser_test ALL DEPENDS ${modules}/playwright-core/package.json vkvet device_opener)

add_test(NAME Browser.Dashboard COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/dashboard_test.js)
set_tests_properties(Browser.Dashboard PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
  ENVIRONMENT "NODE_PATH=${modules};VKVET_BUILD=${PROJECT_BINARY_DIR}")
