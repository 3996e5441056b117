"""Train patches over a range of λ, and chart what each one hides against what it keeps."""
