// A vision transformer from its patches to its last tokens, with the large products in int8.
#pragma once

#include <vector>

#include "reader/linear.h"

namespace briarpatch::reader {

// The caller folds the norms' gains and biases, the attention's scale and any other gain into
// these. `project` gives the queries, the keys and the values, side by side.
struct Block {
  Linear project, merge, widen, narrow;
};

class Transformer {
 public:
  // The first tokens are patches × `embedding` + `positions`. Throws std::invalid_argument if the
  // parts do not fit together.
  Transformer(Matrix embedding, Matrix positions, std::vector<Block> blocks, int heads,
              float epsilon);

  // The last tokens, normalised. Many threads may call it at once.
  Matrix operator()(const Matrix& patches) const;

 private:
  Matrix embedding_, positions_;
  std::vector<Block> blocks_;
  int heads_;
  float epsilon_;
};

}  // namespace briarpatch::reader
