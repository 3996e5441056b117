// The MMD loss on a GPU, in the manner of overpaint_kernels.h. Both kernels are taken as functions
// of a pair's squared distance d: the linear one is equivalent to −d / 2, and RBF is shifted by −1.
#pragma once

#include "cuda/cuda.h"

namespace briarpatch::cuda {

template <class T>
struct MmdStage {
  Mmd<T> job;
  int64_t* sizes;         // per row: the size of its group
  int64_t* leaders;       // per row: 1 if it is the first of its group
  int64_t* groups;        // how many are present
  double *gaps, *drifts;  // per row
  T *terms, *slopes;      // per pair: its part of the gap, and of the gradient per unit difference

  MmdStage(const Mmd<T>& mmd, void* workspace)
      : job(mmd),
        sizes(static_cast<int64_t*>(workspace)),
        leaders(sizes + job.rows),
        groups(leaders + job.rows),
        gaps(reinterpret_cast<double*>(groups + 1)),
        drifts(gaps + job.rows),
        terms(reinterpret_cast<T*>(drifts + job.rows)),
        slopes(terms + job.rows * job.rows) {}

  BRIARPATCH_INLINE T squared_distance(const T* a, const T* b) const {
    T total = 0;
    for (int64_t k = 0; k < job.columns; ++k) total += (a[k] - b[k]) * (a[k] - b[k]);
    return total;
  }
  BRIARPATCH_INLINE const T* scores(int64_t row) const { return job.scores + row * job.columns; }
};

template <class T>
struct RowKernel {
  MmdStage<T> stage;

  BRIARPATCH_INLINE void operator()(int64_t row) const {
    const Mmd<T>& job = stage.job;
    int64_t size = 0, earlier = 0;
    for (int64_t other = 0; other < job.rows; ++other) {
      const bool same = job.groups[other] == job.groups[row];
      size += same;
      earlier += same && other < row;
    }
    stage.sizes[row] = size;
    stage.leaders[row] = earlier == 0;
    const T drift = stage.squared_distance(stage.scores(row), job.clean + row * job.columns);
    stage.drifts[row] = job.groups[row] < 0 ? double(NAN) : double(drift);
  }
};

template <class T>
struct CountGroupsKernel {
  MmdStage<T> stage;

  BRIARPATCH_INLINE void operator()(int64_t) const {
    int64_t groups = 0;
    for (int64_t row = 0; row < stage.job.rows; ++row) groups += stage.leaders[row];
    *stage.groups = groups;
  }
};

template <class T>
struct PairKernel {
  MmdStage<T> stage;

  BRIARPATCH_INLINE void operator()(int64_t pair) const {
    const Mmd<T>& job = stage.job;
    const int64_t a = pair / job.rows, b = pair % job.rows;
    const PairWeights weights{*stage.groups, job.options.unbiased};
    const T weight = T(job.groups[a] == job.groups[b]
                           ? weights.within(stage.sizes[a])
                           : weights.between() / double(stage.sizes[a] * stage.sizes[b]));
    const T distance = stage.squared_distance(stage.scores(a), stage.scores(b));
    if (job.options.rbf) {
      const T rate = T(0.5 / (job.options.bandwidth * job.options.bandwidth));
      const T kernel = std::exp(-rate * distance);
      stage.terms[pair] = weight * (kernel - 1);
      stage.slopes[pair] = -4 * rate * weight * kernel;
    } else {
      stage.terms[pair] = -weight * distance / 2;
      stage.slopes[pair] = -2 * weight;
    }
  }
};

template <class T>
struct GradientKernel {
  MmdStage<T> stage;

  BRIARPATCH_INLINE void operator()(int64_t at) const {
    const Mmd<T>& job = stage.job;
    const int64_t row = at / job.columns, k = at % job.columns;
    const T score = job.scores[at];
    T total = 0;
    for (int64_t other = 0; other < job.rows; ++other)
      total += stage.slopes[row * job.rows + other] * (score - stage.scores(other)[k]);
    job.gradient[at] = total + T(2 * job.options.lam / double(job.rows)) * (score - job.clean[at]);
  }
};

template <class T>
struct RowGapKernel {
  MmdStage<T> stage;

  BRIARPATCH_INLINE void operator()(int64_t row) const {
    double gap = 0;  // the terms are symmetric, and a warp reads them faster by column
    for (int64_t other = 0; other < stage.job.rows; ++other)
      gap += stage.terms[other * stage.job.rows + row];
    stage.gaps[row] = gap;
  }
};

template <class T>
struct LossKernel {
  MmdStage<T> stage;

  BRIARPATCH_INLINE void operator()(int64_t) const {
    const Mmd<T>& job = stage.job;
    double gap = 0, drift = 0;
    for (int64_t row = 0; row < job.rows; ++row) {
      gap += stage.gaps[row];
      drift += stage.drifts[row] / double(job.rows);
    }
    *job.gap = T(gap);
    *job.loss = T(gap + job.options.lam * drift);
  }
};

template <class T, class Launch>
void launch_mmd_loss(const Mmd<T>& job, void* workspace, const Launch& launch) {
  const MmdStage<T> stage(job, workspace);
  launch(job.rows, RowKernel<T>{stage});
  launch(1, CountGroupsKernel<T>{stage});
  launch(job.rows * job.rows, PairKernel<T>{stage});
  launch(job.rows * job.columns, GradientKernel<T>{stage});
  launch(job.rows, RowGapKernel<T>{stage});
  launch(1, LossKernel<T>{stage});
}

}  // namespace briarpatch::cuda
