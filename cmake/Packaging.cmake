# What an installation holds, as a plain prefix, a .deb or a wheel. See docs/installing.md.

function(_tfscope_targets_below folder result)
    get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
    get_property(children DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
    foreach(child ${children})
        _tfscope_targets_below("${child}" below)
        list(APPEND targets ${below})
    endforeach()
    set(${result} ${targets} PARENT_SCOPE)
endfunction()

_tfscope_targets_below("${PROJECT_SOURCE_DIR}" all_targets)
set(modules)
foreach(target ${all_targets})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "MODULE_LIBRARY")
        list(APPEND modules ${target})
    endif()
endforeach()
set(programs tfscope)
if(TARGET tfscope-gui)
    list(APPEND programs tfscope-gui)
endif()
install(TARGETS ${programs} DESTINATION bin)
install(TARGETS ${modules} DESTINATION "${TFSCOPE_NATIVE_DIR}")

# A file of each library whose code is compiled in. tools/notices.py finds the terms that came with it.
set(compiled_in "${ICU_HEADERS}/unicode/utf8.h" "${pybind11_INCLUDE_DIR}/pybind11/pybind11.h"
    "${Protobuf_INCLUDE_DIR}/google/protobuf/message.h" "${fmt_CONFIG}" "${nlohmann_json_CONFIG}" "${CLI11_CONFIG}"
    "${Eigen3_CONFIG}")
if(TFSCOPE_GUI)
    list(APPEND compiled_in "${DTL_HEADERS}/dtl/dtl.hpp")
endif()
if(TARGET tfscope_cuda)
    list(APPEND compiled_in "$<TARGET_FILE:CUDA::cudart_static>")
endif()
install(CODE "function(write_notices)
    set(files \"${compiled_in}\" \${ARGN})
    execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"${Python_EXECUTABLE}\" \"${PROJECT_SOURCE_DIR}/tools/notices.py\"
        \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/share/doc/tfscope/NOTICES\" \${files})
endfunction()")

if(NOT SKBUILD)
    install(CODE "write_notices()")
    # pip does this for a wheel. Users cannot write here, and without it every run would compile the worker again.
    # The files are checked by hash, since packaging changes the times of their sources.
    install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"${Python_EXECUTABLE}\" -m compileall -q
        --invalidation-mode checked-hash -d \"\${CMAKE_INSTALL_PREFIX}/lib/tfscope\"
        \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/tfscope\")")
endif()

if(SKBUILD)
    # A wheel is the prefix inside the package `tfscope`, with the libraries that a bare system lacks. Qt and CUDA
    # stay the system's. DT_RPATH, unlike DT_RUNPATH, also serves the libraries' own dependencies.
    set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/tfscope/bundled")
    set_property(TARGET ${modules} tfscope-dot APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../bundled")
    foreach(target ${programs} ${modules} tfscope-dot)
        target_link_options(${target} PRIVATE -Wl,--disable-new-dtags)
    endforeach()
    install(CODE "
        file(GET_RUNTIME_DEPENDENCIES RESOLVED_DEPENDENCIES_VAR libraries
            EXECUTABLES \"$<TARGET_FILE:tfscope>\" \"$<TARGET_FILE:tfscope-dot>\"
            MODULES \"$<TARGET_FILE:tfscope_engine>\"
            PRE_EXCLUDE_REGEXES \"^ld-linux\" \"^lib(c|m|dl|rt|util|pthread|gcc_s|stdc[+][+]|z)[.]so\")
        foreach(library \${libraries})
            get_filename_component(name \"\${library}\" NAME)
            file(REAL_PATH \"\${library}\" real)
            file(INSTALL \"\${real}\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/lib/tfscope/bundled\" RENAME \"\${name}\")
        endforeach()
        write_notices(\${libraries})")
    install(DIRECTORY engine/worker/public/ DESTINATION . PATTERN __pycache__ EXCLUDE)
    return()
endif()

add_custom_command(OUTPUT tfscope.1 DEPENDS tfscope tools/man_page.py COMMENT "Writing the man page"
    COMMAND "${Python_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/tools/man_page.py" "$<TARGET_FILE:tfscope>" tfscope.1)
add_custom_target(man_page ALL DEPENDS tfscope.1)
install(FILES "${PROJECT_BINARY_DIR}/tfscope.1" DESTINATION share/man/man1)
install(FILES resources/desktop/completion.bash DESTINATION share/bash-completion/completions RENAME tfscope)
if(TFSCOPE_GUI)
    install(FILES resources/desktop/tfscope.desktop DESTINATION share/applications)
    install(FILES resources/desktop/tfscope.xml DESTINATION share/mime/packages)
    install(FILES resources/icons/tfscope.svg DESTINATION share/icons/hicolor/scalable/apps)
endif()

set(python "${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}")
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The tfscope developers")
set(CPACK_PACKAGE_DESCRIPTION "Shows what a script traced, why it traced again, and whether its graphs are worth it.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(TARGET tfscope_cuda)
    # The plugin is optional, and so is the toolkit that it loads.
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${CUDAToolkit_LIBRARY_DIR}")
endif()
# The engine is an extension of one Python release.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "python3 (>= ${python}), python3 (<< ${python}.99), python3-numpy")
if(TFSCOPE_GUI)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", qt6-qpa-plugins, fonts-dejavu-core")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "fonts-inter, fonts-jetbrains-mono")
endif()
include(CPack)
