// A linear layer in int8 that adds up its products in 16 bits.
//
// Without VNNI, x86 multiplies bytes into 16-bit lanes, and libraries spend a second multiplication
// on widening each result to 32 bits. Here a lane is widened once for every 64 products, which
// halves the multiplications. It cannot overflow: by Cauchy–Schwarz, its sum is at most the length
// of its inputs times the length of its weights, and both are scaled to keep that below 2^15.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/matrix.h"

namespace briarpatch::reader {

using cpu::kTileColumns, cpu::kTileRows, cpu::Matrix;

// A row's inputs come in stretches that share a scale. A stretch fills two lanes, two by two.
constexpr int kStretch = 128;

class Linear {
 public:
  // `weight` has a row for each output. Throws std::invalid_argument unless both of its sides are
  // whole stretches.
  Linear(const float* weight, const float* bias, int outputs, int inputs);

  int outputs() const { return int(bias_.size()); }
  int inputs() const { return int(balance_.size()); }

  // Each row has ranges of its own, so none depends on another. `out` may be `in`.
  void operator()(const Matrix& in, Matrix& out) const;

 private:
  // One stretch of a tile's rows, and of the weights for a tile's columns.
  struct Bytes {
    uint8_t values[kTileRows][kStretch];
    float steps[kTileRows];
  };
  struct alignas(64) Panel {
    int16_t start[kTileColumns][2];  // cancels the offset that makes the inputs unsigned
    int8_t weights[kStretch / 4][kTileColumns][4];
  };
  using Sums = float[kTileRows][kTileColumns];

  void pack(int output, const float* weights);
  std::vector<Bytes> quantised(const Matrix& in) const;
  static void add_products(const Bytes& in, const Panel& panel, Sums& sums);
  static void add_products_in_16_bits(const Bytes& in, const Panel& panel, Sums& sums);

  int stretches_;
  std::vector<float> balance_;       // multiplies each input, and divides its weights
  std::vector<float> steps_, bias_;  // for each output; the bias is counted in its steps
  std::vector<Panel> panels_;
};

// Whether this processor has AVX2 and no VNNI. Elsewhere a library's int8 is the better choice.
bool beats_libraries();

}  // namespace briarpatch::reader
