tfscope_library(analysis FOLDERS . findings fixes memory profile steps timing workers xla PUBLIC tfscope_session PRIVATE tfscope_formats)
