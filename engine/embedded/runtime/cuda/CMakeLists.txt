# The GPU plugin and its check. This folder also builds by itself, with only the CUDA toolkit:
#   cmake -S engine/embedded/runtime/cuda -B build-gpu && cmake --build build-gpu --target check
cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    project(tfscope_gpu_check LANGUAGES CXX)
    set(CMAKE_CXX_STANDARD 20)
    set(CMAKE_BUILD_TYPE Release)
    set(CMAKE_POSITION_INDEPENDENT_CODE ON)
    set(alone ON)
endif()
option(TFSCOPE_CUDA "Build the GPU plugin, if the CUDA toolkit is found" ON)

add_library(tfscope_device_loader STATIC plugin_loader.cpp)
target_link_libraries(tfscope_device_loader PUBLIC ${CMAKE_DL_LIBS})

if(alone OR TFSCOPE_TESTS)
    add_executable(tfscope-gpu-check check/kernel_checks.cpp check/main.cpp)
    target_link_libraries(tfscope-gpu-check PRIVATE tfscope_device_loader)
    target_compile_options(tfscope-gpu-check PRIVATE ${TFSCOPE_WARNINGS} -O1)
endif()

find_program(NVCC nvcc PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
if(NVCC AND TFSCOPE_CUDA)
    get_filename_component(toolkit "${NVCC}" DIRECTORY)
    set(CUDAToolkit_ROOT "${toolkit}/.." CACHE PATH "")
    find_package(CUDAToolkit 12 GLOBAL)
endif()
if(NOT CUDAToolkit_FOUND)
    if(alone)
        message(FATAL_ERROR "The GPU check needs the CUDA toolkit, 12 or later, with nvcc on the PATH.")
    endif()
    message(STATUS "No CUDA toolkit, 12 or later, was found: building without the GPU plugin")
    return()
endif()

if(TARGET CUDA::cupti)
    add_library(tfscope_activity STATIC activity_decoder.cpp)
    target_link_libraries(tfscope_activity PUBLIC CUDA::cupti)
    target_compile_options(tfscope_activity PRIVATE ${TFSCOPE_WARNINGS})
endif()
# The sanitizers cannot see into device code. They check the same kernels on the emulated device.
if(TFSCOPE_SANITIZE)
    return()
endif()

# Machine code for each generation, since a driver that is older than the toolkit rejects its PTX. That is for later GPUs.
set(architectures 75-real 80-real 90)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 100-real 120-real)
endif()
set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "")
set(CMAKE_CUDA_COMPILER "${NVCC}")
set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
enable_language(CUDA)

add_library(tfscope_cuda MODULE blas.cpp cuda_device.cpp launchers.cu)
if(TARGET tfscope_activity)
    target_sources(tfscope_cuda PRIVATE tracer.cpp)
    target_link_libraries(tfscope_cuda PRIVATE tfscope_activity)
else()
    target_sources(tfscope_cuda PRIVATE no_tracer.cpp)
endif()
target_link_libraries(tfscope_cuda PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
# Warnings are errors because a host function reached from a kernel is only a warning, and leaves the kernel empty.
target_compile_options(tfscope_cuda PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${TFSCOPE_WARNINGS}>
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Werror=all-warnings>")
# The kernels keep to C++17, the newest level that CMake 3.25 can ask of nvcc.
set_target_properties(tfscope_cuda PROPERTIES CUDA_STANDARD 17 UNITY_BUILD OFF BUILD_RPATH "${CUDAToolkit_LIBRARY_DIR}"
    INSTALL_RPATH "${CUDAToolkit_LIBRARY_DIR}" INSTALL_RPATH_USE_LINK_PATH ON)

if(alone)
    add_custom_target(check COMMAND tfscope-gpu-check $<TARGET_FILE:tfscope_cuda> DEPENDS tfscope_cuda USES_TERMINAL)
endif()
