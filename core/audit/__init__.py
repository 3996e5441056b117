"""Attack a patch on labelled photos, and report what got through.

`observation` runs the encoder; `attackers`, `tasks` and their neighbours turn what it saw into
`findings`; `summary` and `page` put those into words and pictures.
"""
