"""`check_files`: which photos, clips and shards have the disc."""
