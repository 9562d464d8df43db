browser_test(ViewerOnARecording end_to_end/viewer/recording_test.js)
browser_test(ViewerOnOtherInputs end_to_end/viewer/inputs_test.js)
browser_test(ViewerSums end_to_end/viewer/sums_test.js)
browser_test(ViewerControls end_to_end/viewer/controls_test.js FIREFOX_TOO)
browser_test(ViewerOnTracks end_to_end/viewer/tracks_test.js FIREFOX_TOO)

add_executable(write_incident end_to_end/viewer/fixture/incident.cpp)
target_link_libraries(write_incident PRIVATE formats)
set_target_properties(write_incident PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
