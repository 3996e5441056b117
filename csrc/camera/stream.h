// All that lies between a stream's frames and the network that makes their discs.
#pragma once

#include "camera/card.h"
#include "camera/painter.h"

namespace briarpatch::camera {

// It allocates only for a frame that is larger than those before it, or laid out otherwise.
class Stream {
 public:
  Stream(const Card& card, size_t noise_size, int disc_size);

  // Draws the place and the noise, which hold until the next call.
  void restart();

  // Fills `view`. Throws std::invalid_argument if the disc cannot work on this frame.
  void look(const Frame& frame);

  // Paints `disc`.
  void paint(const Frame& frame);

  // The network's inputs and its output. They never move.
  std::vector<float> view, noise, disc;

 private:
  Card card_;
  int disc_size_;
  Draw draw_;
  std::vector<uint8_t> pixels_;
  Viewer viewer_;
  Painter painter_;
};

}  // namespace briarpatch::camera
