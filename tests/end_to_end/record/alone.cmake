# These keep both cores of a small machine busy with thousands of threads, which would starve any other test.
foreach(sampler bpf timer)
  set_tests_properties("Of/OwnSampler.LosesNoWaitOfTwoThousandWakingThreads/${sampler}" PROPERTIES RUN_SERIAL ON)
endforeach()

# Each runs up to three recorders, which must look at the JVM within milliseconds.
set(prompt_tests SwappedLibraries.KeepTheirNamesAndCallers SwappedLibraries.KeepThemUnderACommand
                 NamesOfOver512Bytes.AreCutAndNeverAnEarlierOne)
foreach(jdk 8 11 17 21 25 27)
  list(APPEND prompt_tests "Jdk/NamesInTime.InterpretedClassesKeepTheirNamesWhereTheJvmCountsNothing/${jdk}")
endforeach()
foreach(jdk 8 17 27)
  list(APPEND prompt_tests "Jdk/ThreadNames.AreThoseAtTheSamplesTime/${jdk}")
endforeach()
set_tests_properties(${prompt_tests} PROPERTIES RUN_SERIAL ON)

# It keeps every core busy.
set_tests_properties(WaitingTimeOnABusyHost.HasEveryWait PROPERTIES RUN_SERIAL ON)
