// A float matrix, and the tiles in which products are worked out.
#pragma once

#include <cstddef>
#include <vector>

#include "geometry.h"

namespace briarpatch::cpu {

// A tile's sums fill ten of AVX2's sixteen registers, and the light reader has 13 × 5 tokens.
constexpr int kTileRows = 5, kTileColumns = 16;

constexpr int rounded_up(int length, int unit) { return (length + unit - 1) / unit * unit; }

// A part of a matrix, or of its transpose.
struct View {
  const float* first;
  ptrdiff_t down, across;

  BRIARPATCH_INLINE float operator()(int row, int column) const {
    return first[row * down + column * across];
  }
  BRIARPATCH_INLINE View transposed() const { return {first, across, down}; }
};

// It has room for whole tiles, even transposed, so that no product needs a case for its edges.
class Matrix {
 public:
  Matrix(int rows, int columns)
      : rows(rows),
        columns(columns),
        pitch(rounded_up(rounded_up(columns, kTileRows), kTileColumns)),
        lines_(size_t(rounded_up(rows, kTileRows)) * size_t(pitch / kTileColumns)) {}

  BRIARPATCH_INLINE float* operator[](int row) {
    return reinterpret_cast<float*>(lines_.data()) + ptrdiff_t(row) * pitch;
  }
  BRIARPATCH_INLINE const float* operator[](int row) const {
    return reinterpret_cast<const float*>(lines_.data()) + ptrdiff_t(row) * pitch;
  }
  BRIARPATCH_INLINE View from(int column) const { return {(*this)[0] + column, pitch, 1}; }

  int rows, columns, pitch;

 private:
  struct alignas(64) CacheLine {
    float values[kTileColumns];
  };
  std::vector<CacheLine> lines_;
};

// Writes left × right to the columns of `out` from `first` on, of which there are `count`.
// `left` has `depth` columns, and `right` is not a transpose.
BRIARPATCH_INLINE void multiply(View left, View right, int depth, Matrix& out, int first,
                                int count) {
  for (int column = 0; column < count; column += kTileColumns)
    for (int row = 0; row < out.rows; row += kTileRows) {
      const float* line = right.first + column;
      float sums[kTileRows][kTileColumns];
      for (int r = 0; r < kTileRows; ++r)
#pragma omp simd
        for (int c = 0; c < kTileColumns; ++c) sums[r][c] = left(row + r, 0) * line[c];
      for (int k = 1; k < depth; ++k)
#pragma GCC unroll 5
        for (int r = 0; r < kTileRows; ++r)
#pragma omp simd
          for (int c = 0; c < kTileColumns; ++c)
            sums[r][c] += left(row + r, k) * line[k * right.down + c];
      for (int r = 0; r < kTileRows; ++r)
#pragma omp simd
        for (int c = 0; c < kTileColumns; ++c) out[row + r][first + column + c] = sums[r][c];
    }
}

}  // namespace briarpatch::cpu
