# A relocatable package: the library, its headers, its CMake files and the programs.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/partita)
install(TARGETS partita EXPORT partita FILE_SET HEADERS)
install(EXPORT partita NAMESPACE partita:: FILE partita-targets.cmake DESTINATION ${package_folder})

partita_find_mpi_family(mpi_family)
configure_file(cmake/partita-config.cmake.in package/partita-config.cmake @ONLY)
write_basic_package_version_file(package/partita-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/Dependencies.cmake cmake/FindMETIS.cmake cmake/MpiFeatures.cmake
  ${PROJECT_BINARY_DIR}/package/partita-config.cmake ${PROJECT_BINARY_DIR}/package/partita-config-version.cmake
  DESTINATION ${package_folder})
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)

if(PARTITA_BUILD_PROGRAMS)
  set(programs partita-solve partita-distance partita-fem)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH $ORIGIN/${to_libraries} INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${programs})
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME partita-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
  include(CPack)
endif()
