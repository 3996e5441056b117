#include "reader/linear.h"

#include <cstring>
#include <stdexcept>

#include "cpu/simd.h"

#ifdef BRIARPATCH_X86
#include <cpuid.h>
#include <immintrin.h>
#endif

namespace briarpatch::reader {
namespace {

// The most that one value may be, and the length of a lane's 64 values before they are rounded.
struct Limits {
  int value, length;
};
constexpr Limits kInputs{127, 200}, kWeights{63, 156};
constexpr int kOffset = 128, kRounding = 4;            // √64 × ½
constexpr float kLeast = 1e-10f;                       // keeps zeros from being divided by
constexpr int kLines = kStretch / 4, kLinesAhead = 3;  // of the cache, in a panel

static_assert((kInputs.length + kRounding) * (kWeights.length + kRounding) <= INT16_MAX);
static_assert(2 * (kInputs.value + kOffset) * kWeights.value <= INT16_MAX, "x86 clips each pair");

constexpr int lane_of(int input) { return input / 2 % 2; }

// The finest step with which a stretch stays within its limits.
BRIARPATCH_INLINE float step_for(const float* stretch, Limits limits) {
  constexpr int kVector = 8;
  float largest[kVector] = {}, squares[kVector] = {};
  for (int i = 0; i < kStretch; i += kVector)
#pragma omp simd
    for (int j = 0; j < kVector; ++j) {
      largest[j] = greater(largest[j], std::fabs(stretch[i + j]));
      squares[j] += stretch[i + j] * stretch[i + j];
    }
  float most = kLeast, lanes[2] = {};
  for (int j = 0; j < kVector; ++j) {
    most = greater(most, largest[j]);
    lanes[lane_of(j)] += squares[j];
  }
  return greater(most / limits.value, std::sqrt(greater(lanes[0], lanes[1])) / limits.length);
}

BRIARPATCH_INLINE void to_bytes(const float* stretch, float step, uint8_t* bytes) {
  constexpr float kWhole = 1 << 23;  // from here on, a float's last bits are a whole number's
  const float scale = 1 / step;
#pragma omp simd
  for (int i = 0; i < kStretch; ++i) {
    const float rounded = stretch[i] * scale + (kWhole + kOffset);
    uint32_t bits;
    std::memcpy(&bits, &rounded, sizeof bits);
    bytes[i] = uint8_t(bits);
  }
}

}  // namespace

Linear::Linear(const float* weight, const float* bias, int outputs, int inputs)
    : stretches_(inputs / kStretch),
      balance_(size_t(inputs)),
      steps_(size_t(outputs)),
      bias_(bias, bias + outputs),
      panels_(size_t(outputs / kTileColumns) * stretches_) {
  if (!outputs || !inputs || outputs % kStretch || inputs % kStretch)
    throw std::invalid_argument("a layer's sides must be multiples of 128");
  const auto row = [&](int output) { return weight + ptrdiff_t(output) * inputs; };
  std::vector<float> balanced(balance_.size());
  cpu::vectorised([&] {
    // An input with large weights would use up every output's range, so it shares their size.
    for (int output = 0; output < outputs; ++output)
      for (int i = 0; i < inputs; ++i) balance_[i] += row(output)[i] * row(output)[i];
    for (float& squares : balance_) squares = greater(std::sqrt(std::sqrt(squares)), kLeast);
    for (int output = 0; output < outputs; ++output) {
      for (int i = 0; i < inputs; ++i) balanced[i] = row(output)[i] / balance_[i];
      pack(output, balanced.data());
    }
  });
}

void Linear::pack(int output, const float* weights) {
  float& step = steps_[output];
  for (int first = 0; first < inputs(); first += kStretch)
    step = greater(step, step_for(weights + first, kWeights));
  bias_[output] /= step;
  const int column = output % kTileColumns;
  for (int stretch = 0; stretch < stretches_; ++stretch) {
    Panel& panel = panels_[output / kTileColumns * stretches_ + stretch];
    uint8_t bytes[kStretch];
    to_bytes(weights + stretch * kStretch, step, bytes);
    int sums[2] = {};
    for (int i = 0; i < kStretch; i += 4)
      for (int j = 0; j < 4; ++j)
        sums[lane_of(j)] += panel.weights[i / 4][column][j] = int8_t(bytes[i + j] - kOffset);
    // This wraps round, as do the lanes on their way. Only their last value must fit.
    for (int lane : {0, 1}) panel.start[column][lane] = int16_t(-kOffset * sums[lane]);
  }
}

std::vector<Linear::Bytes> Linear::quantised(const Matrix& in) const {
  std::vector<Bytes> tiles(size_t(cpu::rounded_up(in.rows, kTileRows) / kTileRows) * stretches_);
  Bytes* tile = tiles.data();
  for (int row = 0; row < in.rows; row += kTileRows)
    for (int first = 0; first < inputs(); first += kStretch, ++tile) {
      float balanced[kTileRows][kStretch];
      for (int r = 0; r < kTileRows; ++r) {
        for (int i = 0; i < kStretch; ++i)
          balanced[r][i] = in[row + r][first + i] * balance_[first + i];
        tile->steps[r] = step_for(balanced[r], kInputs);
      }
      for (int r = 0; r < kTileRows; ++r) to_bytes(balanced[r], tile->steps[r], tile->values[r]);
    }
  return tiles;
}

void Linear::operator()(const Matrix& in, Matrix& out) const {
  cpu::vectorised([&] {
    const std::vector<Bytes> tiles = quantised(in);
    for (int column = 0; column < outputs(); column += kTileColumns) {
      const Panel* panels = &panels_[column / kTileColumns * stretches_];
      // The weights outgrow the cache, so the next columns' are fetched a little with each tile.
      const Panel* next = column + kTileColumns < outputs() ? panels + stretches_ : panels;
      const Bytes* tile = tiles.data();
      for (int row = 0; row < out.rows; row += kTileRows) {
        alignas(32) Sums sums;
        for (auto& line : sums)
#pragma omp simd
          for (int c = 0; c < kTileColumns; ++c) line[c] = bias_[column + c];
        for (int stretch = 0; stretch < stretches_; ++stretch) {
          for (int line = 0; line < kLinesAhead; ++line)
            cpu::prefetch(next[stretch].weights[(row / kTileRows * kLinesAhead + line) % kLines]);
          add_products(*tile++, panels[stretch], sums);
        }
        for (int r = 0; r < kTileRows; ++r)
#pragma omp simd
          for (int c = 0; c < kTileColumns; ++c)
            out[row + r][column + c] = sums[r][c] * steps_[column + c];
      }
    }
  });
}

void Linear::add_products(const Bytes& in, const Panel& panel, Sums& sums) {
#ifdef BRIARPATCH_X86
  if (cpu::has_avx2()) return add_products_in_16_bits(in, panel, sums);
#endif
  for (int r = 0; r < kTileRows; ++r)
    for (int c = 0; c < kTileColumns; ++c) {
      int sum = 0;
      for (int i = 0; i < kStretch; ++i)
        sum += (in.values[r][i] - kOffset) * panel.weights[i / 4][c][i % 4];
      sums[r][c] += float(sum) * in.steps[r];
    }
}

#ifdef BRIARPATCH_X86

__attribute__((target("avx2,fma"))) void Linear::add_products_in_16_bits(const Bytes& in,
                                                                         const Panel& panel,
                                                                         Sums& sums) {
  // With __m256i, GCC would copy each of these to another register at every step.
  using Lanes = uint16_t __attribute__((vector_size(32), may_alias));
  const auto* start = reinterpret_cast<const Lanes*>(panel.start);
  Lanes lanes[kTileRows][2];
  for (auto& row : lanes) row[0] = start[0], row[1] = start[1];
  for (size_t four = 0; four < kStretch / 4; ++four) {
    const auto* weights = reinterpret_cast<const __m256i*>(panel.weights[four]);
    for (int r = 0; r < kTileRows; ++r) {
      int32_t bytes;
      std::memcpy(&bytes, in.values[r] + 4 * four, sizeof bytes);
      const __m256i inputs = _mm256_set1_epi32(bytes);
      for (int half = 0; half < 2; ++half)
        lanes[r][half] += Lanes(_mm256_maddubs_epi16(inputs, weights[half]));
    }
  }
  for (int r = 0; r < kTileRows; ++r)
    for (int half = 0; half < 2; ++half) {
      const __m256i widened = _mm256_madd_epi16(__m256i(lanes[r][half]), _mm256_set1_epi16(1));
      float* sum = sums[r] + 8 * half;
      _mm256_store_ps(sum, _mm256_fmadd_ps(_mm256_cvtepi32_ps(widened), _mm256_set1_ps(in.steps[r]),
                                           _mm256_load_ps(sum)));
    }
}

bool beats_libraries() {
  unsigned a = 0, b, c, d;
  __get_cpuid_count(7, 1, &a, &b, &c, &d);  // older compilers do not know AVX-VNNI by name
  const bool has_vnni = __builtin_cpu_supports("avx512vnni") || (a & 1 << 4);
  return cpu::has_avx2() && !has_vnni;
}

#else

bool beats_libraries() { return false; }

#endif

}  // namespace briarpatch::reader
