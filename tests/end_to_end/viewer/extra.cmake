browser_test(ViewerOnARecording end_to_end/viewer/recording_test.js)
browser_test(ViewerOnOtherInputs end_to_end/viewer/inputs_test.js)
browser_test(ViewerSums end_to_end/viewer/sums_test.js)
