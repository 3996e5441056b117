#include "cpu/parallel.h"

#include "harness.h"

using briarpatch::cpu::parallel_for;

int main() {
  for (const int threads : {1, 2, 5})
    for (const int count : {0, 1, 3, 100}) {
      std::vector<int> visits(count);
      parallel_for(count, threads, [&](int64_t task) { ++visits[task]; });
      CHECK(visits == std::vector<int>(count, 1));
    }
  CHECK(refuses([] { parallel_for(9, 3, [](int64_t) { throw std::invalid_argument("task"); }); }));
}
