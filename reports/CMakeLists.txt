add_library(warptune_reports STATIC header.cpp statistics.cpp status.cpp winner.cpp)
target_link_libraries(warptune_reports PUBLIC warptune_db)
