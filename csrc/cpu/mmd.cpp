#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "cpu/cpu.h"
#include "cpu/decay.h"
#include "cpu/parallel.h"
#include "cpu/simd.h"

namespace briarpatch::cpu {
namespace {

// The groups that are present, numbered from zero.
struct Groups {
  std::vector<int> of_row;
  std::vector<int64_t> sizes;

  Groups(const int64_t* groups, int64_t rows) : of_row(size_t(rows)) {
    std::vector<int64_t> ids(groups, groups + rows);
    std::sort(ids.begin(), ids.end());
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    if (!ids.empty() && ids[0] < 0)
      throw std::invalid_argument("groups must not be negative, but one is " +
                                  std::to_string(ids[0]));
    sizes.resize(ids.size());
    for (int64_t row = 0; row < rows; ++row) {
      of_row[row] = int(std::lower_bound(ids.begin(), ids.end(), groups[row]) - ids.begin());
      ++sizes[of_row[row]];
    }
  }

  int64_t count() const { return int64_t(sizes.size()); }
};

// Adds factor × (a − b) to `gradient` and returns ‖a − b‖².
template <class T, class U>
BRIARPATCH_INLINE double pull(T* gradient, const T* a, const U* b, int64_t length, T factor) {
  T squares = 0;
#pragma omp simd reduction(+ : squares)
  for (int64_t i = 0; i < length; ++i) {
    const T difference = a[i] - T(b[i]);
    gradient[i] += factor * difference;
    squares += difference * difference;
  }
  return squares;
}

// Writes the gap's gradient and returns the gap. Group means make it linear in the rows.
template <class T>
BRIARPATCH_INLINE double linear_gap(const Mmd<T>& job, const Groups& groups) {
  const int64_t columns = job.columns, count = groups.count();
  std::vector<double> means(size_t(count * columns)), centre(static_cast<size_t>(columns));
  for (int64_t row = 0; row < job.rows; ++row) {
    const int group = groups.of_row[row];
    const double share = 1 / double(groups.sizes[group]);
    for (int64_t k = 0; k < columns; ++k)
      means[group * columns + k] += share * job.scores[row * columns + k];
  }
  for (int64_t group = 0; group < count; ++group)
    for (int64_t k = 0; k < columns; ++k) centre[k] += means[group * columns + k] / double(count);

  // The mean over pairs of ‖a − b‖² is twice the sample variance of the means.
  const double weight = 2 / double(count - 1);
  double gap = 0;
  for (int64_t group = 0; group < count; ++group)
    for (int64_t k = 0; k < columns; ++k) {
      const double offset = means[group * columns + k] - centre[k];
      gap += weight * offset * offset;
    }

  const PairWeights weights{count, job.options.unbiased};
  for (int64_t row = 0; row < job.rows; ++row) {
    const int64_t size = groups.sizes[groups.of_row[row]];
    const double* mean = means.data() + groups.of_row[row] * columns;
    const double slope = 2 * weight / double(size);
    T* gradient = job.gradient + row * columns;
    for (int64_t k = 0; k < columns; ++k) gradient[k] = T(slope * (mean[k] - centre[k]));
    if (weights.unbiased) {
      const double within = weights.within(size);
      gap -= within * pull(gradient, job.scores + row * columns, mean, columns, T(-2 * within));
    }
  }
  return gap;
}

// The RBF terms of a panel of rows, one row per vector lane, against every row. Differences are
// taken directly: expanding ‖a − b‖² would lose digits when scores are far from zero.
template <class T>
class RbfPanel {
 public:
  static constexpr int kLanes = 16;

  RbfPanel(const Mmd<T>& job, const Groups& groups, int64_t first)
      : job_(job),
        groups_(groups),
        first_(first),
        scores_(size_t(job.columns)),
        pairs_(size_t(job.rows)) {
    for (int lane = 0; lane < kLanes; ++lane)
      for (int64_t k = 0; k < job.columns; ++k)
        scores_[k].at[lane] = job.scores[row(lane) * job.columns + k];
  }

  // Writes these rows of the gap's gradient and returns their share of the gap.
  BRIARPATCH_INLINE double run() {
    int64_t other = 0, k = 0;
    for (; other + kBlock <= job_.rows; other += kBlock) distances<kBlock>(other);
    for (; other < job_.rows; ++other) distances<1>(other);
    const double gap = weigh();
    for (; k + kBlock <= job_.columns; k += kBlock) gradients<kBlock>(k);
    for (; k < job_.columns; ++k) gradients<1>(k);
    return gap;
  }

 private:
  static constexpr int kBlock = 4;  // sums kept in registers at once

  struct alignas(64) Lanes {
    T at[kLanes];
  };

  int used() const { return int(lesser<int64_t>(kLanes, job_.rows - first_)); }
  int64_t row(int lane) const { return first_ + lesser(lane, used() - 1); }

  template <int Block>
  BRIARPATCH_INLINE void distances(int64_t other) {
    Lanes sums[Block] = {};
    const T* others = job_.scores + other * job_.columns;
    for (int64_t k = 0; k < job_.columns; ++k)
      for (int b = 0; b < Block; ++b) {
        const T score = others[b * job_.columns + k];
#pragma omp simd
        for (int lane = 0; lane < kLanes; ++lane) {
          const T difference = scores_[k].at[lane] - score;
          sums[b].at[lane] += difference * difference;
        }
      }
    for (int b = 0; b < Block; ++b) pairs_[other + b] = sums[b];
  }

  // Turns squared distances into weight × kernel. Summing kernel − 1 drops the diagonal.
  BRIARPATCH_INLINE double weigh() {
    const PairWeights weights{groups_.count(), job_.options.unbiased};
    int group[kLanes];
    T within[kLanes], between[kLanes];
    for (int lane = 0; lane < kLanes; ++lane) {
      group[lane] = groups_.of_row[row(lane)];
      within[lane] = T(weights.within(groups_.sizes[group[lane]]));
      between[lane] = T(weights.between() / double(groups_.sizes[group[lane]]));
    }
    const T rate = T(0.5 / (job_.options.bandwidth * job_.options.bandwidth));
    double gaps[kLanes] = {};
    for (int64_t other = 0; other < job_.rows; ++other) {
      const int other_group = groups_.of_row[other];
      const T share = 1 / T(groups_.sizes[other_group]);
      T* pair = pairs_[other].at;
#pragma omp simd
      for (int lane = 0; lane < kLanes; ++lane) {
        const T same = within[lane], different = between[lane] * share;
        const T weight = group[lane] == other_group ? same : different;
        const T kernel = decay(pair[lane] * rate);
        gaps[lane] += weight * (kernel - 1);
        pair[lane] = weight * kernel;
      }
    }
    return std::accumulate(gaps, gaps + used(), 0.0);
  }

  template <int Block>
  BRIARPATCH_INLINE void gradients(int64_t k) {
    Lanes sums[Block] = {};
    for (int64_t other = 0; other < job_.rows; ++other)
      for (int b = 0; b < Block; ++b) {
        const T score = job_.scores[other * job_.columns + k + b];
#pragma omp simd
        for (int lane = 0; lane < kLanes; ++lane)
          sums[b].at[lane] += pairs_[other].at[lane] * (scores_[k + b].at[lane] - score);
      }
    const T slope = T(-2 / (job_.options.bandwidth * job_.options.bandwidth));
    for (int lane = 0; lane < used(); ++lane)
      for (int b = 0; b < Block; ++b)
        job_.gradient[(first_ + lane) * job_.columns + k + b] = slope * sums[b].at[lane];
  }

  const Mmd<T>& job_;
  const Groups& groups_;
  int64_t first_;
  std::vector<Lanes> scores_, pairs_;
};

template <class T>
double rbf_gap(const Mmd<T>& job, const Groups& groups, int threads) {
  constexpr int kLanes = RbfPanel<T>::kLanes;
  const bool worth_threads = double(job.rows) * double(job.rows) * double(job.columns + 8) > 1e6;
  std::vector<double> gaps(size_t((job.rows + kLanes - 1) / kLanes));
  parallel_for(int64_t(gaps.size()), worth_threads ? threads : 1, [&](int64_t index) {
    RbfPanel<T> panel(job, groups, index * kLanes);
    vectorised([&] { gaps[index] = panel.run(); });
  });
  return std::accumulate(gaps.begin(), gaps.end(), 0.0);
}

}  // namespace

template <class T>
void mmd_loss(const Mmd<T>& job, int threads) {
  const Groups groups(job.groups, job.rows);
  double gap = 0, drift = 0;
  if (groups.count() < 2)
    std::fill_n(job.gradient, job.rows * job.columns, T(0));
  else if (job.options.rbf)
    gap = rbf_gap(job, groups, threads);
  else
    vectorised([&] { gap = linear_gap(job, groups); });

  const double weight = job.options.lam / double(greater<int64_t>(job.rows, 1));
  vectorised([&] {
    for (int64_t row = 0, at = 0; row < job.rows; ++row, at += job.columns)
      drift += pull(job.gradient + at, job.scores + at, job.clean + at, job.columns, T(2 * weight));
  });
  // `decay` swallows NaN, so scores that are not finite show in the gap by way of the drift.
  *job.gap = T(gap + 0 * drift);
  *job.loss = T(gap + weight * drift);
}

template void mmd_loss(const Mmd<float>&, int);
template void mmd_loss(const Mmd<double>&, int);

}  // namespace briarpatch::cpu
