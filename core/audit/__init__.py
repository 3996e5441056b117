"""Attack protected photos, and report what got through.

One of the `subjects` gives an `observation` of all that a vendor could see. `attackers`, `costs`,
`comparison` and `pipelines` turn it into `findings`, and `report` puts those into words and
pictures. `auditor` runs them in turn, for `api`.
"""
