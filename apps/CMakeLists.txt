find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(partita_program STATIC program.cpp)
target_link_libraries(partita_program PUBLIC partita::partita CLI11::CLI11 nlohmann_json::nlohmann_json)

foreach(name solve distance fem)
  add_executable(partita-${name} ${name}.cpp)
  target_link_libraries(partita-${name} PRIVATE partita_program)
endforeach()
