# Language level, flags and output folders, for every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
# moc needs no library to be built first, and waiting for them would leave cores idle.
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_QUICK "-O0 -DNDEBUG")
set(CMAKE_CXX_FLAGS_CHECKED "-O1 -g1")

set(TFSCOPE_WARNINGS -Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC 12 raises these inside the standard library's own inlined code.
    list(APPEND TFSCOPE_WARNINGS -Wno-restrict -Wno-maybe-uninitialized -Wno-array-bounds -Wno-stringop-overread
        -Wno-stringop-overflow)
endif()
if(TFSCOPE_WERROR)
    list(APPEND TFSCOPE_WARNINGS -Werror)
endif()

if(TFSCOPE_SANITIZE)
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${TFSCOPE_SANITIZE}>
        $<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize-recover=all>)
    add_link_options(-fsanitize=${TFSCOPE_SANITIZE})
    if(TFSCOPE_SANITIZE STREQUAL "thread")
        # With this macro, protobuf's headers give its maps another layout than the installed library has.
        add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-U__SANITIZE_THREAD__>)
    endif()
endif()

find_program(CCACHE ccache)
if(CCACHE)
    # Relative paths let every checkout share one cache.
    set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${CCACHE}")
endif()
find_program(MOLD mold)
if(MOLD)
    add_link_options(-fuse-ld=mold)
endif()
add_link_options(-Wl,--as-needed)

# The build tree has the layout of an installation, so programs find their files the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(TFSCOPE_NATIVE_DIR lib/tfscope/native)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${TFSCOPE_NATIVE_DIR}")
