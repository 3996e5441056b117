"""How much the demo takes on."""

UPLOAD_MEGABYTES = 100
PHOTOS_IN_A_BATCH = 200
QUEUE_LENGTH = 20
MINUTES_KEPT = 60
"""Files go when their visit ends. This is for a visit that never does."""
