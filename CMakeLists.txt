cmake_minimum_required(VERSION 3.25)
project(penstock VERSION 0.1.0 LANGUAGES CXX)

option(PENSTOCK_TESTS "Define the targets unit_tests and stand_in_odbc" OFF)
option(PENSTOCK_UNITY "Compile each folder of src as one unit" ON)
set(PENSTOCK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
set(PENSTOCK_RDKAFKA "" CACHE PATH "Where another librdkafka than the system's is installed")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR} CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wnon-virtual-dtor -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # GCC would copy a 16-byte value through a vector register just after storing its two halves, which stalls the core.
  add_compile_options(-mno-stv -fno-tree-slp-vectorize)
endif()
add_link_options(-Wl,--as-needed)
if(PENSTOCK_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O1 -g1 -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=${PENSTOCK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PENSTOCK_SANITIZE})
endif()

# Most of a file's time goes into the headers that it shares with its neighbours, so a folder is compiled as one unit.
# A name that is private to a file must therefore be unique in its folder.
function(group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PENSTOCK_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${CMAKE_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  # GCC takes the files of a unit for headers.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SYSTEM_LIBRARIES REQUIRED IMPORTED_TARGET 
                  expat gmpxx icu-i18n icu-uc libcrypto libdeflate libpq libxxhash libzstd
                  libcurl libisal libssl odbc re2 snappy sqlite3 thrift yaml-0.1 zlib)
find_library(CCTZ cctz REQUIRED)
include(cmake/rdkafka.cmake)

# An object library, since a linker would drop plugins that nothing but their own registration refers to.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/")
add_library(penstock_objects OBJECT ${library_sources})
# Compiled as one unit, core makes a pipeline need a tenth more CPU.
file(GLOB core_sources src/core/*.cpp)
set_source_files_properties(${core_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
group_by_folder(penstock_objects)
target_include_directories(penstock_objects PUBLIC src)
target_link_libraries(penstock_objects PUBLIC
                      PkgConfig::SYSTEM_LIBRARIES ${CCTZ} ${RDKAFKA} Threads::Threads fmt::fmt simdjson::simdjson)
target_link_libraries(penstock_objects PRIVATE Boost::headers)
# Only others' headers, so that no edit of ours rebuilds everything.
target_precompile_headers(penstock_objects PRIVATE <algorithm> <array> <atomic> <charconv> <chrono> <cmath>
                          <condition_variable> <deque> <filesystem> <functional> <map> <memory> <mutex> <optional> <set>
                          <span> <string> <thread> <unordered_map> <variant> <vector> <fmt/core.h>)
# A precompiled header loses the pragmas with which GCC's own <string> silences these false alarms.
target_compile_options(penstock_objects PRIVATE
                       $<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread>)

# JavaScriptCore is opened at run time, so only its headers are needed. Our JavaScript is embedded as one function.
pkg_check_modules(JAVASCRIPTCORE REQUIRED javascriptcoregtk-4.1)
file(GLOB bridge_files CONFIGURE_DEPENDS src/processors/javascript/bridge/*.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${bridge_files})
foreach(bridge_file IN LISTS bridge_files)
  file(READ ${bridge_file} bridge_part)
  string(APPEND bridge "${bridge_part}")
endforeach()
file(CONFIGURE OUTPUT generated/javascript_bridge.inc @ONLY CONTENT
     [[R"js((function (host, memory, limits) { "use strict"; @bridge@ return entryPoints; }))js"]])
set_source_files_properties(src/processors/javascript/worker_main.cpp PROPERTIES
                            INCLUDE_DIRECTORIES "${CMAKE_BINARY_DIR}/generated;${JAVASCRIPTCORE_INCLUDE_DIRS}")

# The editor is bundled by esbuild, and embedded by the one file that serves it.
find_program(NPM npm REQUIRED)
set(web ${CMAKE_SOURCE_DIR}/web)
set(page_folder ${CMAKE_BINARY_DIR}/generated/editor)
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/* ${web}/public/*)
add_custom_command(OUTPUT ${web}/node_modules/.package-lock.json DEPENDS ${web}/package-lock.json
                   COMMAND ${NPM} ci --loglevel=error WORKING_DIRECTORY ${web} COMMENT "Installing the editor's packages")
add_custom_target(node_modules DEPENDS ${web}/node_modules/.package-lock.json)
add_custom_command(OUTPUT ${page_folder}/editor.js
                   DEPENDS ${web_sources} ${web}/build.js ${web}/tsconfig.json ${web}/node_modules/.package-lock.json
                   COMMAND node build.js ${page_folder} WORKING_DIRECTORY ${web} COMMENT "Bundling the editor")
set_source_files_properties(src/server/assets.cpp PROPERTIES OBJECT_DEPENDS ${page_folder}/editor.js
                            COMPILE_DEFINITIONS PENSTOCK_PAGE_FOLDER="${page_folder}")

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(penstock ${command_sources})
group_by_folder(penstock)
target_compile_definitions(penstock PRIVATE PENSTOCK_VERSION="${PROJECT_VERSION}")
target_link_libraries(penstock PRIVATE penstock_objects)
include(cmake/install.cmake)

if(PENSTOCK_TESTS)
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/unit/*.cpp)
  add_executable(unit_tests EXCLUDE_FROM_ALL ${test_sources})
  target_compile_options(unit_tests PRIVATE -O0)
  target_link_libraries(unit_tests PRIVATE penstock_objects GTest::gmock GTest::gtest rapidcheck)

  # Python loads this ODBC driver too, and could not if it needed a sanitizer's runtime.
  file(GLOB driver_sources CONFIGURE_DEPENDS tests/stand_in_driver/*.cpp)
  add_library(stand_in_odbc MODULE EXCLUDE_FROM_ALL ${driver_sources})
  target_compile_options(stand_in_odbc PRIVATE -O1 -fno-sanitize=all)
  target_link_options(stand_in_odbc PRIVATE -fno-sanitize=all)
  target_link_libraries(stand_in_odbc PRIVATE fmt::fmt)

  add_library(fault_injector MODULE EXCLUDE_FROM_ALL tests/fault_injector/injector.cpp)
  target_compile_options(fault_injector PRIVATE -fno-sanitize=all)
  target_link_options(fault_injector PRIVATE -fno-sanitize=all)
endif()
