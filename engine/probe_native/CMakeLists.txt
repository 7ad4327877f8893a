# Loaded into the user's own Python, of any version, whose environment may bring an older C++ runtime than ours.
add_library(tfscope_probe MODULE call_hooks.cpp eager_op_hook.cpp frames.cpp module.cpp node_hook.cpp open_call.cpp
            ring.cpp spare_libraries.cpp tripwire.cpp ../protocol/channel.cpp)
target_include_directories(tfscope_probe PRIVATE ..)
target_include_directories(tfscope_probe SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_compile_options(tfscope_probe PRIVATE ${TFSCOPE_WARNINGS} -O2 -fno-sanitize=all)
target_link_options(tfscope_probe PRIVATE -fno-sanitize=all -static-libstdc++ LINKER:--exclude-libs,ALL)
set_target_properties(tfscope_probe PROPERTIES PREFIX "" SUFFIX .abi3.so CXX_VISIBILITY_PRESET hidden)
