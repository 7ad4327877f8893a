# The emulated device is for tests only, and is never installed.
add_library(tfscope_emulated_device MODULE emulated_device.cpp)
target_include_directories(tfscope_emulated_device PRIVATE "${PROJECT_SOURCE_DIR}/engine/embedded/runtime")
target_compile_options(tfscope_emulated_device PRIVATE ${TFSCOPE_WARNINGS} $<$<CONFIG:Quick>:-O2>)
target_link_libraries(tfscope_emulated_device PRIVATE Threads::Threads)
set_target_properties(tfscope_emulated_device PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test-bin")

if(TARGET tfscope_activity)
    target_link_libraries(tfscope_emulated_device PRIVATE tfscope_activity)
    target_compile_definitions(tfscope_emulated_device PRIVATE TFSCOPE_HAS_CUPTI)
    include_directories("${PROJECT_SOURCE_DIR}/engine/embedded/runtime")
    tfscope_tests(tfscope_activity)
endif()
