# The sources of isa/ are compiled once per instruction set. The baseline is linked in. Each wider set is a module of
# its own with hidden symbols, because the linker would otherwise merge the inline functions of different sets.
tfscope_library(cpu HOT PREFIX runtime/cpu FOLDERS . PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

function(_tfscope_instruction_set target kind name)
    add_library(${target} ${kind} isa/loops.cpp)
    target_include_directories(${target} PRIVATE "${PROJECT_BINARY_DIR}/include/cpu")
    target_link_libraries(${target} PRIVATE Eigen3::Eigen)
    target_compile_definitions(${target} PRIVATE TFSCOPE_INSTRUCTION_SET="${name}")
    target_compile_options(${target} PRIVATE ${TFSCOPE_WARNINGS} -Wno-ignored-attributes -Wno-uninitialized -O2 ${ARGN})
endfunction()

_tfscope_instruction_set(tfscope_cpu_baseline OBJECT baseline)
target_sources(tfscope_cpu PRIVATE $<TARGET_OBJECTS:tfscope_cpu_baseline>)
target_compile_definitions(tfscope_cpu PRIVATE TFSCOPE_NATIVE_DIR="${TFSCOPE_NATIVE_DIR}")

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    _tfscope_instruction_set(tfscope_cpu_avx2 MODULE avx2 -march=x86-64-v3)
    _tfscope_instruction_set(tfscope_cpu_avx512 MODULE avx512 -march=x86-64-v4)
    foreach(module tfscope_cpu_avx2 tfscope_cpu_avx512)
        target_compile_definitions(${module} PRIVATE TFSCOPE_LOOPS_MODULE)
        add_dependencies(tfscope_cpu ${module})
    endforeach()
endif()
