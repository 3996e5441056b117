#include "camera/stream.h"

#include <algorithm>
#include <random>
#include <stdexcept>

namespace briarpatch::camera {

Stream::Stream(const Card& card, size_t noise_size, int disc_size)
    : view(size_t(3) * card.fed.size * card.fed.size),
      noise(noise_size),
      disc(size_t(3) * disc_size * disc_size),
      card_(card),
      disc_size_(disc_size),
      pixels_(view.size()) {
  restart();
}

void Stream::restart() {
  std::random_device bits;
  std::uniform_real_distribution<double> uniform;
  std::normal_distribution<float> normal;
  for (double& number : draw_) number = uniform(bits);
  for (float& number : noise) number = normal(bits);
}

void Stream::look(const Frame& frame) {
  if (const int side = lesser(frame.width, frame.height); side < card_.least_side)
    throw std::invalid_argument("its short side has " + std::to_string(side) +
                                " pixels, and the disc needs " + std::to_string(card_.least_side));
  const Box region = card_.fed.region(frame.width, frame.height);
  viewer_.look(frame, region, card_.filter, card_.fed.size, pixels_.data());
  std::copy(pixels_.begin(), pixels_.end(), view.begin());
}

void Stream::paint(const Frame& frame) {
  if (card_.area == 0) return;
  const Box region = card_.owner.region(frame.width, frame.height);
  painter_.paint(frame, disc.data(), disc_size_, card_.place(draw_, region),
                 float(region.width / region.height));
}

}  // namespace briarpatch::camera
