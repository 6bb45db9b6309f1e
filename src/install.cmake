# What cmake --install puts where, and the Debian package of the same.
include(GNUInstallDirs)

# The program looks for its examples from its own folder: see cli/examples.c.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/sweep)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/studies ${PROJECT_BINARY_DIR}/share/sweep/studies SYMBOLIC)

install(TARGETS sweep DESTINATION bin)
install(DIRECTORY studies reference DESTINATION share/sweep PATTERN __pycache__ EXCLUDE)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN sweep.1 EXCLUDE)
install(FILES docs/sweep.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES src/cli/completion/sweep.bash DESTINATION share/bash-completion/completions
        RENAME sweep)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The sweep project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "parameter studies and verification of dynamic systems")
set(CPACK_PACKAGE_DESCRIPTION
    "Reads a dynamic system written as text, solves it for every point of a design,
checks each run, and writes a table and a report. With a C compiler installed,
large studies run faster and give the same results.")
# Debian has a sound editor called sweep, which an upgrade would put in this package's place.
set(CPACK_DEBIAN_PACKAGE_NAME sweep-engine)
set(CPACK_DEBIAN_PACKAGE_CONFLICTS sweep)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openmpi-bin")
include(CPack)
