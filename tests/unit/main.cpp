#include <gtest/gtest.h>

#include <cstdlib>

#include "core/log.hpp"
#include "processors/javascript/worker_main.hpp"

int main(int argc, char** argv) {
  penstock::javascript::serve_if_worker(argc, argv);
  // Every run tries the same random cases, unless RC_PARAMS asks for others.
  setenv("RC_PARAMS", "seed=1 max_success=300", /*replace=*/0);
  penstock::log::configure(penstock::log::Level::error, penstock::log::Format::cli);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
