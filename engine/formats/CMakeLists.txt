# Each proto/NAME.proto is included as "NAME.pb.h".
file(GLOB protos CONFIGURE_DEPENDS proto/*.proto)
set(generated)
foreach(proto ${protos})
    get_filename_component(stem "${proto}" NAME_WE)
    set(outputs "${CMAKE_CURRENT_BINARY_DIR}/${stem}.pb.cc" "${CMAKE_CURRENT_BINARY_DIR}/${stem}.pb.h")
    add_custom_command(OUTPUT ${outputs} DEPENDS "${proto}" COMMENT "Compiling ${stem}.proto"
        COMMAND protobuf::protoc --cpp_out "${CMAKE_CURRENT_BINARY_DIR}" -I "${CMAKE_CURRENT_SOURCE_DIR}/proto" "${proto}")
    list(APPEND generated ${outputs})
endforeach()
add_library(tfscope_proto STATIC ${generated})
target_include_directories(tfscope_proto SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(tfscope_proto PUBLIC protobuf::libprotobuf)
target_compile_options(tfscope_proto PRIVATE $<$<CONFIG:Quick>:-O1>)
set_target_properties(tfscope_proto PROPERTIES UNITY_BUILD OFF)

tfscope_library(formats HOT PUBLIC tfscope_proto fmt::fmt PRIVATE PkgConfig::Isal)
