#pragma once

#include <cstdint>
#include <cstring>

#include "geometry.h"

namespace briarpatch::cpu {

BRIARPATCH_INLINE double decay(double x) { return std::exp(-x); }

// e^−x for x ≥ 0, to 2e-7, in a form that vectorises: 2^whole × e^rest. It stops at e^−44, which
// is long since negligible, because subnormal products are very slow.
BRIARPATCH_INLINE float decay(float x) {
  const float exponent = -lesser(x, 44.f);
  const int whole = int(exponent * 1.44269504f - 0.5f);
  const float rest = exponent - float(whole) * 0.693359375f + float(whole) * 2.12194440e-4f;
  float series = 1 / 720.f;
  series = series * rest + 1 / 120.f;
  series = series * rest + 1 / 24.f;
  series = series * rest + 1 / 6.f;
  series = series * rest + 1 / 2.f;
  series = series * rest + 1;
  series = series * rest + 1;
  const int32_t bits = (whole + 127) << 23;
  float power;
  std::memcpy(&power, &bits, sizeof power);
  return series * power;
}

}  // namespace briarpatch::cpu
