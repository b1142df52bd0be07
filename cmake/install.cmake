# The executables find each other in one folder, so bin/warptune is a link into it.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/warptune)
set(tool_folder ${CMAKE_INSTALL_LIBDIR}/warptune)
set(generated ${PROJECT_BINARY_DIR}/installed)

install(TARGETS warptune_library EXPORT warptune-targets)
install(DIRECTORY library/include/ TYPE INCLUDE)
install(EXPORT warptune-targets NAMESPACE warptune:: DESTINATION ${package_folder})
write_basic_package_version_file(${generated}/warptune-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES cmake/warptune-config.cmake cmake/warptune-kernels.cmake
              ${generated}/warptune-config-version.cmake DESTINATION ${package_folder})
file(RELATIVE_PATH prefix_from_pkgconfig /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(cmake/warptune.pc.in ${generated}/warptune.pc @ONLY)
install(FILES ${generated}/warptune.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

if(WARPTUNE_TOOL)
  set_target_properties(warptune PROPERTIES EXPORT_NAME tool)
  install(TARGETS warptune EXPORT warptune-targets DESTINATION ${tool_folder})
  install(TARGETS warptune-worker warptune-scop warptune-selfcheck warptune-inject
          DESTINATION ${tool_folder})
  file(RELATIVE_PATH tool_from_bin /${CMAKE_INSTALL_BINDIR} /${tool_folder}/warptune)
  file(CREATE_LINK ${tool_from_bin} ${generated}/warptune SYMBOLIC)
  install(FILES ${generated}/warptune TYPE BIN)

  set(manuals ${generated}/warptune.1 ${generated}/warptune.bash ${generated}/_warptune
              ${generated}/warptune.fish)
  add_custom_command(OUTPUT ${manuals} DEPENDS warptune
    COMMAND warptune manual --format man > ${generated}/warptune.1
    COMMAND warptune manual --format bash > ${generated}/warptune.bash
    COMMAND warptune manual --format zsh > ${generated}/_warptune
    COMMAND warptune manual --format fish > ${generated}/warptune.fish
    VERBATIM)
  add_custom_target(warptune_manuals ALL DEPENDS ${manuals})
  # This builds all that is installed, and no tests.
  add_custom_target(warptune_installable)
  add_dependencies(warptune_installable warptune_library warptune_manuals warptune-selfcheck)
  set(share ${CMAKE_INSTALL_DATADIR})
  install(FILES ${generated}/warptune.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${generated}/warptune.bash DESTINATION ${share}/bash-completion/completions
          RENAME warptune)
  install(FILES ${generated}/_warptune DESTINATION ${share}/zsh/vendor-completions)
  install(FILES ${generated}/warptune.fish DESTINATION ${share}/fish/vendor_completions.d)
endif()

if(PROJECT_IS_TOP_LEVEL AND WARPTUNE_TOOL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The warptune project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  # A reference is built by the host's compiler, and libclang needs its own headers.
  cmake_path(GET LIBCLANG_RESOURCE_DIR FILENAME clang_version)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | c-compiler, libc6-dev, libclang-common-${clang_version}-dev")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
  include(CPack)
endif()
