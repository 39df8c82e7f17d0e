pkg_check_modules(ARCHIVE REQUIRED libarchive)
pkg_check_modules(PLIST REQUIRED IMPORTED_TARGET libplist-2.0)

objcd_component(objcd_scanner NEEDS objcd_pack objcd_system PkgConfig::PLIST ${CMAKE_DL_LIBS})
# unpack.c loads libarchive itself, and only for an archive.
target_include_directories(objcd_scanner PRIVATE ${ARCHIVE_INCLUDE_DIRS})
