// Both back ends against the textbook estimator and its numerical derivative.
#include <map>

#include "cpu/cpu.h"
#include "cuda/mmd_kernels.h"
#include "harness.h"

using namespace briarpatch;
using Rows = std::vector<int>;

struct Problem {
  int rows, columns;
  MmdOptions options;
  std::vector<double> scores, clean;
  std::vector<int64_t> groups;

  double kernel(int a, int b) const {
    double product = 0, distance = 0;
    for (int k = 0; k < columns; ++k) {
      const double x = scores[a * columns + k], y = scores[b * columns + k];
      product += x * y;
      distance += (x - y) * (x - y);
    }
    return options.rbf ? std::exp(-distance / 2 / options.bandwidth / options.bandwidth) : product;
  }

  double mean_kernel(const Rows& first, const Rows& second) const {
    double total = 0, pairs = 0;
    for (const int a : first)
      for (const int b : second)
        if (a != b || !options.unbiased || first.size() == 1) total += kernel(a, b), ++pairs;
    return total / pairs;
  }

  double gap() const {
    std::map<int64_t, Rows> members;
    for (int row = 0; row < rows; ++row) members[groups[row]].push_back(row);
    double total = 0, pairs = 0;
    for (const auto& [g, a] : members)
      for (const auto& [h, b] : members)
        if (g < h) total += mean_kernel(a, a) + mean_kernel(b, b) - 2 * mean_kernel(a, b), ++pairs;
    return pairs > 0 ? total / pairs : 0;
  }

  double loss() const {
    double drift = 0;
    for (size_t i = 0; i < scores.size(); ++i) drift += std::pow(scores[i] - clean[i], 2) / rows;
    return gap() + options.lam * drift;
  }

  // Loss, gap, then the gradient.
  std::vector<double> expected() const {
    std::vector<double> result{loss(), gap()};
    for (size_t i = 0; i < scores.size(); ++i) {
      Problem above = *this, below = *this;
      above.scores[i] += 1e-5;
      below.scores[i] -= 1e-5;
      result.push_back((above.loss() - below.loss()) / 2e-5);
    }
    return result;
  }

  // A number of threads runs the CPU back end; a HostLaunch runs the CUDA one.
  template <class T, class Runner>
  std::vector<T> solve(Runner runner) const {
    const std::vector<T> x(scores.begin(), scores.end()), y(clean.begin(), clean.end());
    std::vector<T> result(2 + x.size(), T(NAN));
    T* out = result.data();
    const Mmd<T> job{x.data(), groups.data(), y.data(), rows,   columns,
                     options,  out,           out + 1,  out + 2};
    auto workspace = dirty_workspace(cuda::mmd_workspace(rows, sizeof(T)));
    if constexpr (std::is_same_v<Runner, int>)
      cpu::mmd_loss(job, runner);
    else
      cuda::launch_mmd_loss(job, workspace.data(), runner);
    return result;
  }
};

Problem draw(Random& random, int rows, int columns, bool rbf) {
  const MmdOptions options{random.real(0, 1), rbf, std::exp(random.real(-2, 2)), random.coin()};
  Problem problem{rows,
                  columns,
                  options,
                  random.values<double>(rows * columns, -2, 2),
                  random.values<double>(rows * columns, -2, 2),
                  {}};
  const int kinds = rows > 100 ? 3 : 1 + random.below(5);
  for (int row = 0; row < rows; ++row) problem.groups.push_back(int64_t(random.below(kinds)) << 40);
  return problem;
}

int main() {
  Random random;
  for (int trial = 0; trial < 80; ++trial) {
    const Problem problem = draw(random, trial % 23, random.below(7), trial % 2 == 1);
    const auto expected = problem.expected();
    CHECK(close(problem.solve<double>(1), expected, 1e-7));
    CHECK(close(problem.solve<float>(1), expected, 1e-5));
    CHECK(close(problem.solve<double>(HostLaunch{}), expected, 1e-7));
    CHECK(close(problem.solve<float>(HostLaunch{}), expected, 1e-5));
    CHECK(problem.solve<float>(HostLaunch{}) == problem.solve<float>(HostLaunch{true}));
  }

  Problem large = draw(random, 130, 67, true);
  large.options.bandwidth = 8;
  CHECK(large.solve<float>(1) == large.solve<float>(3));
  CHECK(close(large.solve<double>(3), large.solve<double>(HostLaunch{}), 1e-12));

  large.groups[5] = -1;
  CHECK(refuses([&] { large.solve<float>(1); }));
  CHECK(std::isnan(large.solve<float>(HostLaunch{})[0]));
}
