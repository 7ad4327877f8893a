add_subdirectory(cpu)

# An object library, because ops register themselves and nothing else refers to their files.
tfscope_library(runtime HOT OBJECT FOLDERS core graph autodiff exec ops flow gpu
    PUBLIC tfscope_cpu fmt::fmt Threads::Threads PRIVATE tfscope_device_loader tfscope_formats tfscope_support Eigen3::Eigen)
