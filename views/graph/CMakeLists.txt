tfscope_library(views_graph QT PUBLIC tfscope_views_common tfscope_layout PRIVATE tfscope_report Qt6::Svg)
