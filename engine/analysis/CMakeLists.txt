tfscope_library(analysis FOLDERS . findings fixes timing PUBLIC tfscope_session PRIVATE tfscope_formats)
