// What a mobile model's metadata says about the view and the disc's place. The formulas are those
// of core/photos/preprocessing.py and core/disc/positions.py.
#pragma once

#include <functional>
#include <string>

#include "camera/viewer.h"

namespace briarpatch::camera {

// Scales the short side, or both, to `resize`, and keeps the middle `size`.
struct Loader {
  enum class Margin { kToEven, kDown, kBetweenLoaders };

  int size, resize;
  bool squash;
  Margin margin;

  Box region(int width, int height) const;
};

// Uniform in [0, 1): position across, position down, angle.
using Draw = std::array<double, 3>;

struct Card {
  // `metadata` gives a key's value, or "". Throws std::invalid_argument, with the cause.
  explicit Card(const std::function<std::string(const char* key)>& metadata);

  Placement<float> place(const Draw& draw, Box region) const;

  Loader fed;  // makes the model's input
  Filter filter;
  Loader owner;    // makes the view that the disc is placed in
  int least_side;  // of a frame on which the disc can work
  double area, reach, turn, inset;
};

}  // namespace briarpatch::camera
