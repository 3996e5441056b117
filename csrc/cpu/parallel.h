#pragma once

#include <cstdint>
#include <functional>

namespace briarpatch::cpu {

// Runs task(0) … task(count − 1) on up to `threads` threads, the caller's among them, and
// rethrows the first exception.
void parallel_for(int64_t count, int threads, const std::function<void(int64_t)>& task);

}  // namespace briarpatch::cpu
