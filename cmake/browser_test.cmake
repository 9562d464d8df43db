# browser_test(NAME FILE [FIREFOX_TOO])
#
# Registers a node:test script with ctest. FILE is relative to tests/, and builds on tests/support/browser.js.
# It runs in Chromium and, with FIREFOX_TOO, again in Firefox as NAME.Firefox.
function(browser_test name file)
  set(environment "PERF_JAVA_BUILD=${PROJECT_BINARY_DIR}")
  add_test(NAME ${name} COMMAND node "${PROJECT_SOURCE_DIR}/tests/${file}")
  set_tests_properties(${name} PROPERTIES LABELS end_to_end TIMEOUT 600 ENVIRONMENT "${environment}")
  if("FIREFOX_TOO" IN_LIST ARGN)
    add_test(NAME ${name}.Firefox COMMAND node "${PROJECT_SOURCE_DIR}/tests/${file}")
    set_tests_properties(${name}.Firefox PROPERTIES
      LABELS end_to_end TIMEOUT 600 ENVIRONMENT "${environment};PERF_JAVA_BROWSER=firefox")
  endif()
endfunction()
