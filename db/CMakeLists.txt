add_library(warptune_db STATIC 
  benchmarks.cpp profiles.cpp campaigns.cpp connection.cpp csv.cpp csv_export.cpp database.cpp lookup.cpp merge.cpp
  recording.cpp recording_csv.cpp
  recording_json.cpp import.cpp portable.cpp prune.cpp sql.cpp t4_export.cpp)
set_target_properties(warptune_db PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(warptune_db PUBLIC warptune_core SQLiteCpp SQLite::SQLite3)
file(GLOB migrations CONFIGURE_DEPENDS migrations/*.sql)
warptune_embed(warptune_db embedded_migration ${migrations})
