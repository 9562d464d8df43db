# browser_test(NAME FILE)
#
# Registers a node:test script with ctest. FILE is relative to tests/, and builds on tests/support/browser.js.
function(browser_test name file)
  add_test(NAME ${name} COMMAND node "${PROJECT_SOURCE_DIR}/tests/${file}")
  set_tests_properties(${name} PROPERTIES
    LABELS end_to_end TIMEOUT 600 ENVIRONMENT "PERF_JAVA_BUILD=${PROJECT_BINARY_DIR}")
endfunction()
