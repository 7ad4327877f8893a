cmake_minimum_required(VERSION 3.25)
project(tfscope VERSION 0.2.0 LANGUAGES CXX
    DESCRIPTION "Inspector and profiler for TensorFlow's tf.function")

set(TFSCOPE_GUI ON CACHE STRING "Build the window: ON, OFF, or AUTO for whenever Qt 6 is found")
option(TFSCOPE_TESTS "Build the tests, if Qt Test is found" ON)
option(TFSCOPE_WERROR "Treat compiler warnings as errors" OFF)
set(TFSCOPE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Toolchain)
include(Dependencies)
include(Targets)

foreach(folder
        engine/support engine/protocol engine/formats engine/embedded engine/worker engine/xla_hooks
        engine/probe_native engine/session engine/recorder engine/analysis engine/layout engine/report app/cli)
    add_subdirectory(${folder})
endforeach()

if(TFSCOPE_GUI)
    add_subdirectory(views)
    add_subdirectory(app/gui)
endif()

tfscope_data(samples share/tfscope/samples)
tfscope_data(docs share/doc/tfscope)
include(Packaging)

if(TFSCOPE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
