find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(PETSC_INCLUDE_DIR petsc.h HINTS ${PETSC_DIR}/include REQUIRED)
find_library(PETSC_LIBRARY petsc HINTS ${PETSC_DIR}/lib REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(partita-bench ${sources})
target_include_directories(partita-bench SYSTEM PRIVATE ${PETSC_INCLUDE_DIR})
target_link_libraries(partita-bench PRIVATE partita::partita CLI11::CLI11 nlohmann_json::nlohmann_json ${PETSC_LIBRARY})
# The plain loops that serve as peers get the compiler's best, as they would in a user's program.
target_compile_options(partita-bench PRIVATE -ffp-contract=fast)
