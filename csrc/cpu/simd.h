// Vector instructions, chosen at run time. Kernels are plain loops that the compiler vectorises,
// once for the baseline (SSE2, NEON) and, on x86-64 with GCC or Clang, once more for AVX2.
#pragma once

#include <cfloat>

#include "geometry.h"

namespace briarpatch::cpu {

#if defined(__x86_64__) && defined(__GNUC__)
#define BRIARPATCH_X86

inline bool has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

template <class Work>
__attribute__((target("avx2,fma"), flatten)) void with_avx2(const Work& work) {
  work();
}

template <class Work>
void vectorised(const Work& work) {
  if (has_avx2())
    with_avx2(work);
  else
    work();
}

#else

inline bool has_avx2() { return false; }

template <class Work>
void vectorised(const Work& work) {
  work();
}

#endif

BRIARPATCH_INLINE void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

// It never stops early, so that it vectorises.
inline bool all_finite(const float* values, int count) {
  int bad = 0;
  for (int i = 0; i < count; ++i) bad |= !(std::fabs(values[i]) <= FLT_MAX);
  return !bad;
}

// Red, green, blue and a spare lane. Compilers do not reliably see one register in an array.
template <class T>
struct Colour {
  T lanes[4];

  BRIARPATCH_INLINE Colour times(T weight) const {
    return {{lanes[0] * weight, lanes[1] * weight, lanes[2] * weight, lanes[3] * weight}};
  }
  BRIARPATCH_INLINE void add(const Colour& other, T weight) {
    for (int lane = 0; lane < 4; ++lane) lanes[lane] += other.lanes[lane] * weight;
  }
};

#ifdef __GNUC__
template <>
struct Colour<float> {
  float __attribute__((vector_size(16))) lanes;

  BRIARPATCH_INLINE Colour times(float weight) const { return {lanes * weight}; }
  BRIARPATCH_INLINE void add(const Colour& other, float weight) { lanes += other.lanes * weight; }
};
#endif

}  // namespace briarpatch::cpu
