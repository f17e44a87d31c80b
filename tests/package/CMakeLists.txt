# A user's project. scripts/package copies it out of the checkout, with the README's program.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

if(PARTITA_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(partita GIT_REPOSITORY ${PARTITA_GIT_URL} GIT_TAG ${PARTITA_GIT_TAG})
  FetchContent_MakeAvailable(partita)
else()
  find_package(partita ${PARTITA_VERSION} REQUIRED)
endif()

foreach(name poisson own_eigen)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE partita::partita)
endforeach()

# A plug-in, which only has to link.
add_library(plugin MODULE poisson.cpp)
target_link_libraries(plugin PRIVATE partita::partita)
