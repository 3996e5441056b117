#include "reader/transformer.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "cpu/decay.h"
#include "cpu/simd.h"

namespace briarpatch::reader {
namespace {

BRIARPATCH_INLINE void add(Matrix& sum, const Matrix& other) {
  for (int row = 0; row < sum.rows; ++row) {
    float* values = sum[row];
#pragma omp simd
    for (int i = 0; i < sum.columns; ++i) values[i] += other[row][i];
  }
}

BRIARPATCH_INLINE void normalise(const Matrix& in, float epsilon, Matrix& out) {
  const int width = in.columns;
  for (int row = 0; row < in.rows; ++row) {
    const float* values = in[row];
    float sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < width; ++i) sum += values[i];
    const float mean = sum / width;
#pragma omp simd reduction(+ : squares)
    for (int i = 0; i < width; ++i) squares += (values[i] - mean) * (values[i] - mean);
    const float scale = 1 / std::sqrt(squares / width + epsilon);
#pragma omp simd
    for (int i = 0; i < width; ++i) out[row][i] = (values[i] - mean) * scale;
  }
}

// GELU, with the normal distribution's tail to 0.00025 (Abramowitz and Stegun, 26.2.18).
BRIARPATCH_INLINE void activate(Matrix& hidden) {
  for (int row = 0; row < hidden.rows; ++row) {
    float* values = hidden[row];
#pragma omp simd
    for (int i = 0; i < hidden.columns; ++i) {
      const float x = std::fabs(values[i]);
      const float root = 1 + x * (0.196854f + x * (0.115194f + x * (0.000344f + x * 0.019527f)));
      values[i] = 0.5f * (values[i] + x - x / ((root * root) * (root * root)));
    }
  }
}

// Down the columns, so that each lane of a vector has one to itself.
BRIARPATCH_INLINE void softmax(Matrix& logits) {
  constexpr int kLanes = 8;
  for (int first = 0; first < logits.columns; first += kLanes) {
    float most[kLanes], sums[kLanes] = {};
    const auto for_each = [&](const auto& visit) {
      for (int row = 0; row < logits.rows; ++row) {
        float* values = logits[row] + first;
#pragma omp simd
        for (int lane = 0; lane < kLanes; ++lane) visit(values[lane], lane);
      }
    };
    std::copy_n(logits[0] + first, kLanes, most);
    for_each([&](float& value, int lane) { most[lane] = greater(most[lane], value); });
    for_each([&](float& value, int lane) { sums[lane] += value = cpu::decay(most[lane] - value); });
    for_each([&](float& value, int lane) { value /= sums[lane]; });
  }
}

BRIARPATCH_INLINE void attend(const Matrix& projected, int heads, Matrix& out) {
  const int count = out.rows, width = out.columns, depth = width / heads;
  Matrix queries(depth, count), shares(count, count);  // each has a column for each query
  for (int head = 0; head < width; head += depth) {
    for (int i = 0; i < depth; ++i)
      for (int token = 0; token < count; ++token) queries[i][token] = projected[token][head + i];
    const auto keys = projected.from(width + head), values = projected.from(2 * width + head);
    multiply(keys, queries.from(0), depth, shares, 0, count);
    softmax(shares);
    multiply(shares.from(0).transposed(), values, count, out, head, depth);
  }
}

bool maps(const Linear& layer, int inputs, int outputs) {
  return layer.inputs() == inputs && layer.outputs() == outputs;
}

}  // namespace

Transformer::Transformer(Matrix embedding, Matrix positions, std::vector<Block> blocks, int heads,
                         float epsilon)
    : embedding_(std::move(embedding)),
      positions_(std::move(positions)),
      blocks_(std::move(blocks)),
      heads_(heads),
      epsilon_(epsilon) {
  const int width = embedding_.columns;
  bool fits = positions_.columns == width && !blocks_.empty() && embedding_.rows > 0 && heads > 0 &&
              heads <= width && width % (heads * kTileColumns) == 0;
  for (const auto& [project, merge, widen, narrow] : blocks_) {
    const int wide = blocks_[0].widen.outputs();
    fits = fits && maps(project, width, 3 * width) && maps(merge, width, width) &&
           maps(widen, width, wide) && maps(narrow, wide, width);
  }
  if (!fits) throw std::invalid_argument("the transformer's layers do not fit together");
}

Matrix Transformer::operator()(const Matrix& patches) const {
  const int count = positions_.rows, width = positions_.columns;
  if (patches.rows != count || patches.columns != embedding_.rows)
    throw std::invalid_argument("the patches do not fit the transformer");
  Matrix tokens(count, width), part(count, width), projected(count, 3 * width);
  Matrix hidden(count, blocks_[0].widen.outputs());
  cpu::vectorised([&] {
    multiply(patches.from(0), embedding_.from(0), patches.columns, tokens, 0, width);
    add(tokens, positions_);
    for (const Block& block : blocks_) {
      normalise(tokens, epsilon_, part);
      block.project(part, projected);
      attend(projected, heads_, part);
      block.merge(part, part);
      add(tokens, part);

      normalise(tokens, epsilon_, part);
      block.widen(part, hidden);
      activate(hidden);
      block.narrow(hidden, part);
      add(tokens, part);
    }
    normalise(tokens, epsilon_, part);
  });
  return part;
}

}  // namespace briarpatch::reader
