file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp bindings/*.h)
Python_add_library(tfscope_engine MODULE WITH_SOABI ${sources})
set_target_properties(tfscope_engine PROPERTIES OUTPUT_NAME _tfscope_engine)
target_link_libraries(tfscope_engine PRIVATE tfscope_runtime tfscope_protocol tfscope_formats pybind11::headers)
target_compile_options(tfscope_engine PRIVATE ${TFSCOPE_WARNINGS} $<$<CONFIG:Quick>:-O1>)
target_compile_definitions(tfscope_engine PRIVATE PY_SSIZE_T_CLEAN)

tfscope_data(standin lib/tfscope/standin)

# Compiling the Python sources takes longer than a short script runs, and Python may be told never to keep the result.
file(GLOB_RECURSE python_sources CONFIGURE_DEPENDS standin/*.py worker/*.py)
add_custom_command(OUTPUT bytecode.stamp DEPENDS ${python_sources} COMMENT "Compiling the Python sources"
    COMMAND Python::Interpreter -m compileall -q "${CMAKE_CURRENT_SOURCE_DIR}/standin" "${CMAKE_CURRENT_SOURCE_DIR}/worker"
    COMMAND "${CMAKE_COMMAND}" -E touch bytecode.stamp)
add_custom_target(tfscope_bytecode ALL DEPENDS bytecode.stamp)
