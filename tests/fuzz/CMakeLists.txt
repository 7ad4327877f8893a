tfscope_library(fuzz_targets FOLDERS targets PUBLIC tfscope_formats PRIVATE tfscope_recorder tfscope_layout)
tfscope_tests(tfscope_fuzz_targets)

if(TFSCOPE_SANITIZE MATCHES "fuzzer")
    add_executable(fuzzer fuzzer.cpp)
    target_link_libraries(fuzzer PRIVATE tfscope_fuzz_targets)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
