/* The C interface, from C. */
#include <briarpatch.h>
#include <math.h>
#include <string.h>

#include "check.h"

enum { SIDE = 16 };

int main(void) {
  /* Red on the left, blue on the right. */
  const float disc[3 * 2 * 2] = {1, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 1};
  const briarpatch_placement quarter_turn = {8, 8, 6, 1.5707964f}, nowhere = {NAN, 8, 6, 0};
  uint8_t bgra[SIDE][SIDE][4], before[SIDE][SIDE][4];
  const briarpatch_photo photo = {&bgra[0][0][2], SIDE, SIDE, 4 * SIDE, 4, -1}, none = {0};
  memset(bgra, 7, sizeof bgra);
  memset(before, 7, sizeof before);

  CHECK(briarpatch_paint_disc(none, disc, 2, quarter_turn) == BRIARPATCH_BAD_PHOTO);
  CHECK(briarpatch_paint_disc(photo, disc, 0, quarter_turn) == BRIARPATCH_BAD_DISC);
  CHECK(briarpatch_paint_disc(photo, disc, 2, nowhere) == BRIARPATCH_BAD_PLACEMENT);
  CHECK(strstr(briarpatch_status_message(BRIARPATCH_BAD_PLACEMENT), "placement"));
  CHECK(memcmp(bgra, before, sizeof bgra) == 0);

  /* A clockwise quarter turn takes the left to the top. */
  CHECK(briarpatch_paint_disc(photo, disc, 2, quarter_turn) == BRIARPATCH_OK);
  CHECK(memcmp(bgra[3][8], (uint8_t[]){0, 0, 255, 7}, 4) == 0);
  CHECK(memcmp(bgra[12][8], (uint8_t[]){255, 0, 0, 7}, 4) == 0);
  CHECK(memcmp(bgra[2][2], before[2][2], 4) == 0);

  /* Widened after the turn, it stays red on top and reaches the sides. */
  memset(bgra, 7, sizeof bgra);
  CHECK(briarpatch_paint_ellipse(photo, disc, 2, quarter_turn, 0) == BRIARPATCH_BAD_PLACEMENT);
  CHECK(briarpatch_paint_ellipse(photo, disc, 2, quarter_turn, 2) == BRIARPATCH_OK);
  CHECK(memcmp(bgra[4][0], (uint8_t[]){0, 0, 255, 7}, 4) == 0);
  CHECK(memcmp(bgra[0][8], before[0][8], 4) == 0);

  /* A disc that overhangs every edge. */
  CHECK(briarpatch_paint_disc(photo, disc, 2, (briarpatch_placement){8, 8, 13, 0}) ==
        BRIARPATCH_OK);
  CHECK(memcmp(bgra[0][0], (uint8_t[]){0, 0, 255, 7}, 4) == 0);
  CHECK(memcmp(bgra[SIDE - 1][SIDE - 1], (uint8_t[]){255, 0, 0, 7}, 4) == 0);
  return 0;
}
