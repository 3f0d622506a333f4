// apio-cc. pipeline.hpp lists the stages.
#include "driver/build.hpp"

int main(int argc, char** argv) {
  return apio::cc::with_invocation(argc, argv, apio::cc::build);
}
