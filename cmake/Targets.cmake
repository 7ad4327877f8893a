# How libraries, data folders and tests are declared.

# tfscope_library(NAME [HOT] [QT] [OBJECT] [PREFIX path] [FOLDERS dir...] [PUBLIC lib...] [PRIVATE lib...])
#
# The library tfscope_NAME, from the sources directly in FOLDERS (default: the current folder and all below it).
# Its headers are included as "PREFIX/file.h" (default: the folder's name), and only by targets that link it, so an
# include against the architecture fails the build. HOT keeps it optimised under the `quick` preset, QT runs moc.
function(tfscope_library name)
    cmake_parse_arguments(ARG "HOT;QT;OBJECT" "PREFIX" "FOLDERS;PUBLIC;PRIVATE" ${ARGN})
    if(ARG_FOLDERS)
        set(sources)
        foreach(folder ${ARG_FOLDERS})
            file(GLOB found CONFIGURE_DEPENDS "${folder}/*.cpp" "${folder}/*.h")
            list(APPEND sources ${found})
        endforeach()
    else()
        file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
    endif()
    set(target tfscope_${name})
    if(ARG_OBJECT)
        add_library(${target} OBJECT ${sources})
    else()
        add_library(${target} STATIC ${sources})
    endif()

    if(NOT ARG_PREFIX)
        get_filename_component(ARG_PREFIX "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
    endif()
    set(root "${PROJECT_BINARY_DIR}/include/${name}")
    _tfscope_link("${CMAKE_CURRENT_SOURCE_DIR}" "${root}/${ARG_PREFIX}")
    target_include_directories(${target} PUBLIC "${root}")

    target_link_libraries(${target} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${TFSCOPE_WARNINGS}>)
    set_target_properties(${target} PROPERTIES AUTOMOC ${ARG_QT} LINKER_LANGUAGE CXX)
    if(ARG_HOT)
        target_compile_options(${target} PRIVATE $<$<CONFIG:Quick>:-O2>)
    endif()
endfunction()

# tfscope_data(FOLDER DESTINATION): FOLDER appears at DESTINATION, in the build tree and in an installation.
function(tfscope_data folder destination)
    _tfscope_link("${CMAKE_CURRENT_SOURCE_DIR}/${folder}" "${PROJECT_BINARY_DIR}/${destination}")
    install(DIRECTORY "${folder}/" DESTINATION "${destination}" PATTERN __pycache__ EXCLUDE PATTERN *.tfscope EXCLUDE
        PATTERN CMakeLists.txt EXCLUDE)
endfunction()

# tfscope_python(FOLDER DESTINATION): as tfscope_data, and compiled. Compiling takes longer than a short script runs,
# and Python may be told never to keep the result.
function(tfscope_python folder destination)
    tfscope_data(${folder} ${destination})
    get_filename_component(name ${destination} NAME)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.py")
    add_custom_command(OUTPUT bytecode.stamp DEPENDS ${sources} COMMENT "Compiling ${name}"
        COMMAND Python::Interpreter -m compileall -q "${CMAKE_CURRENT_SOURCE_DIR}/${folder}"
        COMMAND "${CMAKE_COMMAND}" -E touch bytecode.stamp)
    add_custom_target(${name}_bytecode ALL DEPENDS bytecode.stamp)
endfunction()

# tfscope_tests(LIB...): one Qt Test program, named FOLDER_FILE, from each *_test.cpp of the current folder.
function(tfscope_tests)
    file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
    get_filename_component(area "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
    foreach(source ${sources})
        get_filename_component(stem "${source}" NAME_WE)
        set(target ${area}_${stem})
        add_executable(${target} "${source}")
        target_link_libraries(${target} PRIVATE Qt6::Test ${ARGN})
        # Tests spend their time in the libraries, and compile three times faster unoptimised.
        target_compile_options(${target} PRIVATE ${TFSCOPE_WARNINGS} -O0)
        set_target_properties(${target} PROPERTIES AUTOMOC ON UNITY_BUILD OFF
            RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test-bin")
        add_test(NAME ${target} COMMAND ${target} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
        # ThreadSanitizer cannot see the locks with which Qt Test guards its own watchdog.
        set_tests_properties(${target} PROPERTIES TIMEOUT 600
            ENVIRONMENT "QT_QPA_PLATFORM=offscreen;TSAN_OPTIONS=ignore_noninstrumented_modules=1")
    endforeach()
endfunction()

function(_tfscope_link original link)
    get_filename_component(parent "${link}" DIRECTORY)
    if(IS_SYMLINK "${parent}")
        file(REMOVE "${parent}") # Left by a build of another layout.
    endif()
    file(MAKE_DIRECTORY "${parent}")
    file(CREATE_LINK "${original}" "${link}" SYMBOLIC)
endfunction()
