add_library(warptune_core STATIC
  benchmark_file.cpp cache.cpp dataset.cpp expr.cpp expr_eval.cpp expr_text.cpp files.cpp json.cpp objective.cpp process.cpp
  program.cpp recipe.cpp reflect.cpp scalar.cpp serialize.cpp sieve.cpp space.cpp space_group.cpp term.cpp
  term_parser.cpp text.cpp toml.cpp trial.cpp value.cpp)
target_include_directories(warptune_core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(warptune_core SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
target_compile_definitions(warptune_core PUBLIC WARPTUNE_VERSION="${PROJECT_VERSION}")
target_link_libraries(warptune_core PUBLIC fmt::fmt Threads::Threads 
                      PRIVATE PkgConfig::xxhash ZLIB::ZLIB tomlplusplus::tomlplusplus)
set_target_properties(warptune_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
