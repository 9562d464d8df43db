# These keep both cores of a small machine busy with thousands of threads, which would starve any other test.
foreach(sampler bpf timer)
  set_tests_properties("Of/OwnSampler.LosesNoWaitOfTwoThousandWakingThreads/${sampler}" PROPERTIES RUN_SERIAL ON)
endforeach()
