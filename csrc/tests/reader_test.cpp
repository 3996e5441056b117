#include <algorithm>

#include "harness.h"
#include "reader/transformer.h"

using namespace briarpatch::reader;

namespace {

Random chance;

Matrix random_matrix(int rows, int columns) {
  Matrix matrix(rows, columns);
  for (int row = 0; row < rows; ++row)
    std::generate_n(matrix[row], columns, [] { return float(chance.real(-1, 1)); });
  return matrix;
}

Linear random_layer(int outputs, int inputs) {
  return {chance.values<float>(outputs * inputs, -0.1, 0.1).data(),
          chance.values<float>(outputs, -1, 1).data(), outputs, inputs};
}

// Rounding may cost a small share of the most that a row and its weights could come to.
void check_products(const Matrix& in, const std::vector<float>& weight) {
  const int inputs = in.columns, outputs = int(weight.size()) / inputs;
  const auto bias = chance.values<float>(outputs, -1, 1);
  Matrix out(in.rows, outputs);
  Linear(weight.data(), bias.data(), outputs, inputs)(in, out);
  for (int row = 0; row < in.rows; ++row)
    for (int output = 0; output < outputs; ++output) {
      double sum = bias[output], row_squares = 0, weight_squares = 0;
      for (int i = 0; i < inputs; ++i) {
        const double a = in[row][i], b = weight[output * inputs + i];
        sum += a * b, row_squares += a * a, weight_squares += b * b;
      }
      const double most = std::sqrt(row_squares * weight_squares);
      CHECK(std::fabs(out[row][output] - sum) <= (most < 1e-9 ? 1e-5 : 0.03 * most));
    }
}

void products_are_near_the_exact_ones() {
  for (const int rows : {1, 5, 7})
    check_products(random_matrix(rows, 384), chance.values<float>(128 * 384, -3, 3));
  check_products(Matrix(2, 128), chance.values<float>(128 * 128, -1, 1));
  check_products(random_matrix(2, 128), std::vector<float>(128 * 128));
}

// A lane is fullest when a row points the same way as its weights, or the opposite way.
void no_lane_overflows() {
  for (const int used : {1, 2, 5, 12, 64, 128}) {
    Matrix in(2, 128);
    std::vector<float> weight(128 * 128);
    for (int i = 0; i < used; ++i) {
      in[0][i] = chance.coin() ? 1 : -1;
      in[1][i] = -in[0][i];
      for (int output = 0; output < 128; ++output) weight[output * 128 + i] = in[output % 2][i];
    }
    check_products(in, weight);
  }
}

void a_row_does_not_depend_on_its_neighbours() {
  const Linear layer = random_layer(128, 128);
  Matrix in = random_matrix(3, 128), before(3, 128), after(3, 128);
  layer(in, before);
  in[0][0] = in[2][9] = 1e6;
  layer(in, after);
  CHECK(std::equal(before[1], before[1] + 128, after[1]));
}

Transformer random_transformer(int tokens, int heads, int wide) {
  const Block block{random_layer(384, 128), random_layer(128, 128), random_layer(256, 128),
                    random_layer(128, wide)};
  return {random_matrix(7, 128), random_matrix(tokens, 128), {block, block}, heads, 1e-6f};
}

void any_number_of_tokens_comes_out_normalised() {
  for (const int count : {1, 16, 17, 33}) {
    const Matrix tokens = random_transformer(count, 4, 256)(random_matrix(count, 7));
    for (int row = 0; row < count; ++row) {
      double squares = 0;
      for (int i = 0; i < 128; ++i) squares += tokens[row][i] * tokens[row][i];
      CHECK(std::fabs(squares - 128) < 0.01);
    }
  }
}

void parts_that_do_not_fit_are_refused() {
  CHECK(refuses([] { random_layer(128, 100); }));
  CHECK(refuses([] { random_transformer(5, 3, 256); }));
  CHECK(refuses([] { random_transformer(5, 2, 128); }));
  CHECK(refuses([] { random_transformer(5, 2, 256)(random_matrix(6, 7)); }));
}

}  // namespace

int main() {
  products_are_near_the_exact_ones();
  no_lane_overflows();
  a_row_does_not_depend_on_its_neighbours();
  any_number_of_tokens_comes_out_normalised();
  parts_that_do_not_fit_are_refused();
}
