// The CPU back end. Results do not depend on the number of threads. An invalid placement or a
// negative group throws std::invalid_argument before anything is written.
#pragma once

#include "mmd.h"
#include "overpaint.h"

namespace briarpatch::cpu {

template <class Stored, class T>
void overpaint(const Overpaint<Stored, T>& job, int threads);

template <class T>
void patch_gradient(const PatchGradient<T>& job, int threads);

template <class T>
void mmd_loss(const Mmd<T>& job, int threads);

}  // namespace briarpatch::cpu
