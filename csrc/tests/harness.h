#pragma once

#include <cmath>
#include <cstdint>
#include <random>
#include <stdexcept>
#include <vector>

#include "check.h"

// Executes a CUDA kernel's threads on the host. Going backwards as well shows that no thread
// depends on another.
struct HostLaunch {
  bool backwards = false;

  template <class Kernel>
  void operator()(int64_t threads, const Kernel& kernel) const {
    for (int64_t i = 0; i < threads; ++i) kernel(backwards ? threads - 1 - i : i);
  }
};

// Exactly as large as asked, so that the sanitiser sees any overrun, and full of NaN.
inline std::vector<unsigned char> dirty_workspace(int64_t bytes) {
  return std::vector<unsigned char>(size_t(bytes), 0xff);
}

class Random {
 public:
  double real(double low, double high) { return low + (high - low) * (engine_() / 4294967296.0); }
  int below(int end) { return int(engine_() % unsigned(end)); }
  bool coin() { return below(2) == 1; }

  template <class T>
  std::vector<T> values(int64_t count, double low, double high) {
    std::vector<T> result(static_cast<size_t>(count));
    for (T& value : result) value = T(real(low, high));
    return result;
  }

 private:
  std::mt19937 engine_{1};
};

template <class T>
bool close(const std::vector<T>& actual, const std::vector<double>& expected, double tolerance) {
  for (size_t i = 0; i < expected.size(); ++i)
    if (!(std::fabs(actual.at(i) - expected[i]) <= tolerance * (1 + std::fabs(expected[i]))))
      return false;
  return true;
}

template <class Work>
bool refuses(const Work& work) {
  try {
    work();
  } catch (const std::invalid_argument&) {
    return true;
  }
  return false;
}
