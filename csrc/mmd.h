// The group gap plus the drift from the clean scores, as both back ends take and weigh them.
#pragma once

#include <cstdint>

#include "geometry.h"

namespace briarpatch {

struct MmdOptions {
  double lam;
  bool rbf;
  double bandwidth;
  bool unbiased;
};

// Matrices are dense, rows × columns.
template <class T>
struct Mmd {
  const T* scores;
  const int64_t* groups;
  const T* clean;
  int64_t rows, columns;
  MmdOptions options;
  T* loss;
  T* gap;
  T* gradient;
};

// The mean over pairs of groups of squared MMD is Σᵢⱼ weight(i, j) × kernel(i, j). Each row's
// weights sum to zero, so a kernel may be shifted by any term that depends on one row alone.
struct PairWeights {
  int64_t groups;
  bool unbiased;

  // Two different rows of a group of `size`.
  BRIARPATCH_INLINE double within(int64_t size) const {
    if (groups < 2 || size < 2) return 0;
    return 2 / (double(groups) * double(size) * double(unbiased ? size - 1 : size));
  }

  // Rows of two groups, before division by the size of each.
  BRIARPATCH_INLINE double between() const {
    return groups < 2 ? 0 : -2 / (double(groups) * double(groups - 1));
  }
};

}  // namespace briarpatch
